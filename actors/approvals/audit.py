"""The record of what was asked for, by whom, and what came of it."""

import sqlite3
import time

from actors.common.runtime.actor import Shared
from actors.common.runtime.clock import local
from actors.common.text.formatting import code, lines, one_line, say, visible
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import READS_PRIVATE, Body, Call, Reply

KEEP_SECONDS = 90 * 86400
KEEP_ROWS = 20_000


class Audit:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._store = shared.store

    def record(self, call: Call, action: str, decision: str) -> str:
        """Returns the action as it was recorded."""
        action = one_line(self._shared.redact.strictly(action), 1000).encode(errors="replace").decode()
        self._store.execute(
            "INSERT INTO audit (call, at, chat, turn, origin, tool, action, decision) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (call) DO UPDATE SET decision = excluded.decision",
            (call.id, time.time(), call.chat, call.turn.id, call.origin, call.tool, action, decision),
        )
        return action

    def conclude(self, call_id: str, result: str) -> None:
        self._store.execute("UPDATE audit SET result = ? WHERE call = ? AND result IS NULL", (result, call_id))

    def abandon_questions(self) -> list[sqlite3.Row]:
        sql = "UPDATE audit SET decision = 'no answer', result = 'not run' WHERE decision = 'asked' RETURNING *"
        return self._store.execute(sql)

    def abandon_running(self) -> None:
        self._store.execute("UPDATE audit SET result = 'interrupted' WHERE result IS NULL")

    def reopen(self, call_id: str) -> None:
        self._store.execute("UPDATE audit SET result = NULL WHERE call = ?", (call_id,))

    @tool(
        READS_PRIVATE, "What ran, who asked, and the result", command="audit [count]", origins=BY_OWNER, audited=False
    )
    def audit(self, call: Call, *, count: int = 10) -> Reply:
        latest = self._store.execute("SELECT * FROM audit ORDER BY rowid DESC LIMIT ?", (max(1, min(count, 200)),))
        rows: list[Body] = []
        for row in reversed(latest):
            facts = (row["origin"], row["decision"], row["result"] or "open")
            when = f"{local(self._shared, row['at']):%d %b %H:%M}"
            rows.append((code(one_line(visible(row["action"]), 160)), f"\n{when} · {' · '.join(facts)}\n"))
        return Reply(lines(*rows)) if rows else say("Nothing has run yet.")

    def prune(self) -> None:
        sql = "DELETE FROM audit WHERE at < ? OR rowid <= (SELECT max(rowid) FROM audit) - ?"
        self._store.execute(sql, (time.time() - KEEP_SECONDS, KEEP_ROWS))
