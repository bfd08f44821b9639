"""Drives one shell from a thread of its own: runs commands, notices prompts, and replaces a bash that dies."""

import codecs
import contextlib
import os
import queue
import re
import secrets
import select
import signal
import socket
import threading
import time
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from actors.common.settings import SECRET_FIELDS, variable
from actors.common.text.redaction import Redactor
from actors.shell.capture import GLIMPSE, Capture, Output
from actors.shell.events import Finished, FolderLost, Page, Progress, Replaced, SessionEvent, Typed, Warned
from supervisors.keeper.bash import Bash, entering_script, start_up_script
from supervisors.keeper.probe import Wait, is_raw, probe
from supervisors.processes import Ending, signal_group
from supervisors.side_work import waiting

START_UP_SECONDS = 10
ENTERING_SECONDS = 5
# A healthy shell starts a command within a millisecond.
FROZEN_AFTER = 2.0
# After /cancel: when to kill the foreground job, and when to give up on the shell itself.
KILL_AFTER, REPLACE_AFTER = 1.5, 3.0
# Two probes this far apart, with no output between them, must agree.
PROBE_PAUSE, SLOWEST_PROBE = 0.025, 0.2
FIRST_GLIMPSE_AFTER = 0.25
# A shell that keeps dying with nothing to do is next started when a command needs it.
MOST_IDLE_DEATHS = 20
_MARKER = re.compile(rb"\x1e(\d{18}):(?:S|(\d+):([^\x1e]*))\x1e")
_UNFINISHED_MARKER = re.compile(rb"\x1e(?:\d{0,18}|\d{18}:[^\x1e]{0,4200})\Z")


def _shell_variables(command: str) -> set[str]:
    """Variables that a command reads and a new shell would lack. `rm -r $D/x` must not run without its D."""
    read, assigned = re.findall(r"\$\{?([A-Za-z_]\w*)", command), re.findall(r"\b(\w++)=", command)
    return set(read) - {*assigned, *os.environ, "PWD", "PPID", "RANDOM", "UID", "HOSTNAME", "BASHPID"}


class _Purpose(Enum):
    START_UP = auto()
    ENTERING = auto()
    COMMAND = auto()


class _Run:
    """One command in flight."""

    def __init__(self, script: str, capture: Capture, purpose: _Purpose) -> None:
        self.script = script
        self.capture = capture
        self.purpose = purpose
        self.hidden = purpose is not _Purpose.COMMAND
        self.nonce = f"{secrets.randbelow(10**18):018d}"
        self.sent_at = self.stirred_at = self.probed_at = time.monotonic()
        self.started = self.changed = False
        self.status: int | None = None
        self.shown = Progress()
        self.suspected: Wait | None = None
        self.glimpse_at = self.sent_at + FIRST_GLIMPSE_AFTER
        self.cancelled_at: float | None = None
        self.nudge_at = 0.0
        self.group = 0
        self.earlier_jobs: set[int] = set()


