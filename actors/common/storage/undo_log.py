"""The latest changes that tools made, each with what it takes to reverse it."""

import sqlite3
import time
from collections.abc import Iterable
from dataclasses import field
from typing import Any

from actors.common.storage.serialising import from_json, to_json
from actors.common.storage.store import Store
from actors.messages import Step
from supervisors.record import record

KEPT_PER_CHAT, KEPT_SECONDS = 20, 86400
Row = dict[str, Any]


@record
class RowChange:
    table: str
    key: str
    # None where there was, or is, no such row.
    before: Row | None = field(repr=False)
    after: Row | None = field(repr=False)


@record
class FileChange:
    """`path` is what the tool left, or for a deletion its place in the trash."""

    host: str
    path: str
    # How that stood afterwards.
    stamp: str
    # Where it came from, if it was moved or deleted.
    came_from: str = ""
    # The place in the trash of what it replaced.
    replaced: str = ""


@record
class Change:
    # In the past tense: "saved note 3".
    label: str = field(repr=False)
    rows: tuple[RowChange, ...] = ()
    files: tuple[FileChange, ...] = ()
    # A call that puts things back.
    reverse: Step | None = None


class UndoLog:
    def __init__(self, store: Store, chat: str) -> None:
        self._store = store
        self._chat = chat

    def add(self, change: Change) -> None:
        def write() -> None:
            now, newest = time.time(), "SELECT id FROM undoables WHERE chat = ?1 ORDER BY id DESC LIMIT ?2"
            self._store.execute("INSERT INTO undoables VALUES (NULL, ?, ?, ?)", (self._chat, now, to_json(change)))
            self._store.execute(
                f"DELETE FROM undoables WHERE (chat = ?1 AND id NOT IN ({newest})) OR at < ?3",
                (self._chat, KEPT_PER_CHAT, now - KEPT_SECONDS),
            )

        self._store.transact(write)

    def add_rows(
        self, label: str, table: str, before: Iterable[sqlite3.Row] = (), added: Iterable[object] = (), key: str = "id"
    ) -> None:
        """In the transaction that has changed or deleted the rows `before`, and made those with the keys `added`."""
        old: dict[object, Row | None] = {**dict.fromkeys(added), **{row[key]: dict(row) for row in before}}
        changes = (RowChange(table, key, row, self._row(table, key, name)) for name, row in old.items())
        if rows := tuple(change for change in changes if change.before != change.after):
            self.add(Change(label, rows))

    def set_value(self, label: str, name: str, value: str) -> None:
        """As the store's `set`."""

        def write() -> None:
            before = self._row("state", "name", name)
            self._store.set(name, value)
            self.add(Change(label, (RowChange("state", "name", before, self._row("state", "name", name)),)))

        self._store.transact(write, keep=True)

    def latest(self) -> tuple[int, float, Change] | None:
        """Its number and time too."""
        sql = "SELECT * FROM undoables WHERE chat = ? AND at > ? ORDER BY id DESC LIMIT 1"
        rows = self._store.execute(sql, (self._chat, time.time() - KEPT_SECONDS))
        return (rows[0]["id"], rows[0]["at"], from_json(rows[0]["change"], Change)) if rows else None

    def remove(self, number: int) -> None:
        self._store.execute("DELETE FROM undoables WHERE id = ?", (number,))

    def _row(self, table: str, key: str, name: object) -> Row | None:
        return next(map(dict, self._store.execute(f"SELECT * FROM {table} WHERE {key} = ?", (name,))), None)

    def restore(self, change: RowChange) -> None:
        """Only the columns that it changed go back."""
        table, key, before, after = change.table, change.key, change.before, change.after
        if before is None and after:
            self._store.execute(f"DELETE FROM {table} WHERE {key} = ?", (after[key],))
        elif before and after is None:
            marks = ", ".join("?" * len(before))
            self._store.execute(
                f"INSERT OR IGNORE INTO {table} ({', '.join(before)}) VALUES ({marks})", [*before.values()]
            )
        elif before and after:
            for column in (column for column in before if before[column] != after[column]):
                self._store.execute(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", (before[column], before[key]))
