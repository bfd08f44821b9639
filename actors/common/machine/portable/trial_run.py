"""The errand that runs a check's command: with no terminal and no input, and killed at its deadline."""

from __future__ import annotations

import hashlib
import os
import select
import shutil
import subprocess
import time
from typing import NamedTuple

from actors.common.machine.portable.visit import Visit
from supervisors.keeper.endings import signal_group

MOST_KEPT = 64_000
_GLANCE_EVERY = 0.1


class Ran(NamedTuple):
    # It was killed, so its status means nothing.
    overran: bool
    status: int
    millis: float
    # The end of each.
    output: str
    errors: str
    # Of the whole output.
    digest: str


def run_command(visit: Visit, command: str, seconds: float) -> Ran:
    began, digest = time.monotonic(), hashlib.sha256()
    with subprocess.Popen(
        [shutil.which("bash") or "sh", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=visit.path("~"),
        start_new_session=True,
    ) as process:
        assert process.stdout and process.stderr
        out, err = process.stdout.fileno(), process.stderr.fileno()
        kept, unended, poller = {out: b"", err: b""}, {out, err}, select.poll()
        for stream in unended:
            poller.register(stream, select.POLLIN)
        try:
            while time.monotonic() - began < seconds:
                visit.check()
                has_ended = process.poll() is not None
                ready = poller.poll(0 if has_ended else 1000 * _GLANCE_EVERY if unended else 2)
                if has_ended and not ready:
                    break
                for stream, _ in ready:
                    chunk = os.read(stream, 1 << 16)
                    kept[stream] = (kept[stream] + chunk)[-MOST_KEPT:]
                    if stream == out:
                        digest.update(chunk)
                    if not chunk:
                        poller.unregister(stream)
                        unended.remove(stream)
            status = process.poll()
        finally:
            # What it left running goes too, or each look would leave more.
            signal_group(process.pid)
    output, errors = (kept[stream].decode(errors="replace") for stream in (out, err))
    millis = 1000 * (time.monotonic() - began)
    shown_status = 128 - status if status and status < 0 else status or 0
    return Ran(status is None, shown_status, millis, output, errors, digest.hexdigest())
