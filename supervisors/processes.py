"""Watching child processes."""

import os
import signal
import threading
from collections.abc import Callable

from supervisors.keeper.endings import ending_of
from supervisors.record import record


@record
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
        else:
            ended(Ending(*ending_of(status)))

    threading.Thread(target=wait, name=f"watch-{pid}", daemon=True).start()
