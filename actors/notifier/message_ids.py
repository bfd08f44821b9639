"""Which chat message stands for which key, for as long as it may still be edited or replied to."""

import sqlite3
import time

from actors.common.storage.store import Store

KEEP_SECONDS = 30 * 86400


class MessageIds:
    def __init__(self, store: Store) -> None:
        self._store = store

    def remember(self, key: str, chat: str, message: int, *, placeholder: bool) -> None:
        row = (key, chat, message, placeholder, time.time())
        self._store.execute("INSERT OR REPLACE INTO posted VALUES (?, ?, ?, ?, ?)", row)

    def find(self, key: str) -> sqlite3.Row | None:
        return next(iter(self._store.execute("SELECT * FROM posted WHERE key = ?", (key,))), None)

    def forget(self, key: str) -> None:
        self._store.execute("DELETE FROM posted WHERE key = ?", (key,))

    def prune(self) -> None:
        self._store.execute("DELETE FROM posted WHERE at < ?", (time.time() - KEEP_SECONDS,))
