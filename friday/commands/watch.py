"""Running a command whose output goes where it would anyway, while its end is kept."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import termios
import tty
from collections.abc import Sequence

from actors.shell.transcript import Transcript

KEPT_BYTES = 16_384
KEPT_LINES = 15


def _channel(target: int) -> tuple[int, int]:
    """A program that would have had a terminal still gets one."""
    if not os.isatty(target):
        return os.pipe()
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    termios.tcsetwinsize(theirs, termios.tcgetwinsize(target))
    return ours, theirs


def run_keeping_tail(command: Sequence[str]) -> tuple[int, str]:
    """The exit status as a shell gives it, and the last lines."""
    out = _channel(1)
    # Where both go to one place, one channel keeps their order.
    err = out if os.path.sameopenfile(1, 2) else _channel(2)
    try:
        child = subprocess.Popen(command, stdout=out[1], stderr=err[1], close_fds=False)
    except OSError as error:
        print(reason := f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126, reason
    for theirs in {out[1], err[1]}:
        os.close(theirs)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        # Ctrl-C reaches the command straight from the terminal.
        relayed = number != signal.SIGINT or not os.isatty(0)
        signal.signal(number, (lambda sent, _: child.send_signal(sent)) if relayed else signal.SIG_IGN)
    targets, kept, after_end = {out[0]: 1, err[0]: 2}, b"", 0
    # A daemon that it leaves behind may hold the channels open for ever.
    while targets and after_end < 20:
        ended = child.poll() is not None
        ready = select.select(list(targets), [], [], 0 if ended else 0.2)[0]
        if ended:
            after_end += 1 if ready else 20
        for ours in ready:
            with contextlib.suppress(OSError):
                if chunk := os.read(ours, 65536):
                    kept = (kept + chunk)[-KEPT_BYTES:]
                    while chunk:
                        chunk = chunk[os.write(targets[ours], chunk) :]
                    continue
            os.close(ours)
            del targets[ours]
    for ours, target in targets.items():
        # What it left running must still have somewhere to write.
        subprocess.Popen(["cat"], stdin=ours, stdout=target, stderr=subprocess.DEVNULL)
    status = child.wait()
    return 128 - status if status < 0 else status, _last_lines(kept)


def _last_lines(output: bytes) -> str:
    transcript = Transcript()
    transcript.feed(output.decode(errors="replace").replace("\n", "\r\n"))
    return "\n".join(transcript.text().rstrip().splitlines()[-KEPT_LINES:])[-3000:]
