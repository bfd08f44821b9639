"""What waits to be delivered, on disk. One row is one API call."""

import json
import sqlite3
from typing import Literal

import msgspec

from actors.common.storage.serialising import to_builtins
from actors.common.storage.store import Store
from actors.messages import Deliver
from supervisors.record import record

# Each chat's lanes run side by side, each in order: answers, files, and tidying up of earlier messages.
Lane = Literal["main", "upload", "side"]


@record
class Row:
    id: int
    lane: Lane
    request: Deliver
    ring: bool
    closes: bool
    receipt_to: str | None
    flying: bool


def _encode(request: Deliver, ring: bool) -> str:
    """`ring` is stored with the request's own fields, and passed over when those are read."""
    return json.dumps({**to_builtins(request), "ring": ring})


def _decode(row: sqlite3.Row) -> Row:
    fields = json.loads(row["request"]) | {"chat": row["chat"], "key": row["key"], "row": row["id"]}
    request = msgspec.convert(fields, Deliver)
    return Row(
        row["id"], row["lane"], request, fields["ring"], bool(row["closes"]), row["receipt_to"], bool(row["flying"])
    )


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self, lane: Lane, request: Deliver, *, ring: bool = False, closes: bool = True, receipt_to: str | None = None
    ) -> None:
        self._store.execute(
            "INSERT INTO outbox (chat, lane, key, request, closes, receipt_to) VALUES (?, ?, ?, ?, ?, ?)",
            (request.chat, lane, request.key, _encode(request, ring), closes, receipt_to),
        )

    def withdraw(self, key: str) -> bool:
        """Drop what is outdated by a newer text for this key. True if any row had it, sent or not."""
        found = bool(self._store.execute("SELECT 1 FROM outbox WHERE key = ?", (key,)))
        if found:
            self._store.execute("DELETE FROM outbox WHERE key = ? AND NOT flying", (key,))
        return found

    def outdated(self, row: Row) -> bool:
        return bool(self._store.execute("SELECT 1 FROM outbox WHERE key = ? AND id > ?", (row.request.key, row.id)))

    def heads(self) -> list[Row]:
        """The first row of each lane of each chat."""
        sql = "SELECT * FROM outbox WHERE id IN (SELECT min(id) FROM outbox GROUP BY chat, lane) ORDER BY id"
        return [_decode(row) for row in self._store.execute(sql)]

    def find(self, row_id: int) -> Row | None:
        return next(map(_decode, self._store.execute("SELECT * FROM outbox WHERE id = ?", (row_id,))), None)

    def set_flying(self, row_id: int, flying: bool) -> None:
        self._store.execute("UPDATE outbox SET flying = ? WHERE id = ?", (flying, row_id))

    def ground_all(self) -> None:
        self._store.execute("UPDATE outbox SET flying = 0 WHERE flying")

    def rewrite(self, row: Row, request: Deliver) -> None:
        self._store.execute("UPDATE outbox SET request = ? WHERE id = ?", (_encode(request, row.ring), row.id))

    def remove(self, row_id: int) -> None:
        self._store.execute("DELETE FROM outbox WHERE id = ?", (row_id,))

    def last_id(self) -> int:
        return int(self._store.execute("SELECT coalesce(max(id), 0) FROM outbox")[0][0])

    def has_events_up_to(self, row_id: int) -> bool:
        sql = "SELECT 1 FROM outbox WHERE id <= ? AND json_extract(request, '$.due') LIMIT 1"
        return bool(self._store.execute(sql, (row_id,)))

    def size(self) -> int:
        return int(self._store.execute("SELECT count(*) FROM outbox")[0][0])

    def files(self) -> set[str]:
        rows = self._store.execute("SELECT * FROM outbox WHERE lane = 'upload'")
        return {row.request.file.path for row in map(_decode, rows) if row.request.file}
