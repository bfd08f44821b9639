"""Watching logs, files and folders."""

import contextlib
import re
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from actors.common.machine.machine import Machine
from actors.common.machine.portable import reading, searching
from actors.common.runtime.lean_imports import hollow, import_without
from actors.common.text.formatting import one_line
from actors.common.text.quantities import count
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.triggers.condition import Condition
from actors.scheduler.triggers.damping import Cooldown
from actors.scheduler.triggers.watchers import News, Readings, State, Watcher

LINES_SHOWN = 10
MOST_READ_AT_ONCE = 4 << 20
MOST_NAMES = 10_000


class LogWatcher(Watcher):
    def __init__(self, condition: Condition, state: State) -> None:
        super().__init__(condition, state)
        self._lines: list[str] = []
        self._matches = 0
        self._search: Callable[[str], object] = lambda line: condition.detail.casefold() in line.casefold()
        if condition.regex and re.fullmatch(r"[\w |]+", condition.detail):
            # Plain alternatives cannot run away.
            self._search = re.compile(condition.detail).search
        elif condition.regex:
            import regex

            try:
                pattern = regex.compile(condition.detail)
            except regex.error as error:
                raise Refusal(f"That is no regular expression ({error}). Say “contains” for plain text.") from None
            # The standard library's matcher cannot be stopped, and would hold up every thread.
            self._search = lambda line: pattern.search(line, timeout=0.5, concurrent=True)

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        if status := readings.machine.do(reading.status_of, self.condition.subject):
            self._read(readings.machine, status)
        else:
            self.state |= {"inode": 0, "offset": 0}
        if not (self._matches and may_tell and Cooldown(self.state).allows(now)):
            return None
        news = News(f"{count(self._matches, 'matching line')} in {self.condition.subject}:", "\n".join(self._lines))
        self._lines, self._matches = [], 0
        return news

    def _read(self, machine: Machine, status: reading.Status) -> None:
        path, state = self.condition.subject, self.state
        if "offset" not in state:
            state |= {"inode": status.inode, "offset": status.size}
        if status.inode != state["inode"]:
            # Its last lines went with it when it was rotated.
            with contextlib.suppress(OSError):
                rotated = machine.do(reading.status_of, f"{path}.1")
                if rotated and rotated.inode == state["inode"]:
                    self._scan(machine, f"{path}.1")
        if status.inode != state["inode"] or status.size < state["offset"]:
            state |= {"inode": status.inode, "offset": 0}
        if status.size > state["offset"]:
            self._scan(machine, path)

    def _scan(self, machine: Machine, path: str) -> None:
        with machine.open(path) as file:
            file.seek(self.state["offset"])
            content = file.read(MOST_READ_AT_ONCE)
        # Half a line waits for its end.
        if b"\n" in content or len(content) < MOST_READ_AT_ONCE:
            content = content[: content.rfind(b"\n") + 1]
        self.state["offset"] += len(content)
        for line in filter(self._search, content.decode(errors="replace").splitlines()):
            self._matches += 1
            self._lines = [*self._lines, one_line(line, 300)][-LINES_SHOWN:]


class ChangeWatcher(Watcher):
    """A file is told by its size and date, and a folder by the kernel's notices."""

    LONGEST_SETTLING = 10
    POLL_EVERY = 4

    def __init__(self, condition: Condition, state: State) -> None:
        super().__init__(condition, state)
        self._names: set[str] = set()
        self._since: float | None = None
        self._notices: Generator[set[tuple[Any, str]], None, None] | None = None
        self._inode: int | None = None

    def close(self) -> None:
        if self._notices:
            self._notices.close()
        self._notices = None

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        path, machine = Path(self.condition.subject), readings.machine
        status = machine.do(reading.status_of, str(path))
        inode = status.inode if status and status.is_folder else None
        mark = [] if status is None else [inode] if inode else [status.inode, status.size, status.changed_ns]
        fresh = self._polled(machine, inode) if machine.name else self._seen_here(machine, inode)
        fresh |= {str(path)} if self.state.setdefault("mark", mark) != mark else set()
        self.state["mark"] = mark
        if fresh and len(self._names) < MOST_NAMES:
            self._names |= fresh
            self._since = self._since or now
        # A file that is still being written is not ready for a command.
        settled = self._since and (not fresh or now - self._since > self.LONGEST_SETTLING)
        if not (settled and may_tell and Cooldown(self.state).allows(now)):
            return None
        names, self._names, self._since = sorted(self._names), set(), None
        if inode and not machine.name:
            self.state["changed_ns"] = time.time_ns()
        if names == [str(path)]:
            return News(f"{path} {'has changed' if mark else 'is gone'}.", str(path))
        return News(f"{count(len(names), 'change')} in {path}:", "\n".join(names))

    def _polled(self, machine: Machine, inode: int | None) -> set[str]:
        """Another host's kernel cannot send its notices here."""
        self.every = self.POLL_EVERY if inode else Watcher.every
        if inode is None:
            return set()
        since = self.state.get("changed_ns")
        names, self.state["changed_ns"] = machine.do(searching.changed_since, self.condition.subject, since or 0)
        return set(names) if since else set()

    def _seen_here(self, machine: Machine, inode: int | None) -> set[str]:
        """When the kernel's watch is placed, the folder is looked through for what has changed without it."""
        was_watching = self._notices is not None and inode == self._inode
        noticed = self._noticed(inode)
        if was_watching or inode is None:
            return noticed
        if "changed_ns" not in self.state:
            self.state["changed_ns"] = time.time_ns()
            return noticed
        import watchfiles

        names, _ = machine.do(searching.changed_since, self.condition.subject, self.state["changed_ns"])
        is_wanted = watchfiles.DefaultFilter()
        return noticed | {name for name in names if is_wanted(watchfiles.Change.modified, name)}

    def _noticed(self, inode: int | None) -> set[str]:
        """What has changed in the folder since the last look. A folder that was replaced is watched anew."""
        if inode != self._inode:
            self.close()
            self._inode = inode
        if inode is None:
            return set()
        if self._notices is None:
            runners = hollow("watchfiles.run", "run_process", "arun_process")
            import_without("watchfiles", {"anyio": hollow("anyio"), "watchfiles.run": runners})
            import watchfiles

            quickly: dict[str, Any] = {"step": 1, "debounce": 20, "rust_timeout": 1, "yield_on_timeout": True}
            self._notices = watchfiles.watch(self.condition.subject, ignore_permission_denied=True, **quickly)
        try:
            return {name for _, name in next(self._notices)}
        except (OSError, RuntimeError) as error:
            self.close()
            raise OSError(str(error)) from None
