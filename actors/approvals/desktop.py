"""Locking the screen."""

import contextlib
import os

from actors.common.machine.programs import output_of
from actors.common.toolkit.refusal import Refusal


def lock_desktop() -> bool:
    """False if there is no desktop session, or no way to lock it."""
    with contextlib.suppress(Refusal):
        # A service belongs to no session, so it must name the user's graphical one.
        session = output_of("loginctl", "show-user", str(os.getuid()), "-p", "Display", "--value", seconds=2).strip()
        if session:
            output_of("loginctl", "lock-session", session, seconds=2)
            return True
    if os.environ.get("DISPLAY"):
        with contextlib.suppress(Refusal):
            output_of("xdg-screensaver", "lock", seconds=2)
            return True
    return False
