"""How a process ended, and ending a group of them."""

from __future__ import annotations

import contextlib
import os
import signal


def ending_of(status: int) -> tuple[int, str]:
    """From what `waitpid` gives: the code that a shell would report, and the cause in words."""
    if os.WIFSIGNALED(status):
        return 128 + os.WTERMSIG(status), f"was killed by signal {os.WTERMSIG(status)}"
    return os.WEXITSTATUS(status), f"exited with status {os.WEXITSTATUS(status)}"


def signal_group(group: int, number: int = signal.SIGKILL) -> None:
    if group > 1:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
