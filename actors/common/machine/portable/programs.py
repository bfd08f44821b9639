"""Errands that run a helper program, or signal a process."""

from __future__ import annotations

import os
import shutil
import subprocess
from typing import NamedTuple

from actors.common.machine.portable.visit import Refused, Visit

MOST_OUTPUT = 500_000


class Attempt(NamedTuple):
    status: int
    output: str
    errors: str


def _attempt(command: list[str], seconds: float, env: dict[str, str] | None, errors: str) -> Attempt:
    if not shutil.which(command[0]):
        raise Refused(f"That needs {command[0]}, which is not installed here.")
    try:
        # A session of its own has no terminal, so the program cannot prompt on FRIDAY's.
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
        raise Refused(f"{command[0]} did not finish in {seconds:g} s.") from None
    return Attempt(done.returncode, done.stdout, done.stderr)


def run(command: list[str], seconds: float, accept: list[int], env: dict[str, str] | None, errors: str) -> str:
    done = _attempt(command, seconds, env, errors)
    if done.status not in accept:
        said = " ".join((done.errors or done.output).split())[:600]
        raise Refused(f"{command[0]} failed: {said or f'exit {done.status}'}")
    return done.output


def attempt(visit: Visit, command: list[str], seconds: float) -> Attempt:
    """For a caller that reads the status and the errors too."""
    done = _attempt(command, seconds, None, "replace")
    return Attempt(done.status, done.output[-MOST_OUTPUT:], done.errors[-MOST_OUTPUT:])


def installed(visit: Visit, programs: list[str]) -> list[str]:
    return [program for program in programs if shutil.which(program)]


def output(
    visit: Visit, command: list[str], seconds: float, accept: list[int], added: dict[str, str], errors: str
) -> str:
    return run(command, seconds, accept, {**os.environ, **added}, errors)[-MOST_OUTPUT:]


def is_root(visit: Visit) -> bool:
    return os.geteuid() == 0


def signal_process(visit: Visit, pid: int, number: int) -> None:
    os.kill(pid, number)
