"""Reminders, timers and alarms. One that has fired has no `due`, and is kept a while for its buttons."""

import itertools
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from actors.common.runtime import clock
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, italic, lines, one_line, say
from actors.common.text.quantities import duration
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Offer, tool
from actors.messages import (
    CHANGES_RECORDS,
    READS_PRIVATE,
    Button,
    Effects,
    Plan,
    Reply,
    Span,
    Status,
    Step,
    Subject,
)
from actors.scheduler.reminders import phrases, readers
from actors.scheduler.reminders.finding import listed, pending
from actors.scheduler.times import repeats
from actors.scheduler.times.sentences import readings_of, what_and_when
from actors.scheduler.times.when import Due, resolve
from actors.scheduler.times.words import LONGEST_TIME

MOST_REMINDERS = 100_000
LONGEST_TEXT = 2000
SHORTEST_REPEAT = 60
DATES_SHOWN = 3
Kind = Literal["reminder", "timer", "alarm"]


def check_sizes(text: str, when: str) -> None:
    if len(text) > LONGEST_TEXT or len(when) > LONGEST_TIME:
        raise Refusal(f"A reminder can be at most {LONGEST_TEXT:,} characters.")


def dues_of(site: Site, when: str, kind: str) -> list[Due]:
    if kind == "timer" and (not when or re.fullmatch(r"[\d:]+:\d\d", when)):
        raise Missing("when", "For how long?" + (" Say the units, like “1 min 30” or “1 h 30 min”." if when else ""))
    when = f"{when} minutes" if kind == "timer" and when.isdecimal() else when
    dues = resolve(when, site.call.turn.sent_at, clock.owners_zone(site.shared), waking=kind == "alarm")
    if any(due.rule.startswith("seconds") and int(re.findall(r"\d+", due.rule)[0]) < SHORTEST_REPEAT for due in dues):
        raise Refusal("A reminder can repeat once a minute at most.")
    return dues


def timer_text(site: Site, due: Due) -> str:
    return f"{duration(due.at - site.call.turn.sent_at + 0.5)} timer"


def described(site: Site, dues: list[Due]) -> list[str | Span]:
    zone, rows = clock.owners_zone(site.shared), list[str | Span]()
    for due in dues:
        left = due.at - clock.now()
        at = f"{clock.spelled(due.at, zone, seconds=left < 300)} {datetime.fromtimestamp(due.at, zone):%Z}"
        rows.append(f"{at}, {f'in {duration(left + 0.99)}' if left > 0 else 'which is now'}")
        if due.rule:
            rows.append(f"Repeats {repeats.in_words(due.rule)}")
            dates = itertools.islice(repeats.coming(due.rule, due.at, zone), DATES_SHOWN)
            rows.append(f"Next: {', '.join(clock.spelled(each, zone) for each in dates)}")
    return [*rows, italic(f"Time zone: {zone}")]


def _understood(site: Site, text: str, when: str, kind: Kind) -> tuple[str, list[Due]]:
    check_sizes(text, when)
    if not when:
        text, when = what_and_when(text)
    if not (text or when) and kind == "reminder":
        raise Missing("text", "What shall I remind you of, and when?")
    if not when and (readings := readings_of(text)):
        options = {f"{when}: {one_line(what, 30)}": {"text": what, "when": when} for what, when in readings[:3]}
        raise Missing("when", "When shall I remind you? I cannot tell which of those words are its time.", "", options)
    dues = dues_of(site, when, kind)
    return text or (timer_text(site, dues[0]) if kind == "timer" else kind.title()), dues


def _amended(args: Mapping[str, Any], made: Subject) -> Step | None:
    changes = {name: args[name] for name in ("text", "when") if name in args}
    return Step("change_reminder", {"which": made.value, **changes}) if made.kind == "reminder" else None


def _plan_reminding(site: Site, *, text: str = "", when: str = "", kind: Kind = "reminder") -> Plan:
    zone = clock.owners_zone(site.shared)
    repeat = {
        due: f", and {repeats.in_words(due.rule)}" if due.rule else "" for due in _understood(site, text, when, kind)[1]
    }
    return Plan(tuple((f"On {clock.spelled(due.at, zone)}{words}",) for due, words in repeat.items()))


