"""The SQLite database that the actors share.

When the disk fails, work goes on in a copy in memory and `fault` says why: that is when the owner needs the shell.
What changed in that copy is later merged into the file, so that nothing which another process wrote there is lost.
"""

import contextlib
import fcntl
import math
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from actors.common.storage.merging import insert, merge, tables_of
from actors.common.storage.schema import MIGRATIONS
from actors.common.toolkit.refusal import Refusal

T = TypeVar("T")

# How long another process may hold the write lock before work moves to memory. An actor counts as stuck after 20 s.
BUSY_SECONDS = 15
# With less free, a write-back would only fail again at the next write.
ROOM_TO_RETURN = 256 << 10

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


class _Vanished(OSError):
    """The open file is no longer the one at its path."""


def _connect(target: Path | str, patience: float = BUSY_SECONDS) -> sqlite3.Connection:
    db = sqlite3.connect(target, timeout=patience, isolation_level=None, check_same_thread=False)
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


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _free_bytes(folder: Path) -> float:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return math.inf
    return (disk.f_bfree if os.geteuid() == 0 else disk.f_bavail) * disk.f_frsize


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault: str | None = None
        # Called with news for the owner, on whichever thread met it. News from before it is set waits in `early_news`.
        self.early_news: list[str] = []
        self.announce: Callable[[str], None] = self.early_news.append
        self._lock = threading.RLock()
        self._files = (str(path), f"{path}-wal")
        self._inodes: list[int | None] = []
        # While work goes on in memory: the file's contents when it was left, or None if the file is to be made anew.
        self._base: sqlite3.Connection | None = None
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

    def forget(self, prefix: str) -> None:
        """Every value whose name begins so."""
        self.execute("DELETE FROM state WHERE substr(name, 1, ?) = ?", (len(prefix), prefix))

    def recover(self) -> None:
        """Notice a file that has gone, and move back to the disk if it takes writes again."""
        with self._lock:
            if self.fault and self._write_back():
                self.announce("✅ The database is on disk again.")
            elif not self.fault and self._has_vanished():
                self._survive(_Vanished())

    def close(self) -> None:
        with self._lock:
            self.recover()
            self._db.close()

    def _has_vanished(self) -> bool:
        return list(map(_inode, self._files)) != self._inodes

    def _attempt(self, work: Callable[[], T], keep: bool, reading: bool) -> T:
        if not (reading or self.fault) and self._has_vanished():
            raise _Vanished
        if keep and self.fault:
            self.recover()
            if self.fault:
                raise Refusal(f"I could not save that: {self.fault}.")
        if reading:
            return work()
        # Commands share the file. A transaction that began by reading could not wait its turn to write.
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            result = work()
        if keep:
            self.sync()
        return result

    def _open(self, fill: Callable[[sqlite3.Connection], None] | None = None) -> None:
        if not self.path.exists():
            self.path.touch(0o600)
        # A write-back is tried again soon, so it need not hold everyone up.
        db = _connect(self.path, 0.1 if fill else BUSY_SECONDS)
        try:
            # Several commands may start at once, and only one may set the file up.
            with open(os.open(self.path.with_suffix(".lock"), os.O_RDONLY | os.O_CREAT, 0o600)) as turn:
                fcntl.flock(turn, fcntl.LOCK_EX)
                db.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512;"
                    "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 4194304"
                )
                if fill:
                    fill(db)
                _migrated(db)
                db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        except BaseException:
            db.close()
            raise
        self._db.close()
        self._db = db
        self._base = self.fault = None
        self._inodes = list(map(_inode, self._files))

    def _write_back(self) -> bool:
        def fill(disk: sqlite3.Connection) -> None:
            if not tables_of(disk):
                self._db.backup(disk)
                return
            _migrated(disk).execute("BEGIN IMMEDIATE")
            with disk:
                merge(self._base or _migrated(_connect(":memory:")), self._db, disk)

        if _free_bytes(self.path.parent) < ROOM_TO_RETURN:
            return False
        try:
            self._open(fill)
        except (sqlite3.Error, OSError):
            return False
        return True

    def _survive(self, error: Exception) -> None:
        if self.fault or _cause(error) not in _DAMAGED | _UNWRITABLE:
            raise error
        left, self._db = self._db, _connect(":memory:")
        if isinstance(error, _Vanished):
            self._replace_lost_file(left)
            return
        left.close()
        if _cause(error) in _DAMAGED:
            self._start_afresh()
            return
        self._copy_from_disk()
        self._base = _connect(":memory:")
        _migrated(self._db).backup(self._base)
        if _cause(error) == sqlite3.SQLITE_BUSY:
            self._report_fault("another program keeps the database locked")
        elif _cause(error) == sqlite3.SQLITE_FULL or _free_bytes(self.path.parent) == 0:
            self._report_fault("the disk is full")
        else:
            self._report_fault(f"the database cannot be written ({error})")

    def _report_fault(self, fault: str) -> None:
        self.fault = fault
        self.announce(
            f"⚠️ In {self.path.parent}, {fault}. Commands and /status still work, but until that is mended "
            "I save nothing, and a crash would lose replies."
        )

    def _replace_lost_file(self, lost: sqlite3.Connection) -> None:
        """The open connection still reads the whole of a file that was deleted."""
        with contextlib.closing(lost):
            lost.backup(self._db)
        if _inode(self._files[0]) == self._inodes[0]:
            # Only its log was deleted, so this is the very file that was just read.
            self.path.unlink()
        for suffix, inode in (("-wal", self._inodes[1]), ("-shm", None)):
            # Its log would be applied to whatever file has its name.
            if inode in (None, _inode(f"{self.path}{suffix}")):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        aside = self._set_aside("found")
        kept = f" Another file had taken its place, and is now {aside}." if aside.exists() else ""
        if self._write_back():
            self.announce(f"⚠️ {self.path} was deleted while I ran. I wrote it back, with nothing lost.{kept}")
        else:
            self._report_fault("the database was deleted, and I cannot write it back")

    def _set_aside(self, why: str) -> Path:
        aside = self.path.with_name(f"{self.path.name}.{why}-{time.strftime('%Y%m%d-%H%M%S')}")
        for suffix in ("", "-wal", "-shm"):
            with contextlib.suppress(OSError):
                os.rename(f"{self.path}{suffix}", f"{aside}{suffix}")
        return aside

    def _copy_from_disk(self) -> None:
        # Exclusive mode needs no shared-memory file, for which a full disk has no room.
        for mode in ("NORMAL", "EXCLUSIVE"):
            with contextlib.suppress(sqlite3.Error), contextlib.closing(_connect(self.path, 1)) as disk:
                disk.execute(f"PRAGMA locking_mode = {mode}")
                disk.execute("SELECT count(*) FROM sqlite_schema").fetchone()
                disk.backup(self._db)
                return

    def _start_afresh(self) -> None:
        _migrated(self._db)
        self._salvage()
        # What was handled is no longer known for certain, so older messages must not act unasked.
        self._db.execute("INSERT OR REPLACE INTO state VALUES ('rebuilt_at', ?)", (str(time.time()),))
        aside = self._set_aside("damaged")
        if not self._write_back():
            self.fault = "the database is damaged, and a new one cannot be written"
        self.announce(f"⚠️ The database was damaged. I started a new one with what I could read; the old is {aside}.")

    def _salvage(self) -> None:
        with contextlib.closing(_connect(self.path)) as damaged:
            for table in tables_of(self._db):
                with contextlib.suppress(sqlite3.Error):
                    for row in damaged.execute(f"SELECT * FROM {table}"):
                        insert(self._db, table, dict(row))


def is_from_newer_friday(data_dir: Path) -> bool:
    """Unlike opening the store, this upgrades nothing."""
    address = f"{(data_dir / 'friday.db').as_uri()}?mode=rw"
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(address, uri=True)) as db:
        return bool(db.execute("PRAGMA user_version").fetchone()[0] > len(MIGRATIONS))
    return False


def open_store(data_dir: Path) -> Store:
    data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    return Store(data_dir / "friday.db")
