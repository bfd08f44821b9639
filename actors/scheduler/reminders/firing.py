"""Reminders as the clock reaches them."""

from dataclasses import replace
from datetime import tzinfo
from typing import cast

from actors.common.runtime import clock
from actors.common.runtime.events import Event, Events
from actors.common.storage.store import Store
from actors.common.text.formatting import bold, italic
from actors.messages import Button, Subject
from actors.scheduler.times import repeats

FIRED_AT_ONCE = 200
KEEP_FIRED_SECONDS = 30 * 86400
SNOOZES = {"10 min": 10, "1 h": 60, "1 day": 1440}


def fire(store: Store, now: float, zone: tzinfo) -> None:
    """Call it in a transaction."""
    for row in store.execute("SELECT * FROM reminders WHERE due <= ? ORDER BY due LIMIT ?", (now, FIRED_AT_ONCE)):
        following = repeats.next_after(row["rule"], row["due"], now, zone) if row["rule"] else None
        store.execute("UPDATE reminders SET due = ?, fired_at = ? WHERE id = ?", (following, now, row["id"]))
        snoozes = (Button(f"💤 {label}", "snooze", f"{row['id']}:{minutes}") for label, minutes in SNOOZES.items())
        buttons = ((Button("✅ Done", "snooze", f"{row['id']}:0"),), tuple(snoozes))
        repeat = f" · {repeats.in_words(row['rule'])}" if row["rule"] else ""
        body = ("⏰ ", bold(row["text"]), "\n", italic(clock.spelled(row["due"], zone) + repeat))
        loud = row["kind"] != "reminder"
        event = Event("reminder_fired", row["chat"], body, row["due"], f"reminder.{row['id']}", buttons, loud=loud)
        Events(store).publish(replace(event, subjects=(Subject("rung", str(row["id"])),)))


def prune(store: Store, now: float) -> None:
    store.execute("DELETE FROM reminders WHERE due IS NULL AND fired_at < ?", (now - KEEP_FIRED_SECONDS,))


def exist(store: Store) -> bool:
    return bool(store.execute("SELECT 1 FROM reminders LIMIT 1"))


def next_due(store: Store) -> float | None:
    return cast(float | None, store.execute("SELECT min(due) FROM reminders")[0][0])


def realign(store: Store, now: float, zone: tzinfo) -> None:
    for row in store.execute("SELECT * FROM reminders WHERE rule != '' AND due > ?", (now,)):
        due = repeats.next_after(row["rule"], row["due"], now, zone)
        store.execute("UPDATE reminders SET due = ? WHERE id = ?", (due or row["due"], row["id"]))
