"""Reminders, timers and alarms. One that has fired has no `due`, and is kept a while for its buttons."""

import re
import sqlite3
from dataclasses import replace
from datetime import datetime
from typing import Literal

from actors.common.runtime import clock
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.storage.sources import source_of
from actors.common.text.formatting import bold, clip, italic, lines, one_line, say
from actors.common.text.quantities import count, duration
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, phrase
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Offer, tool
from actors.messages import CHANGES_RECORDS, READS_PRIVATE, Body, Button, Changes, Effects, Plan, Reads, Reply, Status
from actors.scheduler.reminders import phrases
from actors.scheduler.times import repeats
from actors.scheduler.times.sentences import has_an_end, what_and_when
from actors.scheduler.times.when import resolve
from actors.scheduler.times.words import LONGEST_TIME

MOST_REMINDERS = 100_000
LONGEST_TEXT = 2000
SHORTEST_REPEAT = 60
SHOWN = 20


@tool(
    Effects(stores=("text",)),
    "Set a reminder, timer or alarm",
    offer=Offer.ALWAYS,
    line="plans",
    command="remind <what and when>",
    from_slash=lambda rest: phrases.sentence({"rest": rest.removeprefix("me ")}) or {},
    hint='Set a reminder. when: "in 30 minutes", "tomorrow 09:00", "every weekday at 8am"',
    example="remind me to call John in 30 minutes",
    phrases=phrases.REMIND,
)
def remind(
    task: Task, *, text: str = "", when: str = "", kind: Literal["reminder", "timer", "alarm"] = "reminder"
) -> Reply:
    if len(text) > LONGEST_TEXT or len(when) > LONGEST_TIME:
        raise Refusal(f"A reminder can be at most {LONGEST_TEXT:,} characters.")
    if not when:
        text, when = what_and_when(text)
    if has_an_end(text, when):
        raise Refusal("I cannot end a repeat by myself. Set it without the end, and cancel it when you are done.")
    if not (text or when) and kind == "reminder":
        raise Missing("text", "What shall I remind you of, and when?")
    if kind == "timer" and (not when or re.fullmatch(r"[\d:]+:\d\d", when)):
        raise Missing("when", "For how long?" + (" Say the units, like “1 min 30” or “1 h 30 min”." if when else ""))
    sent_at, zone = task.call.turn.sent_at, clock.owners_zone(task.shared)
    dues = resolve(
        f"{when} minutes" if kind == "timer" and when.isdecimal() else when, sent_at, zone, waking=kind == "alarm"
    )
    if any(due.rule.startswith("seconds") and due.at - sent_at < SHORTEST_REPEAT - 0.5 for due in dues):
        raise Refusal("A reminder can repeat once a minute at most.")
    text = text or (f"{duration(dues[0].at - sent_at + 0.5)} timer" if kind == "timer" else kind.title())

    def save() -> list[int]:
        if task.store.execute("SELECT count(due) FROM reminders")[0][0] >= MOST_REMINDERS:
            raise Refusal(f"You have {MOST_REMINDERS:,} reminders, which is my limit.")
        sql = "INSERT INTO reminders (chat, kind, text, due, rule, source) VALUES (?, ?, ?, ?, ?, ?) RETURNING id"
        rows = ((task.call.chat, kind, text, due.at, due.rule, task.call.source) for due in dues)
        return [task.store.execute(sql, row)[0]["id"] for row in rows]

    ids, rows = task.store.transact(save, keep=True), []
    for due in dues:
        left = due.at - clock.now()
        at = f"{clock.spelled(due.at, zone, seconds=left < 300)} {datetime.fromtimestamp(due.at, zone):%Z}"
        rows += [f"{at}, {f'in {duration(left + 0.99)}' if left > 0 else 'which is now'}"]
        if due.rule:
            rows.append(f"Repeats {repeats.in_words(due.rule)}")
    cancel = Button("Cancel", "list_reminders", f"cancel {' '.join(map(str, ids[:6]))}")
    return Reply(
        lines(("👍 I will remind you: ", bold(text)), *rows, italic(f"Time zone: {zone}")),
        buttons=((cancel,),) if len(ids) <= 6 else (),
    )


def _pending(site: Site, words: str = "") -> list[sqlite3.Row]:
    wanted = [word for word in words.casefold().split() if word not in ("a", "the", "my", "to")]
    rows = site.store.execute("SELECT * FROM reminders WHERE due IS NOT NULL ORDER BY due")
    return (
        [row for row in rows if all(word in f"{row['kind']} {row['text']}".casefold() for word in wanted)]
        if wanted
        else rows
    )


