"""Running a helper program for its output."""

import shutil
import subprocess
from collections.abc import Mapping

from actors.common.text.formatting import one_line
from actors.common.toolkit.tool import Refusal
from supervisors.side_work import waiting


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
