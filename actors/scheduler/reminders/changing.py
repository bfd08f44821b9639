"""Moving, renaming and cancelling reminders."""

import re
import sqlite3
from dataclasses import replace
from datetime import datetime, time, tzinfo

from actors.common.runtime import clock
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.storage.sources import source_of
from actors.common.text.formatting import bold, lines, one_line
from actors.common.text.quantities import count
from actors.common.text.wording import worded
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import tool
from actors.messages import READS_PRIVATE, Changes, Effects, Plan, Reads, Reply, Status, Step, Subject, Suggestion
from actors.scheduler.reminders import phrases, readers
from actors.scheduler.reminders.finding import SHOWN, listed, pending
from actors.scheduler.reminders.tools import check_sizes, described, dues_of, timer_text
from actors.scheduler.times import repeats
from actors.scheduler.times.lengths import seconds_in
from actors.scheduler.times.when import Due
from actors.scheduler.times.words import Clock, read_loosely

MOST_OFFERED = 6
_ONE_TIME = r"(?i)\b(?:today|tonight|tomorrow|next)\b"


def _meant(site: Site, which: str) -> tuple[list[sqlite3.Row], bool]:
    """The reminders that fit, and whether all of those are meant."""
    numbers = which.replace(",", " ").split()
    by_number, is_all = bool(numbers) and all(map(str.isdecimal, numbers)), _is_all(which)
    if by_number:
        rows = [row for row in pending(site) if str(row["id"]) in numbers]
    else:
        rows = pending(site, which[3:] if is_all else which)
    if not rows:
        raise Refusal("There is no such reminder waiting. /reminders lists them.")
    return rows, len(rows) == 1 or by_number or is_all


def _is_all(which: str) -> bool:
    return which.lower() in ("all", "all alarms", "all timers")


def _which_one(task: Task, rows: list[sqlite3.Row]) -> Reply:
    zone = clock.owners_zone(task.shared)
    suggestions = tuple(
        Suggestion(f"{one_line(row['text'], 24)}, {clock.spelled(row['due'], zone)}", (Step("", {"which": row["id"]}),))
        for row in rows[:MOST_OFFERED]
    )
    return replace(listed(task, rows, "Which one?"), status=Status.FAILED, buttons=(), suggestions=suggestions)


def _skipped(task: Task, row: sqlite3.Row) -> Reply | None:
    """None if that was its last time."""
    zone = clock.owners_zone(task.shared)
    due = repeats.next_after(row["rule"], row["due"], row["due"], zone)
    if due is None:
        return None

    def write() -> None:
        task.store.execute("UPDATE reminders SET due = ? WHERE id = ?", (due, row["id"]))
        task.undo_log.add_rows(f"skipped “{one_line(row['text'], 60)}” once", "reminders", [row])

    task.store.transact(write, keep=True)
    return Reply(
        (f"Skipped once: {row['text']}\nIt comes next on {clock.spelled(due, zone)}.",), source=source_of([row])
    )


def _plan_cancelling(site: Site, *, which: str = "") -> Plan:
    rows, is_clear = _meant(site, which)
    if not is_clear:
        return Plan(effects=READS_PRIVATE)
    named = tuple(worded(f"{row['id']}. {{text}}", text=one_line(row["text"], 100)) for row in rows[:SHOWN])
    more = f"… and {len(rows) - SHOWN:,} more" if rows[SHOWN:] else ""
    return Plan(named, evidence=tuple(str(row["id"]) for row in rows), remark=more)


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Cancel a reminder by its number or words",
    action=lambda which="": "Cancel all of these reminders" if _is_all(which) else "Cancel this reminder",
    warning=lambda which="": "That is every one." if _is_all(which) else "",
    prepare=_plan_cancelling,
    example="cancel the dentist reminder",
    phrases=phrases.CANCEL,
    reader=readers.cancel_reminder,
)
def cancel_reminder(task: Task, *, which: str = "") -> Reply:
    rows, is_clear = _meant(task, which)
    if not is_clear:
        return _which_one(task, rows)
    if len(rows) == 1 and rows[0]["rule"] and re.search(_ONE_TIME, which) and (reply := _skipped(task, rows[0])):
        return reply
    what = rows[0]["text"] if len(rows) == 1 else count(len(rows), "reminder")

    def delete() -> None:
        for row in rows:
            task.store.execute("DELETE FROM reminders WHERE id = ?", (row["id"],))
        task.undo_log.add_rows(f"cancelled “{one_line(what, 60)}”", "reminders", rows)

    task.store.transact(delete, keep=True)
    return Reply(
        (f"Cancelled: {what}", "\nIt will not repeat any more." if len(rows) == 1 and rows[0]["rule"] else ""),
        source=source_of(rows),
    )