class Session:
    """`submit`, `type`, `cancel` and `close` may be called from any thread; `serve` is the session's own."""

    def __init__(self, cwd: str, redact: Redactor, emit: Callable[[SessionEvent], None], *, owners_files: bool) -> None:
        self.cwd = cwd
        self._redact, self._emit, self._owners_files = redact, emit, owners_files
        self._orders: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._bell, self._ringing = socket.socketpair()
        self._bell.setblocking(False)
        self._bash: Bash | None = None
        self._blame: str | None = None
        self._dead = threading.Event()
        self._run: _Run | None = None
        self._next: str | None = None
        # Where the latest command must run, if that was approved with it.
        self._folder = ""
        self._closed = False
        self._entering = ""
        self._has_entered = False
        self._idle_deaths = self._false_starts = 0
        self._unparsed = b""
        self._stray = Capture(redact, lambda: False)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    @property
    def pid(self) -> int | None:
        bash = self._bash
        return bash.pid if bash else None

    def submit(self, command: str, folder: str = "") -> None:
        def accept() -> None:
            self._next = command
            self._folder = folder
            self._false_starts = 0

        self._order(accept)

    def type(self, keys: str, expected: Progress, then: Callable[[bool], None], *, secret: str = "") -> None:
        """Type only if the command still waits as `expected` says: at any other time a password would be echoed."""
        self._order(partial(self._type, keys, expected, then, secret))

    def cancel(self) -> None:
        self._order(self._cancel)

    def close(self) -> None:
        self._order(partial(setattr, self, "_closed", True))

    def serve(self) -> None:
        try:
            while not self._closed:
                if self._run is None and self._next is not None:
                    self._begin_next()
                self._wait(self._attend(self._run) if self._run else None)
        finally:
            self._hang_up()
            self._redact.forget(self)
            self._bell.close()
            self._ringing.close()

    def _order(self, order: Callable[[], None]) -> None:
        self._orders.put(order)
        with contextlib.suppress(OSError):
            self._bell.send(b".")

    def _wait(self, seconds: float | None) -> None:
        poller = select.poll()
        poller.register(self._ringing, select.POLLIN)
        if self._bash:
            poller.register(self._bash.master, select.POLLIN)
        with waiting():
            ready = {descriptor for descriptor, _ in poller.poll(None if seconds is None else max(seconds, 0) * 1000)}
        if self._bash and self._bash.master in ready:
            self._absorb(self._bash.read())
        if self._ringing.fileno() in ready:
            self._ringing.recv(4096)
            while not self._orders.empty():
                self._orders.get()()
        if self._run and self._run.status is not None:
            self._finish(self._run, self._run.status)

    # Starting and ending

    def _begin_next(self) -> None:
        if self._bash is None:
            self._spawn()
        elif self._next is not None:
            self._send(self._next)
            self._next, self._idle_deaths = None, 0

    def _spawn(self) -> None:
        self._dead = dead = threading.Event()

        def ended(ending: Ending) -> None:
            dead.set()
            self._order(partial(self._replace, ending))

        try:
            self._bash = Bash(ended)
        except OSError as error:
            self._fail_next(f"The shell could not start: {error}", 127)
        else:
            self._send(
                start_up_script(list(map(variable, SECRET_FIELDS)), owners_files=self._owners_files), _Purpose.START_UP
            )

    def _fail_next(self, why: str, status: int) -> None:
        if self._next is not None:
            self._next = None
            self._emit(Finished(Output(why), status))

    def _send(self, script: str, purpose: _Purpose = _Purpose.COMMAND) -> None:
        bash = self._bash
        assert bash
        self._run = run = _Run(script, Capture(self._redact, lambda: is_raw(bash.slave)), purpose)
        run.earlier_jobs = bash.children()
        # A Ctrl-C may be echoed after the end of the command that it stopped.
        if not run.hidden and (stray := self._stray.finish().text.strip().removeprefix("^C").strip()):
            run.capture.feed(f"[from background jobs]\n{stray[-1000:]}\n[end]\n")
        with contextlib.suppress(OSError):
            bash.run(script, run.nonce, folder="" if run.hidden else self._folder, on_terminal=not run.hidden)

    def _finish(self, run: _Run, status: int) -> None:
        self._run = None
        if run.purpose is _Purpose.START_UP:
            # The first command was meant for this very folder. After that, the shell may have removed it itself.
            self._entering = self.cwd
            self._send(entering_script(self.cwd, or_above=self._has_entered), _Purpose.ENTERING)
        elif run.purpose is _Purpose.COMMAND:
            if run.cancelled_at and self._bash:
                self._bash.end_jobs(run.earlier_jobs, KILL_AFTER)
            run.capture.feed(self._decoder.decode(b"", final=True))
            self._emit(Finished(run.capture.finish(), status))
        elif status:
            self._lose_folder("is gone, or closed to me")
        elif self._has_entered and self.cwd != self._entering:
            self._emit(Warned(f"{self._entering} is gone, so the new shell is in {self.cwd}."))
            self._fail_next(f"Nothing was run, because this was meant for {self._entering}.", 126)
        else:
            self._has_entered = True

    def _lose_folder(self, cause: str) -> None:
        self._closed = True
        self._emit(FolderLost(self.cwd, cause))

    def _replace(self, ending: Ending) -> None:
        bash, run = self._bash, self._run
        assert bash
        while output := bash.read():
            self._absorb(output)
        cause, self._blame = self._blame or ending.cause, None
        if run and run.hidden:
            self._run = None
            if self._owners_files and run.purpose is _Purpose.START_UP:
                self._owners_files = False
                self._emit(Warned(f"Your start-up files did not finish (the shell {cause}), so this shell has none."))
            elif run.purpose is _Purpose.START_UP:
                self._fail_next(f"The shell could not start: it {cause}.", ending.code)
        elif run and not run.started:
            # Its start marker never came and the shell is dead, so it has not run and can go to the next shell.
            self._emit(Replaced(cause, self.cwd, ending.code > 128))
            self._run, self._next = None, run.script
            self._false_starts += 1
            if run.cancelled_at:
                self._fail_next("", 130)
            elif lost := _shell_variables(run.script):
                self._fail_next(f"Nothing was run, because this uses ${min(lost)}.", 126)
            elif self._false_starts > 2:
                self._fail_next("No shell lives long enough to run this. Check your start-up files.", 126)
        else:
            if run and run.status is None and run.group != bash.pid:
                signal_group(run.group)
            self._emit(Replaced(cause, self.cwd, ending.code > 128))
            if run:
                self._finish(run, ending.code if run.status is None else run.status)
        bash.close()
        self._bash, self._unparsed = None, b""
        self._idle_deaths += 1
        if self._idle_deaths <= MOST_IDLE_DEATHS and not self._closed:
            self._spawn()

    def _hang_up(self) -> None:
        if bash := self._bash:
            group = bash.foreground()
            self._bash = None
            bash.close()
            if not self._dead.wait(0.5):
                signal_group(bash.pid)
            if self._run and group != bash.pid:
                signal_group(group)

    def _absorb(self, output: bytes) -> None:
        output, self._unparsed = self._unparsed + output, b""
        at = 0
        for marker in _MARKER.finditer(output):
            self._show(output[at : marker.start()])
            at = marker.end()
            if (run := self._run) and marker[1].decode() == run.nonce and run.status is None:
                run.started = True
                if marker[2]:
                    run.status = int(marker[2])
                    has_arrived = run.purpose is _Purpose.COMMAND or (
                        run.purpose is _Purpose.ENTERING and not run.status
                    )
                    if has_arrived and marker[3]:
                        self.cwd = os.fsdecode(marker[3])
        if unfinished := _UNFINISHED_MARKER.search(output, at):
            output, self._unparsed = output[: unfinished.start()], unfinished[0]
        self._show(output[at:])

    def _show(self, output: bytes) -> None:
        if not output:
            return
        run = self._run
        if run and run.started and run.status is None:
            run.capture.feed(self._decoder.decode(output))
            run.suspected, run.stirred_at = None, time.monotonic()
            if not run.changed:
                # Time for the probes to tell whether this is a prompt, which is shown differently.
                run.changed, run.glimpse_at = True, max(run.glimpse_at, run.stirred_at + 4 * PROBE_PAUSE)
        else:
            if len(self._stray) > 100_000:
                self._stray.take()
            self._stray.feed(output.decode(errors="replace"))

    # While a command runs

    def _attend(self, run: _Run) -> float:
        """Do what is due for the running command, and return how long until more may be."""
        bash, now = self._bash, time.monotonic()
        assert bash
        if run.purpose is _Purpose.ENTERING and now - run.sent_at > ENTERING_SECONDS:
            self._lose_folder("does not answer")
            return 0
        if run.hidden or not run.started:
            limit = START_UP_SECONDS if run.hidden else FROZEN_AFTER
            if now - run.sent_at > limit:
                self._condemn(f"did not answer for {limit:g} s")
            return 0.1
        if run.cancelled_at is not None:
            self._press_cancel(run, bash, now)
            return 0.05
        quiet = now - run.stirred_at
        pause = PROBE_PAUSE if run.suspected else min(max(quiet / 2, PROBE_PAUSE), SLOWEST_PROBE)
        due = min(max(run.stirred_at, run.probed_at) + pause, run.probed_at + 1)
        if now < due:
            self._report(run, run.shown.wait, now)
            return due - now
        run.probed_at, run.group = now, bash.foreground()
        wait = probe(bash.slave, run.group)
        agreed = wait is None or wait in (run.suspected, run.shown.wait)
        run.suspected = None if agreed else wait
        self._report(run, wait if agreed else run.shown.wait, now)
        return PROBE_PAUSE if run.suspected else pause

    def _report(self, run: _Run, wait: Wait | None, now: float) -> None:
        # A prompt is news at once; so is what a waiting program prints after falling quiet.
        settled = wait not in (None, Wait.UNKNOWN) and now - run.stirred_at >= PROBE_PAUSE
        due = now >= run.glimpse_at or (settled and now >= run.glimpse_at - 0.9)
        if wait is run.shown.wait and not (run.changed and due):
            return
        prompting = wait in (Wait.PASSWORD, Wait.LINE, Wait.KEYS) and wait is not run.shown.wait
        if prompting and len(run.capture) > GLIMPSE and not run.capture.on_screen:
            self._emit(Page(run.capture.take(keep_last_line=True)))
        # A job that runs for hours need not edit its message every second.
        run.changed, run.glimpse_at = False, now + min(1 + (now - run.sent_at) / 60, 10) * (3 if wait else 1) / 2
        progress = Progress(run.capture.glimpse(), run.capture.last_line(), wait, run.capture.on_screen)
        if progress != run.shown:
            run.shown = progress
            self._emit(progress)

    def _type(self, keys: str, expected: Progress, then: Callable[[bool], None], secret: str) -> None:
        run, bash = self._run, self._bash
        if not (run and bash and run.started and run.status is None and run.cancelled_at is None):
            self._emit(Typed(False, then))
            return
        if expected.on_screen and run.capture.on_screen:
            keys = keys.replace("\x1b[", "\x1bO") if run.capture.application_keys else keys
        elif keys == "\x03" or (run.shown.wait is expected.wait is probe(bash.slave, bash.foreground()) is not None):
            self._emit(Page(run.capture.take(keep_last_line=not secret and expected.wait is not None)))
            run.shown, run.suspected = Progress(), None
        else:
            self._emit(Typed(False, then))
            return
        self._redact.hide(self, secret)
        run.sent_at = run.stirred_at = time.monotonic()
        run.glimpse_at = run.sent_at + FIRST_GLIMPSE_AFTER
        # Under sudo the terminal is raw, so it takes the Enter key's own code.
        bash.type(keys.replace("\n", "\r").encode(errors="replace"))
        self._emit(Typed(True, then))

    def _cancel(self) -> None:
        if self._run and not self._run.hidden:
            self._run.cancelled_at = self._run.cancelled_at or time.monotonic()
        else:
            self._fail_next("", 130)

    def _press_cancel(self, run: _Run, bash: Bash, now: float) -> None:
        if not run.nudge_at:
            run.cancelled_at, run.nudge_at, run.group = now, now + 0.3, bash.foreground()
            bash.abandon_line()
            bash.type(b"\x03")
            signal_group(run.group, signal.SIGCONT)
        elif now >= run.nudge_at:
            assert run.cancelled_at
            run.nudge_at = now + 0.3
            if now - run.cancelled_at > REPLACE_AFTER:
                self._condemn("ignored Ctrl-C")
            elif bash.foreground() == bash.pid:
                # Ctrl-C can land on the line that prints the end marker.
                bash.ask_for_end(run.nonce)
            elif now - run.cancelled_at > KILL_AFTER:
                signal_group(bash.foreground())

    def _condemn(self, cause: str) -> None:
        if self._bash and not self._dead.is_set():
            self._blame = cause
            self._bash.kill()
