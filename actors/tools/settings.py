"""/settings: showing them all, and changing the everyday ones."""

import re
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.runtime.task import Task
from actors.common.settings import SECRET_FIELDS, Settings, differences, shown
from actors.common.text.formatting import bold, clip, code, folded, in_rows, lines, paragraphs, plain
from actors.common.text.quantities import duration
from actors.common.text.spelling import near_matches
from actors.common.toolkit.phrases import SHOW, Arguments, phrase
from actors.common.toolkit.refusal import HeldSecret, Missing, Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, tool
from actors.messages import SCHEDULER, Body, Button, Changes, Effects, Reads, Reply, ZoneChanged
from actors.tools.places import lasting_zone

# These hold at once. Each has the question that asks for its value.
EVERYDAY = {
    "timezone": "Which city or time zone?",
    "units": "Metric or imperial?",
    "quiet_hours": "When should alerts not ring? Like 22:00-07:00, or off.",
    "goals_morning": "When should I check in on your goals? Like 08:00, or off.",
    "goals_evening": "When should I review your goals? Like 21:00, or off.",
}
AFTER_RESTART = ("speech_model", "speak_voice", "research_folder", "llm_context_tokens", "log_level")
_OWN_COMMANDS = {"llm_model": "/model", "speech_language": "/voice language", "hosts": "/hosts", "commands": "/save"}
_UNITS = {"celsius": "metric", "fahrenheit": "imperial"}
_QUIET = r"(?:my |the )?quiet hours"
_CLOCK = r"\d\d?(?:[:.]\d\d)? ?(?:[ap]m)?"
_PERIOD = rf"{_CLOCK} ?(?:-|to|and|until) ?{_CLOCK}"
_NAMES = tuple(name for name in Settings.__dataclass_fields__ if not name.endswith("_dir"))


def _from_slash(rest: str) -> Arguments:
    rest = re.sub(r"(?i)^(?:set |change )?(?:friday_)?", "", rest)
    for name in sorted(_NAMES, key=len, reverse=True):
        spelling = "[ _.-]?".join(name.split("_")).replace("timezone", "time ?zone")
        if found := re.fullmatch(rf"(?is){spelling}(?:(?: ?[=:] ?| to | )(.*))?", rest):
            value = (found[1] or "").strip()
            if value and name in SECRET_FIELDS:
                raise HeldSecret("A secret is set only on the machine, with friday init. I deleted that message.")
            return {"choice": name, "value": value}
    if not rest:
        return {}
    typed, *value = re.split(r"[\s=:]", rest.lower(), maxsplit=1)
    near = near_matches(typed, _NAMES) or near_matches("_".join(re.findall("[a-z]+", rest[:60].lower())), _NAMES)
    unknown = f"There is no such setting. {f'Did you mean {near[0]}?' if near else '/settings lists them.'}"
    is_secret = bool(value) and (
        re.search("key|token|secret|pass|pin|hash|hook|proxy", typed) or set(near) & set(SECRET_FIELDS)
    )
    raise HeldSecret(f"{unknown} I deleted that, in case it held a secret.") if is_secret else Refusal(unknown)


def _row(task: Task, name: str) -> Body:
    value = str(clock.owners_zone(task.shared)) if name == "timezone" else shown(task.shared.settings, name)
    return (code(name), f": {clip(task.shared.redact.strictly(value), 200)}")


def _overview(task: Task) -> Reply:
    settings = task.settings
    others = [_row(task, name) for name in differences(settings) if name not in EVERYDAY]
    body = paragraphs(
        lines(*(f"⚠️ {fault}" for fault in task.shared.upkeep.faults)),
        lines(bold("Everyday"), *(_row(task, name) for name in EVERYDAY)),
        lines(bold("Also set"), folded(plain(lines(*others)))) if others else None,
        ("Tap one, or send ", code("/settings units imperial"), ". The rest are in ", code(str(settings.config_file))),
    )
    return Reply(body, buttons=in_rows([Button(_label(name), "settings", name) for name in EVERYDAY], 3))


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _change(task: Task, name: str, value: str) -> Reply:
    upkeep = task.shared.upkeep
    if name in _OWN_COMMANDS:
        raise Refusal(f"{_OWN_COMMANDS[name]} changes that.")
    if name not in (*EVERYDAY, *AFTER_RESTART):
        raise Refusal(f"/settings does not change {name}. That is set in {task.settings.config_file}.")
    if name in ("speech_model", "speak_voice") and " " in value and "/" not in value:
        raise Refusal(f"That is no name of a {'model' if name == 'speech_model' else 'voice'}, and no path.")
    if name == "units":
        value = _UNITS.get(value.lower(), value)
    if name == "timezone":
        value = str(lasting_zone(task.shared, value))
    saved = upkeep.settings_command("--", name, value)
    if name in AFTER_RESTART:
        restart = ((Button("🔄 Restart now", "restart_friday", ""),),)
        return Reply(("✅ ", code(name), f": {saved}, once I have restarted."), buttons=restart)
    upkeep.settings = replace(upkeep.settings, **{name: saved})  # type: ignore[arg-type]
    if name == "timezone":
        task.store.forget("timezone:")
    task.actor.send(SCHEDULER, ZoneChanged())
    return Reply(("✅ ", *_row(task, name), _length_of(saved) if name == "quiet_hours" and saved else ""))


def _length_of(period: str) -> str:
    """So that "10-7" is not taken for the night."""
    start, end = (int(time[:2]) * 60 + int(time[3:]) for time in period.split("-"))
    return f", which is {duration((end - start) % 1440 * 60)} a day"


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Show my settings, or change an everyday one",
    line="settings",
    command="settings [name [value]]",
    from_slash=_from_slash,
    origins=BY_OWNERS_WORD,
    action=lambda choice="", value="": f"Set {_label(choice).lower()} to {{value}}" if value else "Show your settings",
    button=True,
    example="set quiet hours from 10pm to 7am",
    phrases=(
        phrase(rf"{SHOW}(?:your |my |the )?settings"),
        phrase(rf"(?:{SHOW}|what are ){_QUIET}", choice="quiet_hours"),
        phrase(rf"(?:(?:set|change) )?{_QUIET}(?: to| from)? (?P<value>{_PERIOD}|off)", choice="quiet_hours"),
        phrase(
            rf"(?:do not|don'?t) disturb(?: me)? between (?P<value>{_PERIOD}) every (?:day|night)", choice="quiet_hours"
        ),
        phrase(
            rf"(?:turn off|switch off|disable|no more) {_QUIET}|turn {_QUIET} off", choice="quiet_hours", value="off"
        ),
        phrase(
            r"(?:use|switch to|(?:set|change) (?:the |my )?units to) (?P<value>metric|imperial|celsius"
            r"|fahrenheit)(?: units)?",
            choice="units",
        ),
    ),
)
def settings(task: Task, *, choice: str = "", value: str = "") -> Reply:
    if choice not in _NAMES:
        return _overview(task)
    if value:
        try:
            return _change(task, choice, value)
        except Refusal as refusal:
            if choice not in EVERYDAY:
                raise
            raise Missing("value", f"{refusal} Send it again, or say cancel.") from None
    if task.call.turn.pressed and choice in EVERYDAY:
        options = {unit.title(): {"value": unit} for unit in ("metric", "imperial")} if choice == "units" else None
        raise Missing("value", EVERYDAY[choice], options=options)
    return Reply(_row(task, choice))