def _nearest(clock_time: Clock, old: datetime) -> time:
    """After "at 7pm", "make it 8" is 20:00."""
    return time(min(clock_time.readings, key=lambda hour: abs(hour - old.hour)), clock_time.minute)


def _unmistakable(at: time) -> str:
    return f"{at.hour % 12 or 12}:{at.minute:02}{'am' if at.hour < 12 else 'pm'}"


def _shift_in(when: str) -> float | None:
    found = re.fullmatch(r"(?i)(?:back |by |back by )(.+)|(.+) (later|earlier|sooner)", when)
    seconds = found and seconds_in(found[1] or found[2])
    return seconds and found and (-seconds if (found[3] or "later").lower() != "later" else seconds)


def _moved_repeat(row: sqlite3.Row, at: time | None, now: float, zone: tzinfo) -> Due:
    rule = repeats.at_another_time(row["rule"], at) if at else None
    if rule and (due := repeats.next_after(rule, row["due"], now, zone)):
        return Due(due, rule)
    raise Missing("when", f"That one repeats {repeats.in_words(row['rule'])}. Say the whole new repeat.")


def _moved(site: Site, row: sqlite3.Row, when: str) -> Due:
    """What the new words leave open, such as the day or the hour, stays as it was."""
    now, zone = site.call.turn.sent_at, clock.owners_zone(site.shared)
    old, parts, at = datetime.fromtimestamp(row["due"], zone), read_loosely(when), None
    if shift := _shift_in(when):
        at = datetime.fromtimestamp(row["due"] + shift, zone).time()
        if not row["rule"]:
            if row["due"] + shift <= now:
                raise Refusal("That would be in the past.")
            return Due(row["due"] + shift)
    elif parts and parts.clocks and parts.said() == {"clocks"} and len(parts.clocks) == 1:
        at = _nearest(parts.clocks[0], old)
    if row["rule"] and "every" not in when.lower() and not (parts and parts.every):
        return _moved_repeat(row, at, now, zone)
    if at:
        is_ahead = datetime.combine(old, at, zone).timestamp() > now
        when = f"{old:%Y-%m-%d} at {_unmistakable(at)}" if is_ahead else _unmistakable(at)
    elif parts and not (
        parts.clocks or parts.daypart or parts.seconds or (parts.every and parts.every[1] == "seconds")
    ):
        when = f"{when}; {_unmistakable(old.time())}"
    dues = dues_of(site, when, row["kind"])
    if len(dues) > 1:
        raise Refusal("A reminder has one time. Move it to one, and set another.")
    return dues[0]


def _plan_changing(site: Site, *, which: str = "", when: str = "", text: str = "") -> Plan:
    rows, _ = _meant(site, which)
    if len(rows) > 1:
        return Plan(effects=READS_PRIVATE)
    row, zone = rows[0], clock.owners_zone(site.shared)
    was = worded(f"It is {{text}}, on {clock.spelled(row['due'], zone)}.", text=one_line(row["text"], 100))
    new = (f"It would come on {clock.spelled(_moved(site, row, when).at, zone)}.",) if when else ()
    return Plan((was, new), evidence=(str(row["id"]),))


@tool(
    Effects(reads=Reads.PRIVATE, stores=("text",), changes=Changes.RECORDS),
    "Move or rename a reminder",
    line="plans",
    action=lambda text="", **_: "Change a reminder, to say {text}" if text else "Move a reminder",
    hint='Move or rename a reminder. which: its number or words. when: "6pm", "Friday", "1 hour later"',
    prepare=_plan_changing,
    example="move the dentist reminder to 6pm",
    phrases=phrases.CHANGE,
    reader=readers.change_reminder,
)
def change_reminder(task: Task, *, which: str = "", when: str = "", text: str = "") -> Reply:
    check_sizes(text, when)
    rows, _ = _meant(task, which)
    if len(rows) > 1:
        return _which_one(task, rows)
    if not (when or text):
        raise Missing("when", "To when shall I move it?")
    row = rows[0]
    due = _moved(task, row, when) if when else Due(row["due"], row["rule"])
    if not text and when and re.fullmatch(r"(?:\d+ \w+ )+timer", row["text"]):
        text = timer_text(task, due)
    source = task.call.source if text else row["source"]

    def write() -> None:
        sql = "UPDATE reminders SET text = ?, due = ?, rule = ?, source = ? WHERE id = ?"
        task.store.execute(sql, (text or row["text"], due.at, due.rule, source, row["id"]))
        task.undo_log.add_rows(f"changed “{one_line(row['text'], 60)}”", "reminders", rows)

    task.store.transact(write, keep=True)
    body = lines(("👍 Changed. I will remind you: ", bold(text or row["text"])), *described(task, [due]))
    return Reply(body, source=source_of(rows), subjects=(Subject("reminder", str(row["id"])),))
