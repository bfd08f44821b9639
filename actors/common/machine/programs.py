"""Running a helper program for its output."""

import getpass
import os
import shutil
import subprocess
from collections.abc import Mapping

from actors.common.text.formatting import one_line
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
    env: Mapping[str, str] | None = None,
    errors: str = "replace",
) -> str:
    """Raises a Refusal that names the cause."""
    if not shutil.which(command[0]):
        raise Refusal(f"That needs {command[0]}, which is not installed here.")
    try:
        # A session of its own has no terminal, so the program cannot prompt on FRIDAY's.
        with waiting():
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors=errors,
                # Python would import from wherever FRIDAY happened to be started.
                cwd="/",
                timeout=seconds,
                env=env,
                start_new_session=True,
            )
    except subprocess.TimeoutExpired:
        raise Refusal(f"{command[0]} did not finish in {seconds:g} s.") from None
    if done.returncode not in accept:
        raise Refusal(f"{command[0]} failed: {one_line(done.stderr or done.stdout, 600) or f'exit {done.returncode}'}")
    return done.stdout
