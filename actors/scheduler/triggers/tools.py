"""Making, listing and removing triggers in the chat."""

import functools
import operator
import re
from dataclasses import replace
from typing import Literal

from actors.common.machine.portable import checks
from actors.common.machine.programs import is_program
from actors.common.runtime import clock
from actors.common.runtime.file_plans import facts_of
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.settings import TriggerSetting
from actors.common.text.formatting import addresses_in, bold, code, italic, lines, say
from actors.common.text.quantities import count
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Reach, tool
from actors.messages import (
    NO_EFFECTS,
    READS_PRIVATE,
    ROUTER,
    SCHEDULER,
    Body,
    Button,
    CanSchedule,
    Changes,
    Effects,
    Origin,
    Plan,
    Reads,
    Reply,
    Subject,
    TriggersChanged,
)
from actors.scheduler import readers
from actors.scheduler.times.sentences import leading_time, what_and_when
from actors.scheduler.times.words import read
from actors.scheduler.triggers import conditions
from actors.scheduler.triggers.condition import NETWORK_KINDS, WATCHED_KINDS, Condition
from actors.scheduler.triggers.records import MOST_TRIGGERS, Trigger, Triggers, understood, watcher_for
from actors.scheduler.triggers.watchers import Readings, State

LONGEST_TEXT = 4000
_TELL = r"(?:(?:tell|alert|notify|warn|message|ping|text) me|let me know)"
_ARROW = r"(?:=>|->|→|—>|then)"
_COMMAND_CHECK = rf"(?is)(?:\w+ ){{0,4}}!.+? (?:fails|changes)(?=,? check|\s{_ARROW}\s|$)"
_USAGE: Body = lines(
    ("Like this: ", code("/trigger disk over 90%"), ", or with what to do:"),
    code("/trigger every day at 3am => !backup.sh"),
    code("/trigger every Monday at 9 => how's my system?"),
    code("/trigger ~/inbox changes => say New scans"),
)


def _then(text: str) -> Arguments:
    text = text.strip()
    if not text or re.fullmatch(rf"(?i){_TELL}\.?", text):
        return {}
    if found := re.fullmatch(r"(?is)(?:say|message):? (.+)", text):
        return {"message": found[1]}
    found = re.fullmatch(r"(?is)(?:run )?(?:! ?(.+)|`(.+)`)|run (.+)", text)
    program = found and found[3] and found[3].split()[0]
    # "Run a speed test" is a request, and "run backup.sh" a command.
    if found and (not program or re.search(r"[/.]\w", program) or is_program(program)):
        return {"command": found[1] or found[2] or found[3]}
    return {"prompt": text}


def _alert(args: Arguments) -> Arguments | None:
    condition = conditions.parse(args["when"].rstrip(".?!"))
    # "Tell me when the game ends" is a question; a process must be called one, or be a program here.
    unnamed = (
        condition and condition.kind == "process" and not re.search(r"(?i)\b(?:process|pid|program)\b", args["when"])
    )
    if not condition or condition.kind == "time" or (unnamed and not is_program(condition.subject)):
        return None
    if condition.kind == "named" and re.match(r"(?i)the |it ", args["when"]):
        return None
    return {"when": args["when"].rstrip(".?!"), **_then(args.get("then", ""))}


def _monitored(args: Arguments) -> Arguments | None:
    every = f", checked {args['every']}" if "every" in args else ""
    condition = conditions.parse(when := f"{args['address'].rstrip('.,')} is down{every.rstrip('.')}")
    return {"when": when} if condition and condition.kind in NETWORK_KINDS else None


def _timed(args: Arguments) -> Arguments | None:
    when, then = leading_time(args["all"])
    if not when and re.match(r"(?i)send me |run ", then):
        then, when = what_and_when(then)
    parts, action = read(when), _then(then)
    asks_for_work = "command" in action or re.match(r"(?i)(?:send|show|give) me |say |run |check |take ", then)
    return (
        {"when": when, **action}
        if parts and action and (asks_for_work or (parts.every and then.lower().startswith("tell me ")))
        else None
    )


def _from_slash(rest: str) -> Arguments:
    rest = re.sub(rf"(?i)^{_TELL} ", "", rest)
    # A command may hold "then" itself, and quoted words anything.
    whole = re.match(_COMMAND_CHECK, rest) or re.match(r'[^"“=]*["“][^"”]*["”]', rest if "://" in rest else "")
    start = whole.end() if whole else 0
    end, *then = re.split(rf"\s{_ARROW}\s", rest[start:], maxsplit=1)
    when = rest[:start] + end
    if not then and not conditions.parse(when) and (found := leading_time(when))[0]:
        when, *then = found
    return {"when": when, **_then("".join(then))} if when else {}


