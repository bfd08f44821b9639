"""Programs on this machine."""

import getpass
import os
import shutil

from actors.common.machine.portable.visit import Refused
from actors.common.toolkit.refusal import Refusal
from supervisors.glance import glance
from supervisors.side_work import waiting


def is_program(name: str) -> bool:
    """For a mailbox thread: a folder on the PATH may be on a disk that does not answer."""
    return glance(lambda: shutil.which(name) is not None, False)


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container often runs as a number that has no name.
        return str(os.getuid())


def output_of(
    *command: str,
    seconds: float = 10,
    accept: tuple[int, ...] = (0,),
    env: dict[str, str] | None = None,
    errors: str = "replace",
) -> str:
    """Raises a Refusal that names the cause."""
    from actors.common.machine.portable.programs import run

    try:
        with waiting():
            return run(list(command), seconds, list(accept), env, errors)
    except Refused as refused:
        raise Refusal(str(refused)) from None