@tool(
    Effects(stores=("text",)),
    "Set a reminder, timer or alarm",
    offer=Offer.ALWAYS,
    line="plans",
    command="remind <what and when>",
    from_slash=lambda rest: phrases.sentence({"rest": rest.removeprefix("me ")}) or {},
    action=lambda text="", kind="reminder", **_: (
        f"Set {'an' if kind == 'alarm' else 'a'} {kind}{': {text}' if text else ''}"
    ),
    prepare=_plan_reminding,
    hint='Set a reminder. when: "in 30 minutes", "tomorrow 09:00", "every weekday at 8am"',
    example="remind me to call John in 30 minutes",
    first_step=True,
    phrases=phrases.REMIND,
    continues=phrases.another,
    quoted_fills="text",
    amends=_amended,
    reader=readers.remind,
)
def remind(task: Task, *, text: str = "", when: str = "", kind: Kind = "reminder") -> Reply:
    text, dues = _understood(task, text, when, kind)

    def save() -> list[int]:
        if task.store.execute("SELECT count(due) FROM reminders")[0][0] >= MOST_REMINDERS:
            raise Refusal(f"You have {MOST_REMINDERS:,} reminders, which is my limit.")
        sql = "INSERT INTO reminders (chat, kind, text, due, rule, source) VALUES (?, ?, ?, ?, ?, ?) RETURNING id"
        rows = ((task.call.chat, kind, text, due.at, due.rule, task.call.source) for due in dues)
        ids = [task.store.execute(sql, row)[0]["id"] for row in rows]
        task.undo_log.add_rows(f"set the reminder “{one_line(text, 60)}”", "reminders", added=ids)
        return ids

    ids = task.store.transact(save, keep=True)
    cancel = Button("Cancel", "list_reminders", f"cancel {' '.join(map(str, ids[:6]))}")
    return Reply(
        lines(("👍 I will remind you: ", bold(text)), *described(task, dues)),
        buttons=((cancel,),) if len(ids) <= 6 else (),
        subjects=tuple(Subject("reminder", str(number), f"reminder {number}") for number in ids),
    )


@tool(
    READS_PRIVATE,
    "List your reminders, or cancel one",
    offer=Offer.IF_ROOM,
    line="plans",
    command="reminders [cancel N]",
    from_slash=lambda rest: (
        {"choice" if rest.lower().startswith(("cancel", "delete")) else "words": rest} if rest else {}
    ),
    hint="List reminders",
    button=True,
    example="show my reminders",
    phrases=phrases.LIST,
    reader=readers.list_reminders,
)
def list_reminders(task: Task, *, words: str = "", choice: str = "") -> Reply:
    if choice:
        return task.ask("cancel_reminder", {"which": choice.partition(" ")[2]}, task.call.origin)
    if rows := pending(task, words):
        return listed(task, rows)
    rows = pending(task)
    return (
        listed(task, rows, f"No reminder mentions “{words}”. You have:")
        if rows
        else say("You have no reminders. /remind sets one.")
    )


@tool(
    CHANGES_RECORDS,
    "Snooze a reminder, or mark it done",
    while_locked=True,
    origins=BY_OWNERS_WORD,
    button=True,
    action=lambda choice="", **_: "Mark the reminder done" if choice.endswith(":0") else "Snooze the last reminder",
    phrases=phrases.SNOOZE,
    reader=readers.snooze,
)
def snooze(task: Task, *, choice: str = "", when: str = "10 min") -> Reply:
    """It runs while locked, so it repeats none of the reminder's text."""
    number, _, minutes = choice.partition(":")
    sql = "SELECT * FROM reminders WHERE fired_at AND ?1 IN ('', CAST(id AS TEXT)) ORDER BY fired_at DESC LIMIT 1"
    row, zone = next(iter(task.store.execute(sql, (number,))), None), clock.owners_zone(task.shared)
    if row is None:
        return Reply(("There is no reminder to snooze.",), status=Status.FAILED, removes_buttons=True)
    if (
        not number
        and len(task.store.execute("SELECT DISTINCT text FROM reminders WHERE fired_at > ?", (row["fired_at"] - 3600,)))
        > 1
    ):
        raise Refusal("Several reminders came lately. Use the buttons of the one that you mean.")
    if minutes == "0":
        task.store.execute("DELETE FROM reminders WHERE snooze_of = ? AND due", (row["id"],), keep=True)
        return Reply(("✅ Done.",), removes_buttons=True)
    length = minutes or when
    due = resolve(f"{length} min" if length.isdecimal() else length, clock.now(), zone)[0].at

    def save() -> None:
        earlier = task.store.execute("SELECT * FROM reminders WHERE snooze_of = ?", (row["id"],))
        # Pressing twice moves the one snooze, and makes no second.
        saved = task.store.execute(
            "INSERT INTO reminders (chat, kind, text, source, due, snooze_of) VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (snooze_of) DO UPDATE SET due = excluded.due RETURNING id",
            (row["chat"], row["kind"], row["text"], row["source"], due, row["id"]),
        )
        task.undo_log.add_rows("snoozed a reminder", "reminders", earlier, [saved[0]["id"]])

    task.store.transact(save, keep=True)
    return Reply((f"💤 Again on {clock.spelled(due, zone)}.",), removes_buttons=True)