def _first_look(site: Site, condition: Condition) -> State:
    """Refuse what cannot be watched, and note how things stand, so that nothing from now on is missed."""
    if condition.kind not in WATCHED_KINDS:
        return {}
    if condition.kind in ("change", "log"):
        site.machine.do(checks.check_watching, condition.subject, is_log=condition.kind == "log")
    watcher = watcher_for(condition, {})
    try:
        watcher.look(clock.now(), Readings(site.machine), may_tell=condition.kind == "process")
    finally:
        watcher.close()
    if condition.kind == "process" and not watcher.state["processes"]:
        raise Refusal(f"No process {condition.subject} is running. /ps lists the busiest.")
    return watcher.state


def _entry(task: Task, trigger: Trigger) -> Body:
    due = trigger.due and (
        f"next {clock.spelled(trigger.due, clock.owners_zone(task.shared))} {clock.local(task.shared, trigger.due):%Z}"
    )
    notes = (
        "paused" if trigger.paused else due,
        trigger.last,
        trigger.from_config and "from config.yaml",
        not trigger.setting.tells_all and ("only trouble is pushed" if trigger.setting.tells_trouble else "not pushed"),
    )
    name = f"{trigger.setting.name}: " if trigger.setting.name else ""
    rows = (bold(f"{trigger.id}."), f" {name}{task.shared.redact.strictly(trigger.watched)} → ", *trigger.then())
    return lines(rows, *(italic(text) for text in [" · ".join(note for note in notes if note)] if text))


def _buttons(trigger: Trigger) -> tuple[Button, ...]:
    verbs = ["resume" if trigger.paused else "pause"]
    if not trigger.from_config:
        verbs.append("delete")
    return tuple(Button(f"{verb.title()} {trigger.id}", "list_triggers", f"{verb} {trigger.id}") for verb in verbs)


_ADDS = Effects(stores=("message", "command", "prompt"), changes=Changes.RECORDS)
_STANDING = "It will run each time without asking, in your home folder, even while FRIDAY is locked."


def _checks_by_command(when: str) -> bool:
    condition = conditions.parse(when)
    return condition is not None and condition.runs_command


def _wording(when: str = "", message: str = "", command: str = "", prompt: str = "", notify_remote: bool = True) -> str:
    rows = ["Add a trigger for {when}" if when else "Show how to add a trigger"]
    if _checks_by_command(when):
        rows = ["Add a check that runs a command:\n{when:command}"]
    if message:
        rows.append("It says:\n{message:block}")
    if command:
        rows.append("It runs:\n{command:command}")
    if prompt:
        rows.append("It asks me:\n{prompt:block}")
    if not notify_remote:
        rows.append("You are not told when it does.")
    return "\n".join(rows)


def _conditions(site: Site, when: str, folder: str) -> list[tuple[Condition, float | None]]:
    from actors.scheduler.triggers.resolving import resolved

    now, zone = site.call.turn.sent_at, clock.owners_zone(site.shared)
    found = understood(when, now, zone, folder, is_here=not site.call.host)
    return [(resolved(site, condition), due) for condition, due in found]


def _is_models_address(site: Site, condition: Condition) -> bool:
    """A check may reach into the owner's network, again and again."""
    if not site.by_model or condition.kind not in NETWORK_KINDS:
        return False
    owners = addresses_in(f"{site.call.vouched.request} {site.call.vouched.earlier}")
    spellings = {condition.subject, condition.subject.removesuffix("/"), condition.subject.partition("://")[2]}
    return not (owners & spellings or site.shared.hosts.named(condition.subject))


def _plan_trigger(site: Site, *, when: str = "", **_: object) -> Plan:
    """A relative path starts in the plan's folder."""
    if not when:
        return Plan(effects=NO_EFFECTS)
    found = [condition for condition, _ in _conditions(site, when, str(site.cwd))]
    for condition in found:
        _first_look(site, condition)
    plan = Plan(folder=str(site.cwd))
    if any(_is_models_address(site, condition) for condition in found):
        plan = replace(plan, warning=("That address is the model's choice, and I would keep contacting it.",))
    for path in (condition.subject for condition in found if condition.kind in ("change", "log")):
        findings = site.machine.do(checks.check_watching, path, is_log=False)
        plan = replace(plan, facts=(worded("It watches {path}", path=path), *facts_of(findings)))
        plan = replace(plan, effects=replace(_ADDS, reads=Reads.SECRETS)) if findings.credentials else plan
    return plan


