"""Giving up on a machine that takes too long."""

import time
from collections.abc import Callable

from actors.common.toolkit.refusal import Refusal


def time_limit(seconds: float, complaint: str = "it does not answer") -> Callable[[], None]:
    """A `check` for a machine, which raises once that much time has passed."""
    until = time.monotonic() + seconds

    def check() -> None:
        if time.monotonic() > until:
            raise Refusal(complaint)

    return check
