"""The SQLite database that the actors share.

When the disk fails, work goes on in a copy in memory and `fault` says why: that is when the owner needs the shell.
"""

import contextlib
import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from actors.common.schema import MIGRATIONS
from actors.common.tool import Refusal

T = TypeVar("T")

_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_UNWRITABLE = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY,
}


class NewerDatabase(Exception):
    pass


def _connect(target: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(target, timeout=5, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    return db


def _migrated(db: sqlite3.Connection) -> sqlite3.Connection:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise NewerDatabase("The database was written by a newer FRIDAY. Upgrade, or move it away.")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
    return db


def _cause(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_IOERR if isinstance(error, OSError) else 0) & 0xFF


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault: str | None = None
        # Called with news for the owner, on whichever thread met it. News from before it is set waits in `early_news`.
        self.early_news: list[str] = []
        self.announce: Callable[[str], None] = self.early_news.append
        self._lock = threading.RLock()
        self._copy_is_whole = True
        self._db = _connect(":memory:")
        try:
            self._open()
        except (sqlite3.Error, OSError) as error:
            self._survive(error)

    def transact(self, work: Callable[[], T], *, keep: bool = False, reading: bool = False) -> T:
        """Run `work`, which only calls `execute`, atomically. With `keep`, refuse unless it reaches the disk."""
        with self._lock:
            if self._db.in_transaction:
                return work()
            try:
                return self._attempt(work, keep, reading)
            except (sqlite3.Error, OSError) as error:
                self._survive(error)
                return self._attempt(work, keep, reading)

    def execute(self, sql: str, parameters: Sequence[Any] = (), *, keep: bool = False) -> list[sqlite3.Row]:
        return self.transact(
            lambda: self._db.execute(sql, parameters).fetchall(), keep=keep, reading=sql.startswith("SELECT")
        )

    def sync(self) -> None:
        """Make every commit so far survive a power cut. Without this they survive only the death of the process."""
        if self.fault:
            return
        # Syncing the log here, not in SQLite, leaves other threads free to commit meanwhile.
        try:
            with contextlib.suppress(FileNotFoundError), open(f"{self.path}-wal", "rb", buffering=0) as log:
                os.fsync(log.fileno())
        except OSError as error:
            with self._lock:
                self._survive(error)

    def get(self, name: str) -> str | None:
        rows = self.execute("SELECT value FROM state WHERE name = ?", (name,))
        return str(rows[0]["value"]) if rows else None

    def set(self, name: str, value: str | None, *, keep: bool = False) -> None:
        if value is None:
            self.execute("DELETE FROM state WHERE name = ?", (name,), keep=keep)
        else:
            self.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (name, value), keep=keep)

    def recover(self) -> None:
        """Move back to the disk if it takes writes again."""
        with self._lock:
            if self.fault and self._copy_is_whole and self._write_back():
                self.announce("✅ The database is on disk again.")

    def close(self) -> None:
        with self._lock:
            self.recover()
            self._db.close()

    def _attempt(self, work: Callable[[], T], keep: bool, reading: bool) -> T:
        if keep:
            self.recover()
            if self.fault:
                raise Refusal(f"I could not save that: {self.fault}.")
        # Commands share the file with the service. A transaction that began by reading could not wait its turn to write.
        self._db.execute("BEGIN" if reading else "BEGIN IMMEDIATE")
        with self._db:
            result = work()
        if keep:
            self.sync()
        return result

    def _open(self, contents: sqlite3.Connection | None = None) -> None:
        self.path.touch(0o600)
        db = _connect(self.path)
        try:
            # Several commands may start at once, and only one may set the file up.
            with open(os.open(self.path.with_suffix(".lock"), os.O_RDONLY | os.O_CREAT, 0o600)) as turn:
                fcntl.flock(turn, fcntl.LOCK_EX)
                db.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512;"
                    "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 4194304"
                )
                if contents:
                    contents.backup(db)
                _migrated(db)
        except BaseException:
            db.close()
            raise
        self._db.close()
        self._db, self.fault = db, None

    def _write_back(self) -> bool:
        try:
            self._open(self._db)
        except (sqlite3.Error, OSError):
            return False
        return True

    def _survive(self, error: Exception) -> None:
        if self.fault or _cause(error) not in _DAMAGED | _UNWRITABLE:
            raise error
        self._db.close()
        self._db = _connect(":memory:")
        if _cause(error) in _DAMAGED:
            self._start_afresh()
            return
        self._copy_is_whole = self._copy_from_disk()
        _migrated(self._db)
        full = _cause(error) == sqlite3.SQLITE_FULL or os.statvfs(self.path.parent).f_bavail == 0
        self.fault = "the disk is full" if full else f"the database cannot be written ({error})"
        self.announce(
            f"⚠️ In {self.path.parent}, {self.fault}. Commands and /status still work, but until that is mended "
            "I save nothing, and a crash would lose replies."
        )

    def _copy_from_disk(self) -> bool:
        # Exclusive mode needs no shared-memory file, for which a full disk has no room.
        for mode in ("NORMAL", "EXCLUSIVE"):
            with contextlib.suppress(sqlite3.Error), contextlib.closing(_connect(self.path)) as disk:
                disk.execute(f"PRAGMA locking_mode = {mode}")
                disk.execute("SELECT count(*) FROM sqlite_schema").fetchone()
                disk.backup(self._db)
                return True
        return False

    def _start_afresh(self) -> None:
        _migrated(self._db)
        self._salvage()
        # What was handled is no longer known for certain, so older messages must not act unasked.
        self._db.execute("INSERT OR REPLACE INTO state VALUES ('rebuilt_at', ?)", (str(time.time()),))
        aside = self.path.with_name(f"{self.path.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}")
        for suffix in ("", "-wal", "-shm"):
            with contextlib.suppress(OSError):
                os.rename(f"{self.path}{suffix}", f"{aside}{suffix}")
        if not self._write_back():
            self.fault = "the database is damaged, and a new one cannot be written"
        self.announce(f"⚠️ The database was damaged. I started a new one with what I could read; the old is {aside}.")

    def _salvage(self) -> None:
        tables = self._db.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        with contextlib.closing(_connect(self.path)) as damaged:
            for (table,) in tables.fetchall():
                with contextlib.suppress(sqlite3.Error):
                    for row in damaged.execute(f"SELECT * FROM {table}"):
                        self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", tuple(row))


def open_store(data_dir: Path) -> Store:
    data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    return Store(data_dir / "friday.db")
