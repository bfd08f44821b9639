"""A quick look at the disk from a thread that must not block."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 0.5
_MOST_STUCK = threading.BoundedSemaphore(2)


def glance(look: Callable[[], T], otherwise: T) -> T:
    """`look` runs on a thread of its own. If it does not end in time, or earlier ones are stuck, this gives up."""
    if not _MOST_STUCK.acquire(timeout=PATIENCE):
        return otherwise
    found = [otherwise]

    def run() -> None:
        try:
            found[0] = look()
        finally:
            _MOST_STUCK.release()

    thread = threading.Thread(target=run, name="glance", daemon=True)
    thread.start()
    thread.join(PATIENCE)
    return found[0]
