"""One thread that calls functions when they fall due."""

import heapq
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(order=True)
class Timer:
    due: float
    action: Callable[[], None] | None = field(compare=False)

    def cancel(self) -> None:
        self.action = None


class Timers:
    """Actions run on the timer thread, so they must be quick and must not raise."""

    def __init__(self) -> None:
        self._heap: list[Timer] = []
        self._changed = threading.Condition()
        self._closed = False
        self._sweep_at = 64
        threading.Thread(target=self._run, name="timers", daemon=True).start()

    def after(self, delay: float, action: Callable[[], None]) -> Timer:
        timer = Timer(time.monotonic() + delay, action)
        with self._changed:
            if len(self._heap) >= self._sweep_at:
                self._heap = sorted(waiting for waiting in self._heap if waiting.action)
                self._sweep_at = 2 * len(self._heap) + 64
            heapq.heappush(self._heap, timer)
            if self._heap[0] is timer:
                self._changed.notify()
        return timer

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _run(self) -> None:
        while timer := self._next_due():
            if action := timer.action:
                action()

    def _next_due(self) -> Timer | None:
        with self._changed:
            while not self._closed:
                wait = self._heap[0].due - time.monotonic() if self._heap else None
                if wait is not None and wait <= 0:
                    return heapq.heappop(self._heap)
                self._changed.wait(wait)
        return None