def _listed(task: Task, rows: list[sqlite3.Row], *heading: str) -> Reply:
    zone = clock.owners_zone(task.shared)

    def entry(row: sqlite3.Row) -> Body:
        note = repeats.in_words(row["rule"]) if row["rule"] else f"in {duration(max(row['due'] - clock.now(), 0))}"
        return (
            bold(f"{row['id']}."),
            f" {one_line(row['text'], 200)}\n",
            italic(f"{clock.spelled(row['due'], zone)} · {note}"),
        )

    more = [f"… and {len(rows) - SHOWN:,} later; /reminders <words> searches."] if len(rows) > SHOWN else []
    buttons = tuple(
        (Button(f"Cancel {row['id']}: {clip(row['text'], 24)}", "list_reminders", f"cancel {row['id']}"),)
        for row in rows[:8]
    )
    return Reply(lines(*heading, *map(entry, rows[:SHOWN]), *more), buttons=buttons, source=source_of(rows[:SHOWN]))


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
)
def list_reminders(task: Task, *, words: str = "", choice: str = "") -> Reply:
    if choice:
        return task.ask("cancel_reminder", {"which": choice.partition(" ")[2]}, task.call.origin)
    if rows := _pending(task, words):
        return _listed(task, rows)
    rows = _pending(task)
    return (
        _listed(task, rows, f"No reminder mentions “{words}”. You have:")
        if rows
        else say("You have no reminders. /remind sets one.")
    )


def _meant(site: Site, which: str) -> tuple[list[sqlite3.Row], bool]:
    """The reminders that fit, and whether all of those are meant."""
    numbers = set(which.replace(",", " ").split())
    by_number = bool(numbers) and all(map(str.isdecimal, numbers))
    rows = _pending(site, "" if by_number or which.lower() == "all" else which)
    rows = [row for row in rows if str(row["id"]) in numbers] if by_number else rows
    if not rows:
        raise Refusal("There is no such reminder waiting. /reminders lists them.")
    return rows, len(rows) == 1 or by_number or which.lower() == "all"


def _plan_cancelling(site: Site, *, which: str = "") -> Plan:
    rows, is_clear = _meant(site, which)
    if not is_clear:
        return Plan(effects=READS_PRIVATE)
    listed = tuple(worded(f"{row['id']}. {{text}}", text=one_line(row["text"], 100)) for row in rows[:SHOWN])
    more = f"… and {len(rows) - SHOWN:,} more" if rows[SHOWN:] else ""
    return Plan(listed, evidence=tuple(str(row["id"]) for row in rows), remark=more)


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Cancel a reminder by its number or words",
    action=lambda which="": "Cancel all reminders" if which.lower() == "all" else "Cancel this reminder",
    warning=lambda which="": "That is every reminder." if which.lower() == "all" else "",
    prepare=_plan_cancelling,
    example="cancel reminder 3",
    phrases=(
        phrase(
            r"(?:cancel|delete|remove|clear) "
            rf"(?:(?P<which>all) (?:of )?{MY}reminders|{MY}reminder(?: (?:number |#|to |about |for )?(?P<which2>.+))?)"
        ),
        phrase(rf"(?:cancel|delete|remove|stop|turn off) {MY}(?P<which>timer|alarm)"),
    ),
)
def cancel_reminder(task: Task, *, which: str = "") -> Reply:
    rows, is_clear = _meant(task, which)
    if not is_clear:
        return replace(_listed(task, rows, "Which one?"), status=Status.FAILED)
    task.store.transact(
        lambda: [task.store.execute("DELETE FROM reminders WHERE id = ?", (row["id"],)) for row in rows], keep=True
    )
    what = rows[0]["text"] if len(rows) == 1 else count(len(rows), "reminder")
    return Reply((f"Cancelled: {what}",), source=source_of(rows))


@tool(
    CHANGES_RECORDS,
    "Snooze a reminder, or mark it done",
    while_locked=True,
    origins=BY_OWNERS_WORD,
    button=True,
    phrases=(
        phrase(r"snooze(?: it| that)?(?: for (?P<when>[\w. ]{1,30} (?:min|hour|day)\w*)| (?P<when2>\d[\w ]{1,12}))?"),
        phrase(r"remind me again (?P<when>in [\w. ]{1,30} (?:min|hour|day)\w*)"),
    ),
)
def snooze(task: Task, *, choice: str = "", when: str = "10 min") -> Reply:
    """It runs while locked, so it repeats none of the reminder's text."""
    number, _, minutes = choice.partition(":")
    sql = "SELECT * FROM reminders WHERE fired_at AND ?1 IN ('', CAST(id AS TEXT)) ORDER BY fired_at DESC LIMIT 1"
    row, zone = next(iter(task.store.execute(sql, (number,))), None), clock.owners_zone(task.shared)
    if row is None:
        return Reply(("There is no reminder to snooze.",), status=Status.FAILED, removes_buttons=True)
    if (
        not choice
        and len(task.store.execute("SELECT DISTINCT text FROM reminders WHERE fired_at > ?", (row["fired_at"] - 3600,)))
        > 1
    ):
        raise Refusal("Several reminders came lately. Use the buttons of the one that you mean.")
    if minutes == "0":
        task.store.execute("DELETE FROM reminders WHERE snooze_of = ? AND due", (row["id"],), keep=True)
        return Reply(("✅ Done.",), removes_buttons=True)
    due = resolve(f"{minutes or when} min" if (minutes or when).isdecimal() else when, clock.now(), zone)[0].at
    # Pressing twice moves the one snooze, and makes no second.
    task.store.execute(
        "INSERT INTO reminders (chat, kind, text, source, due, snooze_of) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (snooze_of) DO UPDATE SET due = excluded.due",
        (row["chat"], row["kind"], row["text"], row["source"], due, row["id"]),
        keep=True,
    )
    return Reply((f"💤 Again on {clock.spelled(due, zone)}.",), removes_buttons=True)
