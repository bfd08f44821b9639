"""/checks, /mute and the buttons of an alert. What they need is loaded with the first check."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from actors.common.machine.hosts import tag_of
from actors.common.runtime import clock
from actors.common.runtime.pool import Pool
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.storage.mutes import EVERYTHING, Mutes
from actors.common.text.formatting import bold, code, lines, pre, say
from actors.common.toolkit.phrases import MY, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, tool
from actors.messages import CHANGES_RECORDS, READS_FILES, SCHEDULER, Button, Reply, TriggersChanged, status_of
from actors.scheduler import readers
from actors.scheduler.times.lengths import seconds_in
from actors.scheduler.triggers.records import Trigger, Triggers

if TYPE_CHECKING:
    from actors.scheduler.checks.check import Check
    from actors.scheduler.checks.monitor import Monitor

USUAL_MUTE, LONGEST_MUTE = 3600, 30 * 86400
_GONE = "That check has been deleted or paused."


def _mute_arguments(rest: str) -> Arguments:
    """The length and the check, in either order: "2h", "2 hours nginx", "nginx for 2h"."""
    words = [word for word in rest.split()[:20] if word.lower() != "for"]
    if {"until", "till"} & set(rest.lower().split()):
        return {"length": rest}
    splits = [(words[:at], words[at:]) for at in range(len(words), 0, -1)]
    for length, check in [*splits, *((last, first) for first, last in reversed(splits))]:
        # In "1 hour 12", the number is a check's.
        is_length = length and not length[-1].isdecimal() and seconds_in(" ".join(length))
        if is_length or " ".join(length).lower() == "off":
            return {"length": " ".join(length), "check": " ".join(check)}
    return {"length": rest}


def _if_a_length(args: Arguments) -> Arguments | None:
    return args if seconds_in(args["length"]) else None


def _fitting(triggers: list[Trigger], typed: str) -> list[Trigger]:
    """By number or name, or else by a part of what they look at."""
    typed = typed.strip().lower()
    exact = [trigger for trigger in triggers if typed in (str(trigger.id), trigger.setting.name.lower())]
    found = exact or [t for t in triggers if not typed.isdecimal() and typed in f"{t.label} {t.watched}".lower()]
    if not found:
        raise Refusal(f"No check fits “{typed[:100]}”. /checks lists them.")
    return found


def _ask_monitor(task: Task, start: Callable[[Callable[[Any], None]], object]) -> Any:
    if task.shared.mode != "full":
        raise Refusal("Nothing is being checked, because the service is not running. Start it with: friday run")
    return task.from_mailbox(start)


class CheckTools:
    def __init__(self, actor: TaskActor, monitor: Callable[[], "Monitor"]) -> None:
        """`monitor` is for the actor's thread."""
        self._monitor = monitor
        self._triggers = Triggers(actor.store)
        self.painter = Pool(actor, "actors.scheduler.checks.picture:Picture", 1)

    @tool(
        READS_FILES,
        "How each check stands, with its uptime",
        line="plans",
        command="checks [name]",
        hint="State and uptime of the monitored sites, services and heartbeats",
        button=True,
        example="show my checks",
        phrases=(phrase(rf"{SHOW}(?:all )?{MY}(?:checks|monitors)|is (?:anything down|everything up)|what is down"),),
    )
    def checks(self, task: Task, *, choice: str = "") -> Reply:
        if not (triggers := self._triggers.checks()):
            return say("You have no checks. Make one like this: ", code("/trigger https://example.org is down"))
        from actors.scheduler.checks import board

        page = re.fullmatch(r"(?i)page (\d{1,4})", choice)
        wanted = _fitting(triggers, choice) if choice and not page else triggers
        listed = _ask_monitor(task, lambda answer: answer(board.entries(self._monitor(), wanted)))
        return board.board(task, self.painter, listed, int(page[1]) if page else 1)

    @tool(
        CHANGES_RECORDS,
        "Mute alerts for a while, or with “off” end that",
        line="plans",
        command="mute <duration> [check]",
        from_slash=_mute_arguments,
        origins=BY_OWNERS_WORD,
        action=lambda length="", **_: "Mute alerts: {length}" if length else "Mute alerts",
        example="mute alerts for 2 hours",
        phrases=(
            phrase(
                rf"(?:mute|silence)(?: (?:all )?{MY}(?:alerts|checks|monitoring))? for (?P<length>.+)", _if_a_length
            ),
            phrase(rf"unmute (?:all )?{MY}(?:alerts|checks|monitoring)", length="off"),
        ),
        reader=readers.mute,
    )
    def mute(self, task: Task, *, length: str = "", check: str = "") -> Reply:
        if task.call.is_guess and not length:
            raise Missing("length", "For how long?")
        mutes, now = Mutes(task.store), clock.now()
        checks = _fitting(self._triggers.checks(), check) if check else []
        numbers = [trigger.id for trigger in checks] or [EVERYTHING]
        what = task.shared.redact.strictly(", ".join(trigger.label for trigger in checks[:10])) or "all checks"
        seconds = 0 if length.lower() == "off" else seconds_in(length)
        if seconds is None or seconds > LONGEST_MUTE:
            ends = mutes.ends(now).get(EVERYTHING)
            state = f"All checks are muted until {self._spelled(task, ends)}." if ends else None
            usage = ("Say how long, up to 30 days: ", code("/mute 2h"), ", ", code("/mute 30m nginx"), " or ")
            return Reply(lines(state, (*usage, code("/mute off"))), status_of(not length))
        if seconds or checks:
            for number in numbers:
                mutes.add(number, now + seconds, now)
        else:
            mutes.clear()
        task.actor.send(SCHEDULER, TriggersChanged())
        if not seconds:
            ends = mutes.ends(now).get(EVERYTHING)
            return say("All checks are still muted; /mute off ends that." if ends else f"🔔 Alerts are on for {what}.")
        text = f"🔕 Muted {what} until {self._spelled(task, now + seconds)}. What is failing then, I will tell you."
        return Reply(
            (text,),
            buttons=((Button("🔔 Unmute", "check_action", f"unmute {numbers[0]}"),),) if len(numbers) == 1 else (),
        )

    @staticmethod
    def _spelled(task: Task, at: float) -> str:
        return clock.spelled(at, clock.owners_zone(task.shared))

    @tool(READS_FILES, "A button of an alert", action="Alert button: {choice}", origins=BY_OWNER, button=True)
    def check_action(self, task: Task, *, choice: str) -> Reply:
        found = re.fullmatch(r"(look|logs|restart|mute|unmute) (\d{1,9})(?: (\w+))?", choice)
        if not found:
            raise Refusal("I do not know that button.")
        action, number = found[1], int(found[2])
        if action in ("mute", "unmute"):
            length = f"{USUAL_MUTE} s" if action == "mute" else "off"
            return task.ask("mute", {"length": length, "check": str(number or "")}, task.call.origin)
        if action == "look":
            return self._look(task, number)
        check: Check | None = _ask_monitor(task, lambda answer: answer(self._monitor().checks.get(number)))
        if check is None:
            raise Refusal(_GONE)
        names = [name for name in check.names if tag_of(name) == found[3]]
        if not names:
            raise Refusal("That is no longer failing. To act on it anyway, ask by its name.")
        wanted = check.probe.logs_tool if action == "logs" else check.probe.restart_tool
        reply = task.ask(wanted, {"name": names[0]}, task.call.origin, host=check.trigger.host)
        if action == "restart" and reply.ok:
            task.actor.soon(lambda: self._monitor().look_now(number, lambda _: None))
        label = ("🖥 ", bold(check.trigger.host)) if check.trigger.host and reply.body else ()
        return replace(reply, body=lines(label, reply.body))

    def _look(self, task: Task, number: int) -> Reply:
        from actors.scheduler.checks import alerts

        check: Check | None = _ask_monitor(task, lambda answer: self._monitor().look_now(number, answer))
        if check is None or (finding := check.finding) is None:
            raise Refusal(_GONE)
        found = ("✅ " if finding.passed else "❌ ", *alerts.sentence(check, task.shared.redact))
        buttons = () if finding.passed else alerts.buttons_for(check)
        return Reply(lines(alerts.host_label(check), found, pre(finding.data)), buttons=buttons)
