"""Trying again."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
E = TypeVar("E", bound=Exception)


def backoff(failures: int, first: float, longest: float, factor: float = 2) -> float:
    """The wait after that many failures in a row, counting from one."""
    return min(first * factor ** min(failures - 1, 30), longest)


def retry(
    step: Callable[[], T],
    error_kind: type[E],
    wait_after: Callable[[E, int], float | None],
    pause: Callable[[float], object] = time.sleep,
) -> T:
    """`wait_after` gets the error and the count of failures, and gives the seconds to wait or None to give up.

    A `pause` that returns true, as that of a stop event does, gives up too. Giving up raises the last error.
    """
    failures = 0
    while True:
        try:
            return step()
        except error_kind as error:
            failures += 1
            wait = wait_after(error, failures)
            if wait is None or pause(wait):
                raise
