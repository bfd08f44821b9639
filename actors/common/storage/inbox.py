"""The record of what the owner sent, so that nothing runs twice and nothing vanishes unreported.

The channel records a turn before acknowledging it, the gate marks it started before it acts, and the notifier marks
it done in the transaction that queues its answer.
"""

import sqlite3
import time
from typing import Literal

from actors.common.storage.store import Store
from actors.messages import Turn

# Telegram redelivers for one day; the rest is margin for a wrong clock.
KEEP_SECONDS = 7 * 86400


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def record(self, chat: str, turn: Turn) -> bool:
        """False if the turn was seen before."""
        sql = "INSERT OR IGNORE INTO inbox (turn, chat, message, sent_at) VALUES (?, ?, ?, ?) RETURNING turn"
        return bool(self._store.execute(sql, (turn.id, chat, turn.message, turn.sent_at)))

    def mark_secret(self, turn: Turn) -> None:
        self._store.execute("UPDATE inbox SET secret = 1 WHERE turn = ?", (turn.id,))

    def start(self, turn: Turn, text: str | None) -> None:
        sql = "UPDATE inbox SET state = 'started', text = coalesce(text, ?) WHERE turn = ? AND state != 'done'"
        self._store.execute(sql, (text, turn.id))

    def park(self, turn: Turn, state: Literal["queued", "asked"]) -> None:
        """It has not acted yet, and will be started again before it does."""
        self._store.execute("UPDATE inbox SET state = ? WHERE turn = ? AND state != 'done'", (state, turn.id))

    def finish(self, turn_id: str) -> None:
        self._store.execute("UPDATE inbox SET state = 'done', text = NULL WHERE turn = ?", (turn_id,))

    def unfinished(self) -> list[sqlite3.Row]:
        return self._store.execute("SELECT * FROM inbox WHERE state != 'done' ORDER BY sent_at, message")

    def prune(self) -> None:
        self._store.execute("DELETE FROM inbox WHERE state = 'done' AND sent_at < ?", (time.time() - KEEP_SECONDS,))
