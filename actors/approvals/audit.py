"""The record of what was asked for, by whom, and what came of it."""

import sqlite3
import time

from actors.common.storage.store import Store
from actors.messages import Call

KEEP_SECONDS = 90 * 86400
KEEP_ROWS = 20_000


class Audit:
    def __init__(self, store: Store) -> None:
        self._store = store

    def record(self, call: Call, action: str, decision: str) -> None:
        self._store.execute(
            "INSERT INTO audit (call, at, chat, turn, origin, tool, action, decision) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (call) DO UPDATE SET decision = excluded.decision",
            (call.id, time.time(), call.chat, call.turn.id, call.origin, call.tool, action, decision),
        )

    def conclude(self, call_id: str, result: str) -> None:
        self._store.execute("UPDATE audit SET result = ? WHERE call = ? AND result IS NULL", (result, call_id))

    def running(self, chat: str) -> list[sqlite3.Row]:
        return self._store.execute(
            "SELECT * FROM audit WHERE chat = ? AND result IS NULL AND decision != 'asked'", (chat,)
        )

    def abandon_questions(self) -> list[sqlite3.Row]:
        sql = "UPDATE audit SET decision = 'no answer', result = 'not run' WHERE decision = 'asked' RETURNING *"
        return self._store.execute(sql)

    def abandon_running(self) -> None:
        self._store.execute("UPDATE audit SET result = 'interrupted' WHERE result IS NULL")

    def latest(self, number: int) -> list[sqlite3.Row]:
        return self._store.execute("SELECT * FROM audit ORDER BY rowid DESC LIMIT ?", (number,))[::-1]

    def prune(self) -> None:
        sql = "DELETE FROM audit WHERE at < ? OR rowid <= (SELECT max(rowid) FROM audit) - ?"
        self._store.execute(sql, (time.time() - KEEP_SECONDS, KEEP_ROWS))
