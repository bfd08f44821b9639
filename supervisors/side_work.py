"""Work on a thread beside a mailbox, and telling when it is stuck.

A thread that is blocked cannot be killed. It can be reported, and kept from holding up anything else.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

_here = threading.local()


@dataclass(eq=False)
class SideWork:
    """It is stuck once it has used no CPU time for `patience` seconds, outside any `waiting` block."""

    what: str = ""
    patience: float | None = None
    on_stuck: Callable[[], object] | None = None
    # What it may be blocked on, for whoever wants to keep more work from the same fate.
    touches: tuple[str, ...] = ()
    # Whoever starts it keeps such work from piling up.
    is_limited: bool = False
    stuck: bool = False
    ended: bool = False
    started_at: float = field(default_factory=time.monotonic)
    waits: int = 0
    _clock: int | None = None
    _cpu_seconds: float = -1
    _moved_at: float = field(default_factory=time.monotonic)

    def enter(self) -> None:
        """On its own thread."""
        _here.work = self
        with contextlib.suppress(AttributeError):
            self._clock = time.pthread_getcpuclockid(threading.get_ident())

    @contextlib.contextmanager
    def step(self, what: str, touches: tuple[str, ...]) -> Iterator[None]:
        """For a thread that does one thing after another."""
        self.what = what
        self.started_at = time.monotonic()
        self.touches = touches
        try:
            yield
        finally:
            self.touches = ()

    def has_just_stuck(self, now: float) -> bool:
        if self.patience is None:
            return False
        cpu_seconds = 0.0
        with contextlib.suppress(OSError):
            cpu_seconds = time.clock_gettime(self._clock) if self._clock is not None else 0
        if self.waits or cpu_seconds != self._cpu_seconds:
            self._cpu_seconds = cpu_seconds
            self._moved_at = now
        was_stuck = self.stuck
        self.stuck = now - self._moved_at >= self.patience
        return self.stuck and not was_stuck


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """Around a wait that has a deadline of its own, or that may rightly last for ever."""
    work = getattr(_here, "work", None) or SideWork()
    work.waits += 1
    try:
        yield
    finally:
        work.waits -= 1
