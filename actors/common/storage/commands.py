"""The commands that shells have run: the history, and what is needed to take up a running one after a restart.

A shell records a command before it starts. The notifier moves its bookmark in the transaction that queues its output.
"""

from actors.common.storage.serialising import from_json, to_json
from actors.common.storage.store import Store
from actors.messages import Bookmark, Origin, Turn
from supervisors.record import record

KEEP_ROWS = 2000


@record
class StoredCommand:
    id: str
    chat: str
    shell: str
    host: str
    folder: str
    # With credentials masked, in which case it is not exact.
    text: str
    is_exact: bool
    origin: Origin
    turn: Turn
    reply_to: str
    # Of the process that started it. Whoever asked for it is still waiting only in that one.
    run_id: str
    started_at: float
    # Where in its shell's log it begins.
    first_number: int
    is_typed: bool
    in_background: bool
    watched: bool


class Commands:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, command: StoredCommand, *, has_started: bool) -> None:
        row = (command.id, command.chat, command.shell, to_json(command), command.is_typed, 0 if has_started else None)
        self._store.execute("INSERT OR REPLACE INTO commands VALUES (?, ?, ?, ?, ?, ?, 0)", row)

    def update(self, command: StoredCommand) -> None:
        self._store.execute("UPDATE commands SET command = ? WHERE id = ?", (to_json(command), command.id))

    def move(self, bookmark: Bookmark) -> None:
        sql = "UPDATE commands SET bookmark = ? WHERE id = ? AND bookmark IS NOT NULL"
        self._store.execute(sql, (bookmark.number, bookmark.command))

    def unfinished(self, shell: str) -> list[tuple[StoredCommand, int]]:
        """With their bookmarks, oldest first."""
        sql = "SELECT * FROM commands WHERE shell = ? AND bookmark IS NOT NULL ORDER BY rowid"
        return [
            (from_json(row["command"], StoredCommand), row["bookmark"]) for row in self._store.execute(sql, (shell,))
        ]

    def running(self) -> list[StoredCommand]:
        return self._where("bookmark IS NOT NULL")

    def close_all(self, shell: str) -> None:
        self._store.execute("UPDATE commands SET bookmark = NULL WHERE shell = ? AND bookmark IS NOT NULL", (shell,))

    def find(self, chat: str, command_id: str) -> StoredCommand | None:
        return next(iter(self._where("chat = ? AND id = ?", chat, command_id)), None)

    def latest(self, chat: str, amount: int) -> list[StoredCommand]:
        """Of those that the owner typed, newest first."""
        return self._where("chat = ? AND is_typed ORDER BY rowid DESC LIMIT ?", chat, amount)

    def take_repeat(self, command_id: str) -> bool:
        """True the first time."""
        sql = "UPDATE commands SET was_repeated = 1 WHERE id = ? AND NOT was_repeated RETURNING id"
        return bool(self._store.execute(sql, (command_id,)))

    def prune(self) -> None:
        sql = "DELETE FROM commands WHERE bookmark IS NULL AND rowid <= (SELECT max(rowid) FROM commands) - ?"
        self._store.execute(sql, (KEEP_ROWS,))

    def _where(self, clause: str, *parameters: object) -> list[StoredCommand]:
        rows = self._store.execute(f"SELECT command FROM commands WHERE {clause}", parameters)
        return [from_json(row["command"], StoredCommand) for row in rows]