@tool(
    _ADDS,
    "Do something on a schedule, or when something happens",
    reach=Reach.ANY_HOST,
    line="plans",
    action=_wording,
    warning=lambda when="", command="", **_: _STANDING if command or _checks_by_command(when) else "",
    holds_command=lambda when="", command="", **_: bool(command) or _checks_by_command(when),
    prepare=_plan_trigger,
    command="trigger <when> => <what>",
    from_slash=_from_slash,
    origins=BY_OWNERS_WORD | {Origin.MODEL},
    hint=(
        f"Add a trigger or monitor. when: {'; '.join(conditions.EXAMPLES)}; each may end: checked every 30 s. "
        "Then at most one of: message, shell command, prompt for you"
    ),
    example="tell me when the disk is over 90%",
    phrases=(
        phrase(rf"{_TELL} (?:when(?:ever)?|if|once|as soon as) (?P<when>.+)", _alert, verbatim=True),
        phrase(r"(?:when(?:ever)?|if) (?P<when>.+?)(?:,? then|,|(?= run )) (?P<then>.+)", _alert, verbatim=True),
        phrase(
            r"(?:monitor|watch|keep an eye on|check(?=.* every )) (?P<address>\S+)(?: (?P<every>every .+))?",
            _monitored,
            verbatim=True,
        ),
        phrase(
            r"(?P<all>(?:every|each|daily|hourly|weekly|on|at|in|tomorrow|tonight|send me|run) .+)",
            _timed,
            verbatim=True,
        ),
    ),
    reader=readers.add_trigger,
)
def add_trigger(
    task: Task, *, when: str = "", message: str = "", command: str = "", prompt: str = "", notify_remote: bool = True
) -> Reply:
    if not when:
        return Reply(lines(_USAGE, "", f"Conditions: {'; '.join(conditions.EXAMPLES)}."))
    if sum(map(bool, (message, command, prompt))) > 1 or len(when + message + command + prompt) > LONGEST_TEXT:
        raise Refusal(
            f"A trigger does one thing (a message, a command or a prompt), in at most {LONGEST_TEXT:,} characters."
        )
    if prompt and not task.request(ROUTER, CanSchedule(prompt)):
        raise Refusal(
            f"Without a model I cannot do “{prompt}”. Begin it with ! for a command, or with “say” for a message."
        )
    chat, triggers = task.call.chat, Triggers(task.store)
    known = triggers.where()
    if len(known) >= MOST_TRIGGERS:
        raise Refusal(f"You have {MOST_TRIGGERS} triggers, which is my limit.")
    setting = TriggerSetting(when, "", message, command, prompt, notify_remote, task.call.host or "")
    found = _conditions(task, when, task.call.plan.folder or str(task.cwd))
    looked = [(condition, setting, due, _first_look(task, condition)) for condition, due in found]
    source = task.call.source
    same = [each.id for each in known if (each.chat, each.setting) == (chat, setting) and each.condition.is_check]

    def add() -> list[int]:
        numbers = [triggers.add(chat, *row, source=source) for row in looked]
        task.undo_log.add_rows(f"added trigger {numbers[0]}", "triggers", added=numbers)
        return numbers

    numbers = task.store.transact(add, keep=True)
    task.actor.send(SCHEDULER, TriggersChanged())
    added = [_entry(task, trigger) for number in numbers for trigger in triggers.where("id = ?", number)]
    buttons = [Button(f"Delete {n}", "list_triggers", f"delete {n}") for n in numbers[:6]]
    first, subjects = found[0][0], tuple(Subject("trigger", str(number), f"trigger {number}") for number in numbers)
    if same:
        added.append((f"Trigger {same[0]} does the same already.",))
    if first.kind == "heartbeat":
        added.append(("The job reports with ", code(f"friday heartbeat {first.subject}"), ", or by a ping URL."))
    elif first.is_check:
        buttons.insert(0, Button("🔍 Check now", "check_action", f"look {numbers[0]}"))
    return Reply(lines("👍 Trigger set.", *added), buttons=(tuple(buttons),), subjects=subjects)


