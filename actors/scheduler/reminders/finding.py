"""Which reminders the owner's words mean, and showing them."""

import re
import sqlite3
from datetime import datetime, tzinfo

from actors.common.runtime import clock
from actors.common.runtime.site import Site
from actors.common.storage.sources import source_of
from actors.common.text.formatting import bold, clip, italic, lines, one_line
from actors.common.text.quantities import duration
from actors.common.text.spelling import near_matches
from actors.messages import Body, Button, Reply, Subject
from actors.scheduler.times import repeats

SHOWN = 20
_IDLE = ("a", "the", "my", "to", "for", "about", "at", "on", "of", "one", "s", "reminder", "reminders", "this", "next")


def _time_words(row: sqlite3.Row, zone: tzinfo) -> set[str]:
    """As in "tomorrow's 7am alarm"."""
    due = datetime.fromtimestamp(row["due"], zone)
    hour, half = due.hour % 12 or 12, "am" if due.hour < 12 else "pm"
    clocks = {f"{due:%H:%M}", f"{hour}:{due:%M}", *([] if due.minute else [str(hour)])}
    days_ahead = (due.date() - datetime.fromtimestamp(clock.now(), zone).date()).days
    days = {0: ("today", "tonight"), 1: ("tomorrow",)}.get(days_ahead, ())
    part = "morning" if due.hour < 12 else "afternoon" if due.hour < 18 else "evening"
    return {*clocks, *(each + half for each in clocks), half, part, *days, f"{due:%A}".lower()}


def pending(site: Site, words: str = "") -> list[sqlite3.Row]:
    """A word fits the start of one in the text, or the kind, or the time. If none has them all, a typo is forgiven."""
    rows = site.store.execute("SELECT * FROM reminders WHERE due IS NOT NULL ORDER BY due")
    wanted = [word for word in re.findall(r"[\w:]+", words.casefold()) if word not in _IDLE]
    if not wanted:
        return rows
    zone, patterns = clock.owners_zone(site.shared), [re.compile(rf"\b{re.escape(word)}") for word in wanted]
    may_be_time = bool(re.search(r"\d|day|night|morrow|morning|noon|evening", words.lower()))

    def missed(row: sqlite3.Row) -> list[str]:
        text = f"{row['kind']}s {row['text']}".casefold()
        absent = [word for word, pattern in zip(wanted, patterns, strict=True) if not pattern.search(text)]
        return [word for word in absent if word not in _time_words(row, zone)] if may_be_time else absent

    def is_near(row: sqlite3.Row) -> bool:
        known = row["text"].casefold().split()
        return all(word.isalpha() and len(word) > 4 and near_matches(word, known, 0.85) for word in missed(row))

    return [row for row in rows if not missed(row)] or list(filter(is_near, rows[:200]))


def subject_of(row: sqlite3.Row) -> Subject:
    return Subject("reminder", str(row["id"]), one_line(row["text"], 40))


def listed(site: Site, rows: list[sqlite3.Row], *heading: str) -> Reply:
    zone = clock.owners_zone(site.shared)

    def entry(row: sqlite3.Row) -> Body:
        note = repeats.in_words(row["rule"]) if row["rule"] else f"in {duration(max(row['due'] - clock.now(), 0))}"
        when = italic(f"{clock.spelled(row['due'], zone)} · {note}")
        return (bold(f"{row['id']}."), f" {one_line(row['text'], 200)}\n", when)

    shown = rows[:SHOWN]
    more = f"… and {len(rows) - SHOWN:,} later; /reminders <words> searches." if rows[SHOWN:] else None
    buttons = tuple(
        (Button(f"Cancel {row['id']}: {clip(row['text'], 24)}", "list_reminders", f"cancel {row['id']}"),)
        for row in rows[:8]
    )
    body = lines(*heading, *map(entry, shown), more)
    return Reply(body, buttons=buttons, source=source_of(shown), subjects=tuple(map(subject_of, shown)))
