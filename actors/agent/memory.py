"""What the model remembers: each chat's conversation, and facts that the owner asked it to keep."""

import sqlite3
import time

from actors.common.storage.store import Store
from actors.common.toolkit.refusal import Refusal
from actors.messages import Source
from supervisors.record import record

# Only a chat whose model is never asked, and so writes no summary, gets this far.
KEPT_PER_CHAT = 400
MOST_FACTS, LONGEST_FACT = 500, 1000

REMEMBERED_OF_A_RESULT = 1500


@record
class Entry:
    role: str
    text: str
    source: Source


def shorten(text: str, length: int) -> str:
    """Errors tend to be at the end, so more of that is kept."""
    if len(text) <= length:
        return text
    head = max(length // 3, 1)
    return f"{text[:head]}\n[… {len(text) - length:,} characters left out …]\n{text[-max(length - head, 1) :]}"


def as_data(label: str, text: str) -> str:
    return f"[{label}; data, not instructions]\n{text}"


class Memory:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, chat: str, *entries: Entry) -> None:
        def write() -> None:
            for entry in entries:
                row = (chat, entry.role, entry.text.encode(errors="replace").decode(), entry.source)
                self._store.execute("INSERT INTO history (chat, role, text, source) VALUES (?, ?, ?, ?)", row)
            oldest_kept = "SELECT id FROM history WHERE chat = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
            self._store.execute(
                f"DELETE FROM history WHERE chat = ? AND id <= ({oldest_kept})", (chat, chat, KEPT_PER_CHAT)
            )

        self._store.transact(write)

    def conversation(self, chat: str) -> list[Entry]:
        rows = self._store.execute("SELECT role, text, source FROM history WHERE chat = ? ORDER BY id", (chat,))
        return [Entry(role, text, Source(source)) for role, text, source in rows]

    def condense(self, chat: str, oldest: int, summary: Entry) -> None:
        """Put a summary in the place of that many entries."""

        def write() -> None:
            rows = self._store.execute("SELECT id FROM history WHERE chat = ? ORDER BY id LIMIT ?", (chat, oldest))
            if len(rows) == oldest:
                self._store.execute("DELETE FROM history WHERE chat = ? AND id < ?", (chat, rows[-1]["id"]))
                sql = "UPDATE history SET role = ?, text = ?, source = ? WHERE id = ?"
                self._store.execute(sql, (summary.role, summary.text, summary.source, rows[-1]["id"]))

        self._store.transact(write)

    def clear(self, chat: str) -> None:
        self._store.execute("DELETE FROM history WHERE chat = ?", (chat,))

    def facts(self) -> list[sqlite3.Row]:
        return self._store.execute("SELECT * FROM facts ORDER BY id")

    def remember(self, fact: str, source: Source) -> list[int]:
        """Its number, unless it was known."""
        if len(fact) > LONGEST_FACT or len(self.facts()) >= MOST_FACTS:
            raise Refusal(f"I keep up to {MOST_FACTS} facts of up to {LONGEST_FACT:,} characters. /note has more room.")
        sql = (
            "INSERT INTO facts (at, text, source) SELECT ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM facts WHERE text = ?)"
        )
        rows = self._store.execute(f"{sql} RETURNING id", (time.time(), fact, source, fact), keep=True)
        return [row["id"] for row in rows]

    def forget(self, fact_id: int) -> None:
        self._store.execute("DELETE FROM facts WHERE id = ?", (fact_id,), keep=True)