@tool(
    READS_PRIVATE,
    "List your triggers; pause or delete one",
    line="plans",
    command="triggers [pause|resume|delete N|all]",
    hint="List triggers",
    button=True,
    example="show my triggers",
    phrases=(phrase(rf"{SHOW}(?:all )?{MY}(?:triggers|alerts)|what (?:triggers|alerts) (?:do i have|are set)"),),
)
def list_triggers(task: Task, *, choice: str = "") -> Reply:
    action, _, number = choice.lower().replace("cancel", "delete").replace("remove", "delete").partition(" ")
    if action in ("pause", "resume", "delete") and number.strip() == "all":
        return task.ask("change_all_triggers", {"action": action}, task.call.origin)
    if action in ("pause", "resume", "delete") and number.strip().isdecimal():
        return task.ask("change_trigger", {"action": action, "number": number}, task.call.origin)
    if number or action in ("pause", "resume", "delete"):
        raise Refusal("Say what to do, and to which: /triggers pause 2, or /triggers resume all.")
    if not (triggers := Triggers(task.store).where()):
        return say("You have no triggers. ", *_USAGE)
    buttons = tuple(map(_buttons, triggers[:8]))
    source = functools.reduce(operator.or_, (trigger.source for trigger in triggers))
    subjects = tuple(Subject("trigger", str(trigger.id), f"trigger {trigger.id}") for trigger in triggers)
    return Reply(
        lines(*(_entry(task, trigger) for trigger in triggers)), buttons=buttons, source=source, subjects=subjects
    )


def _numbered(site: Site, number: int) -> Trigger:
    if not (found := Triggers(site.store).where("id = ?", str(number))):
        raise Refusal(f"There is no trigger {number}.")
    return found[0]


def _change(task: Task, action: str, numbers: list[int], for_undo: str) -> None:
    triggers = Triggers(task.store)

    def write() -> None:
        before = [row for number in numbers for row in triggers.rows(number)]
        for number in numbers:
            if action == "delete":
                triggers.remove(number)
            else:
                triggers.update(number, paused=action == "pause")
        task.undo_log.add_rows(for_undo, "triggers", before)

    task.store.transact(write, keep=True)
    task.actor.send(SCHEDULER, TriggersChanged())


def _plan_change(site: Site, *, action: str, number: int) -> Plan:
    trigger = _numbered(site, number)
    described = (*worded("{title} → ", title=trigger.title), *trigger.then())
    return Plan((described,), ("That would set a paused trigger going again.",) if action == "resume" else ())


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Pause, resume or delete a trigger",
    prepare=_plan_change,
    action=lambda action, **_: f"{action.title()} trigger {{number}}",
    origins=BY_OWNERS_WORD | {Origin.MODEL},
    phrases=(
        phrase(r"(?P<action>pause|resume|delete) trigger (?P<number>\d+)"),
        phrase(r"(?:cancel|remove) trigger (?P<number>\d+)", action="delete"),
    ),
)
def change_trigger(task: Task, *, action: Literal["pause", "resume", "delete"], number: int) -> Reply:
    trigger = _numbered(task, number)
    if action == "delete" and trigger.from_config:
        raise Refusal("That one is in config.yaml. Pause it here, or remove it there and restart.")
    _change(task, action, [number], f"{action}d trigger {number}")
    return Reply(
        (f"{action.title()}d trigger {number}: {task.shared.redact.strictly(trigger.title)}",), source=trigger.source
    )


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Pause, resume or delete all triggers",
    action=lambda action: f"{action.title()} all your triggers",
    warning=lambda action="": "Your checks go too." if action == "delete" else "",
    origins=BY_OWNERS_WORD,
    phrases=(phrase(r"(?P<action>pause|resume|delete) all (?:of )?(?:my |the )?triggers"),),
)
def change_all_triggers(task: Task, *, action: Literal["pause", "resume", "delete"]) -> Reply:
    known = Triggers(task.store).where()
    if not known:
        return say("You have no triggers.")
    if action == "delete":
        chosen = [trigger.id for trigger in known if not trigger.from_config]
    else:
        chosen = [trigger.id for trigger in known if trigger.paused == (action == "resume")]
    done = f"{action}d {count(len(chosen), 'trigger')}"
    if chosen:
        _change(task, action, chosen, done)
    kept = " Those in config.yaml stay; pause them, or remove them there."
    return say(f"{done.capitalize()}.", kept if action == "delete" and len(chosen) < len(known) else "")
