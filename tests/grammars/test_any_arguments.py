"""Whatever is typed after a command, or a model passes to a tool, there is an answer and no crash."""

import random

import pytest

from actors.messages import Changes, Origin
from friday.tree import catalogue
from tests.support.model import call

PIECES = [
    *("0", "1", "-1", "3", (
"99999999999999999999999"
), "1e999", "1.5", "٣", "²", "½", "100%", "9" * 5000, "0/0", "13/13"),
    *("all", (
"cancel"
), "delete", "pause", "forget", "use", "done", "add", "rename", "by", "in", "at", "every", "on", "=>"),
    *("31 February", "3 September", (
"1 December 9999"
), "24:00", "9am", "tomorrow", "years", "0000-00-00", "cron * * * * 9"),
    *("~", "~nobody", ".", "..", "a/../b", "x" * 300, (
"/proc/self/mem"
), "loop", "*", "[", "(", "\\", "{x}", "{", "%s", "'", '"'),
    *("http://", "http://[", "http://127.0.0.1:9/", (
"http://127.0.0.1:99999"
), "<b>", "😀", "\u202e", "İ", "\n", "\0", "\udc80", ";", ":"),
    *("changes", "matches", "disk over", "process", "ends", "language", "UTC+99", "!", "log"),
]  # fmt: skip
ODD_VALUES = [None, True, -1, 0, 10**30, 1.5, "", [], ["a", 1], {"a": 1}]
# Locking would end the trial.
COMMANDS = [name for name in catalogue().by_command if name != "lock"]
TOOLS = [tool for tool in catalogue() if Origin.MODEL in tool.origins and tool.name != "ask_user"]


def text(chance):
    return chance.choice([" ", " ", ""]).join(chance.choices(PIECES, k=chance.randint(1, 4)))


def settle(telegram, sent):
    """Wait for the answer, and refuse whatever it asks."""
    while (message := telegram.expect("", sent)).text.startswith("💭"):
        sent = message
    if "✅ Approve" in message.buttons:
        telegram.expect("Denied", telegram.press(message, "Deny"))
    return message.text


@pytest.mark.parametrize("seed", range(3))
def test_every_command_takes_any_argument(friday, telegram, seed):
    chance = random.Random(seed)
    (friday.home / "loop").symlink_to("loop")
    for command in COMMANDS:
        for _ in range(8):
            typed = f"/{command} {'./' if command == 'du' else ''}{text(chance)}".encode(errors="replace").decode()[
                :4096
            ]
            answer = settle(telegram, telegram.say(typed))
            assert "hit a bug" not in answer and "part failed" not in answer, typed[:200]
    assert {name for name, actor in friday.status().items() if actor["restarts"]} == set()


@pytest.mark.parametrize("seed", range(3))
def test_every_tool_takes_any_arguments_from_a_model(stopped, telegram, model, seed):
    chance = random.Random(seed)
    (stopped.home / "loop").symlink_to("loop")
    stopped.program("ping", "exit 1")
    # Every question is denied at once, since none can be answered in time.
    stopped.start(**model.settings(), approval_seconds=0.001)
    for tool in TOOLS:
        for _ in range(1 if tool.effects.changes is not Changes.MACHINE else 4):
            calls = []
            for _ in range(8 if tool.parameters else 1):
                args = {
                    name: chance.choice(ODD_VALUES) if chance.random() < 0.15 else value(chance, parameter)
                    for name, parameter in tool.parameters.items()
                    if name != "choice" and (parameter.required or chance.random() < 0.6)
                }
                if tool.name == "disk_usage" and not args.get("folder"):
                    # It would read the whole disk.
                    args["folder"] = "."
                calls += call(tool.name, **args)["tool_calls"]
            model.script = [{"tool_calls": calls}, "Over."]
            telegram.ask("/clear", "forgotten")
            telegram.ask("ponder this", "Over.")
            assert "hit a bug" not in model.last_prompt(), calls
    assert {name for name, actor in stopped.status().items() if actor["restarts"]} == set()


def value(chance, parameter):
    if parameter.choices:
        return chance.choice(parameter.choices)
    typed = {int: chance.choice([0, 1, -5, 10**30]), bool: chance.random() < 0.5, list: [text(chance)]}
    return typed.get(parameter.kind, text(chance))
