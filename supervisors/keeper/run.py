"""One command in flight: its output, whether it waits for input, and stopping it."""

from __future__ import annotations

import codecs
import os
import signal
import time

from supervisors.keeper.bash import Bash
from supervisors.keeper.endings import signal_group
from supervisors.keeper.log import Log
from supervisors.keeper.masking import MaskedStream
from supervisors.keeper.probe import Wait, is_raw, probe
from supervisors.keeper.procfs import children_of, name_of

# After a cancel: when to kill the foreground job, and when to give up on the shell itself.
KILL_AFTER, REPLACE_AFTER = 1.5, 3.0
NUDGE_EVERY = 0.3
# Two probes this far apart, with no output between them, must agree.
PROBE_PAUSE = 0.025
# The longer a command has been quiet, the less often it is probed.
SLOWEST_PROBE = 10.0


class Command:
    def __init__(self, name: str, text: str, folder: str = "", variables: dict[str, str] | None = None) -> None:
        self.name = name
        self.text = text
        self.folder = folder
        self.variables = variables or {}


class Run:
    def __init__(self, command: Command, bash: Bash, log: Log, secrets: list[str]) -> None:
        self.command = command
        self.nonce = f"{int.from_bytes(os.urandom(7), 'big'):018d}"
        self.sent_at = self._stirred_at = self._probed_at = time.monotonic()
        self.started = False
        self.status: int | None = None
        self.cancelled_at: float | None = None
        # Its process group, when last seen.
        self.group = 0
        self.earlier_jobs = children_of(bash.pid)
        self._bash = bash
        self._log = log
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._masked = MaskedStream(secrets)
        self._printed = 0
        self._wait: Wait | None = None
        self._program = ""
        self._suspected: Wait | None = None
        self._has_printed_since_report = False
        self._nudge_at = 0.0
        self._holds_back_ctrl_c = False

    def tell(self, kind: str, **fields: object) -> None:
        self._log.add(kind, command=self.command.name, **fields)

    def show(self, output: bytes) -> None:
        self._print(self._masked.feed(self._decoder.decode(output)))
        self._suspected = None
        self._stirred_at = time.monotonic()
        self._has_printed_since_report = True

    def show_the_rest(self) -> None:
        self._print(self._masked.feed(self._decoder.decode(b"", final=True)) + self._masked.flush())

    def _print(self, text: str) -> None:
        if text:
            self.tell("output", text=text, at=self._printed, raw=is_raw(self._bash.slave))
            self._printed += len(text)

    def probe_due(self) -> float:
        quiet = self._probed_at - self._stirred_at
        pause = PROBE_PAUSE if self._suspected else min(max(quiet / 4, PROBE_PAUSE), SLOWEST_PROBE)
        # Output that never stops is probed too.
        due = min(max(self._stirred_at, self._probed_at) + pause, self._probed_at + max(pause, 1))
        # Quiet commands are probed together, since waking costs more than a probe.
        return due + (-due % 2) if pause > 2 else due

    def probe(self, now: float) -> None:
        bash = self._bash
        self._probed_at = now
        self.group = bash.foreground()
        if now - self._stirred_at >= PROBE_PAUSE:
            self._print(self._masked.flush())
        wait = probe(bash.slave, self.group, bash.pid)
        if wait is not None and wait not in (self._suspected, self._wait):
            self._suspected = wait
            return
        self._suspected = None
        program = name_of(self.group) if self.group != bash.pid else ""
        if wait is not self._wait or program != self._program or (wait and self._has_printed_since_report):
            self._program = program
            self._wait = wait
            self._has_printed_since_report = False
            self.tell("waiting", wait=wait.value if wait else None, raw=is_raw(bash.slave), program=program)

    def still_waits(self, expected: str | None) -> bool:
        wait = probe(self._bash.slave, self._bash.foreground(), self._bash.pid)
        return wait is not None and wait is self._wait and wait.value == expected

    def type(self, keys: str, *, turns_page: bool) -> None:
        if turns_page:
            self._wait = self._suspected = None
        self._stirred_at = self._probed_at = time.monotonic()
        # Under sudo the terminal is raw, so it takes the Enter key's own code.
        self._bash.type(keys.replace("\n", "\r").encode(errors="replace"))

    def press_cancel(self, now: float) -> bool:
        """Press harder as time goes by. False once only replacing the shell is left."""
        bash = self._bash
        if not self._nudge_at:
            self.cancelled_at = now
            self.group = bash.foreground()
            # bash's own `read` can turn deaf to Ctrl-C when that comes while it handles the other signal.
            self._holds_back_ctrl_c = self.group == bash.pid and probe(bash.slave, bash.pid, bash.pid) is not None
            bash.abandon_line()
            if not self._holds_back_ctrl_c:
                bash.type(b"\x03")
            signal_group(self.group, signal.SIGCONT)
        elif now < self._nudge_at:
            return True
        elif now - (self.cancelled_at or now) > REPLACE_AFTER:
            return False
        elif self._holds_back_ctrl_c:
            self._holds_back_ctrl_c = False
            bash.type(b"\x03")
        elif bash.foreground() == bash.pid:
            # Ctrl-C can land on the line that prints the end marker.
            bash.ask_for_end(self.nonce)
        elif now - (self.cancelled_at or now) > KILL_AFTER:
            signal_group(bash.foreground())
        self._nudge_at = now + NUDGE_EVERY
        return True
