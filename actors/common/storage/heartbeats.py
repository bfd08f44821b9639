"""The last sign of life of each job that a check waits for. The CLI and the listener write, and the check reads."""

from collections.abc import Collection
from typing import Literal

from actors.common.storage.store import Store
from supervisors.record import record

NAME = r"\w[\w.-]{0,63}"
LONGEST_NOTE = 10_000

Signal = Literal["success", "failure", "start", "log"]


@record
class Heartbeat:
    """Its times are 0 until there is one."""

    name: str
    at: float
    failed: int
    # What the job said when it last failed, which is text from outside.
    note: str
    # Of a run that has not ended yet.
    started_at: float
    seconds_taken: float
    # Between the last two.
    gap: float
    failures: int


class Heartbeats:
    def __init__(self, store: Store) -> None:
        self._store = store

    def expect(self, name: str) -> None:
        self._store.execute("INSERT OR IGNORE INTO heartbeats (name) VALUES (?)", (name,))

    def forget(self, name: str) -> None:
        self._store.execute("DELETE FROM heartbeats WHERE name = ?", (name,))

    def keep_only(self, names: Collection[str]) -> None:
        for row in self._store.execute("SELECT name FROM heartbeats"):
            if row["name"] not in names:
                self.forget(row["name"])

    def number(self) -> int:
        return int(self._store.execute("SELECT count(*) FROM heartbeats")[0][0])

    def find(self, name: str) -> Heartbeat | None:
        rows = self._store.execute("SELECT * FROM heartbeats WHERE name = ?", (name.lower(),))
        return Heartbeat(**rows[0]) if rows else None

    def record(self, name: str, signal: Signal, note: str, now: float) -> bool:
        """False if no check waits for it."""

        def write() -> bool:
            last = self.find(name)
            if last and signal == "start":
                self._store.execute("UPDATE heartbeats SET started_at = ? WHERE name = ?", (now, last.name))
            elif last and signal != "log":
                taken = now - last.started_at if last.started_at else 0
                gap = now - last.at if last.at else 0
                failed = signal == "failure"
                said = note[-LONGEST_NOTE:] if failed else last.note
                row = (last.name, now, failed, said, taken, gap, last.failures + failed)
                self._store.execute("INSERT OR REPLACE INTO heartbeats VALUES (?, ?, ?, ?, 0, ?, ?, ?)", row)
            return last is not None

        return self._store.transact(write)
