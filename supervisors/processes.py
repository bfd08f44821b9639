"""Watching and ending child processes."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ending:
    """`code` is what a shell would report: the exit status, or 128 plus the signal."""

    code: int
    cause: str


def watch(pid: int, ended: Callable[[Ending], None]) -> None:
    """Call `ended` once the child has died and been reaped. A child that is stopped counts as hung, and is killed."""

    def wait() -> None:
        _, status = os.waitpid(pid, os.WUNTRACED)
        if os.WIFSTOPPED(status):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            ended(Ending(128 + signal.SIGKILL, "was frozen"))
        elif os.WIFSIGNALED(status):
            number = os.WTERMSIG(status)
            ended(Ending(128 + number, f"was killed by signal {number}"))
        else:
            ended(Ending(os.WEXITSTATUS(status), f"exited with status {os.WEXITSTATUS(status)}"))

    threading.Thread(target=wait, name=f"watch-{pid}", daemon=True).start()


def signal_group(group: int, number: int = signal.SIGKILL) -> None:
    if group > 1:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
