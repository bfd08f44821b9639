"""One shell: runs each command once, and replaces a bash that dies."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from collections.abc import Callable, Iterator

from supervisors.keeper import scripts
from supervisors.keeper.bash import Bash
from supervisors.keeper.endings import signal_group
from supervisors.keeper.log import Log
from supervisors.keeper.masking import masked
from supervisors.keeper.procfs import children_of, follows_resizing, members_of
from supervisors.keeper.run import KILL_AFTER, Command, Run
from supervisors.keeper.variables import SavedVariables

START_UP_SECONDS = 10
ENTERING_SECONDS = 5
# A healthy shell starts a command within a millisecond.
FROZEN_AFTER = 2.0
HANG_UP_SECONDS = 0.5
COUNT_JOBS_EVERY = 2
# A shell that keeps dying with nothing to do is next started when a command needs it.
MOST_IDLE_DEATHS = 20
LONGEST_PATH = 4096
MOST_STRAY = 20_000
REMEMBERED_COMMANDS = 50
# The names of the keeper's own commands.
_START_UP, _ENTERING = "start-up", "entering"
_MARKER = re.compile(rb"\x1e(\d{18}):(?:S|(\d+):([^\x1e]*))\x1e")
_UNFINISHED_MARKER = re.compile(rb"\x1e(?:\d{0,18}|\d{18}:[^\x1e]{0,4200})\Z")


class Shell:
    def __init__(self, name: str, secrets: list[str], kill_later: Callable[[int, float], None]) -> None:
        """`secrets` is shared by all shells. `kill_later` takes a process group and a delay."""
        self.log = Log(name)
        self.bash: Bash | None = None
        self.folder = "~"
        self.environment = dict(os.environ)
        self.unset: list[str] = []
        self.owners_files = False
        self.variables = SavedVariables()
        # The names of the latest commands, so that none runs twice.
        self.commands: list[str] = []
        self.jobs = 0
        self.own_secrets: list[str] = []
        self._secrets = secrets
        self._kill_later = kill_later
        self._run: Run | None = None
        self._next: Command | None = None
        self._blame: str | None = None
        self._entering = ""
        self._has_entered = self._is_lost = False
        self._idle_deaths = self._false_starts = 0
        self._unparsed = self._stray = b""

    @property
    def is_idle(self) -> bool:
        """Nothing runs in it, not even in the background."""
        return not (self._run or self._next or (self.bash and children_of(self.bash.pid)))

    # What FRIDAY asks

    def submit(self, command: Command) -> None:
        if command.name not in self.commands:
            self.commands = [*self.commands, command.name][-REMEMBERED_COMMANDS:]
            self._next = command
            self._false_starts = 0

    def typing_into(self, name: str) -> Run | None:
        run = self._run
        is_open = run and run.command.name == name and run.started and run.status is None and not run.cancelled_at
        return run if is_open else None

    def resize(self, name: str, columns: int) -> None:
        """Only if the program in front would redraw itself."""
        run, bash = self.typing_into(name), self.bash
        if run and bash and any(map(follows_resizing, members_of(bash.foreground(), bash.pid))):
            self.read()
            run.tell("resized", columns=columns)
            bash.resize(columns)

    def cancel(self, name: str, *, earlier_jobs_too: bool) -> None:
        run = self._run
        if run and run.command.name == name:
            run.cancelled_at = run.cancelled_at or time.monotonic()
            if earlier_jobs_too:
                run.earlier_jobs = set()
        elif self._next and self._next.name == name:
            self._fail_next("", 130)

    def close(self) -> None:
        if bash := self.bash:
            group = bash.foreground()
            bash.close()
            self._kill_later(bash.pid, HANG_UP_SECONDS)
            if self._run:
                self._kill_later(group, HANG_UP_SECONDS)
        self.variables.close()
        self.bash = self._run = self._next = None

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """A fault in one shell must not end the others."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - reported in the chat
            self.log.add("warned", text=f"The keeper of this shell hit a bug ({type(error).__name__}: {error})."[:300])
            self._fail_next("Nothing was run.", 126)
            self.condemn("was ended after that")

    # Time and output

    def attend(self, now: float) -> float | None:
        """Do what is due, and return when more will be."""
        if self._run is None and self._next and not self._is_lost:
            self._begin_next()
        run = self._run
        if run is None or self.bash is None:
            return self._count_jobs(now) if self.jobs else None
        if run.command.name == _ENTERING and now - run.sent_at > ENTERING_SECONDS:
            self._lose_folder("does not answer")
            return None
        if self._is_own(run) or not run.started:
            self.bash.write_more()
            limit = START_UP_SECONDS if self._is_own(run) else FROZEN_AFTER
            if now - run.sent_at > limit:
                self.condemn(f"did not answer for {limit:g} s")
            return now + 0.1
        if run.cancelled_at:
            if not run.press_cancel(now):
                self.condemn("ignored Ctrl-C")
            return now + 0.05
        if now >= run.probe_due():
            run.probe(now)
        return run.probe_due()

    def _count_jobs(self, now: float) -> float | None:
        """Nothing tells the keeper when a child of bash ends."""
        jobs = len(children_of(self.bash.pid)) if self.bash else 0
        if jobs != self.jobs:
            self.jobs = jobs
            self.log.add("jobs", jobs=jobs)
        return now + COUNT_JOBS_EVERY - now % COUNT_JOBS_EVERY if jobs else None

    def read(self) -> None:
        if self.bash:
            self._absorb(self.bash.read())
        if self._run and self._run.status is not None:
            self._finish(self._run, self._run.status)

    def condemn(self, cause: str) -> None:
        if self.bash and not self._blame:
            self._blame = cause
            self.bash.kill()

    def replace(self, code: int, cause: str) -> None:
        """Its bash has ended."""
        bash, run = self.bash, self._run
        assert bash
        while output := bash.read():
            self._absorb(output)
        cause = self._blame or cause
        self._blame = None
        if run and self._is_own(run):
            self._run = None
            if run.command.name == _START_UP:
                self._start_up_failed(code, cause)
        else:
            ended = run.command.name if run and run.started else ""
            self.log.add("replaced", cause=cause, folder=self.folder, was_killed=code > 128, ended=ended)
            if run and not run.started:
                self._try_again(run)
            elif run:
                if run.status is None and run.group != bash.pid:
                    signal_group(run.group)
                self._finish(run, code if run.status is None else run.status)
        bash.close()
        self.bash = None
        self._unparsed = b""
        self._idle_deaths += 1
        if self._idle_deaths <= MOST_IDLE_DEATHS and not self._is_lost:
            self._spawn()

    # Starting and ending

    @staticmethod
    def _is_own(run: Run) -> bool:
        return run.command.name in (_START_UP, _ENTERING)

    def _begin_next(self) -> None:
        if self.bash is None:
            self._spawn()
        elif self._next:
            self._send(self._next)
            self._next = None
            self._idle_deaths = 0

    def _spawn(self) -> None:
        try:
            self.bash = Bash(self.environment, self.variables.path)
        except OSError as error:
            self._fail_next(f"The shell could not start: {error}", 127)
            return
        self.log.add("started", pid=self.bash.pid)
        inherited = self.variables.take_inherited()
        script = scripts.start_up(self.unset, owners_files=self.owners_files, inherited_from=inherited)
        self._send(Command(_START_UP, script))

    def _start_up_failed(self, code: int, cause: str) -> None:
        if self.owners_files:
            self.owners_files = False
            self.log.add(
                "warned", text=f"Your start-up files did not finish (the shell {cause}), so this shell has none."
            )
        else:
            self._fail_next(f"The shell could not start: it {cause}.", code)

    def _try_again(self, run: Run) -> None:
        """Its start marker never came and the shell is dead, so it has not run and can go to the next shell."""
        self._run = None
        self._next = command = run.command
        self._false_starts += 1
        lost = scripts.variables_needed(command.text, [*self.environment, *command.variables])
        if run.cancelled_at:
            self._fail_next("", 130)
        elif lost:
            self._fail_next(f"Nothing was run, because this uses ${min(lost)}.", 126)
        elif self._false_starts > 2:
            self._fail_next("No shell lives long enough to run this. Check your start-up files.", 126)

    def _fail_next(self, why: str, status: int) -> None:
        if self._next:
            self.log.add("finished", command=self._next.name, status=status, folder=self.folder, text=why)
            self._next = None

    def _send(self, command: Command) -> None:
        assert self.bash
        self._run = run = Run(command, self.bash, self.log, self._secrets)
        if self._stray and not self._is_own(run):
            run.tell("stray", text=masked(self._stray.decode(errors="replace"), self._secrets))
            self._stray = b""
        line = scripts.running(command.text, command.folder, command.variables)
        with contextlib.suppress(OSError):
            self.bash.run(line, run.nonce, on_terminal=not self._is_own(run))

    def _finish(self, run: Run, status: int) -> None:
        self._run = None
        if run.command.name == _START_UP:
            # The first command was meant for this very folder. After that, the shell may have removed it itself.
            self._entering = self.folder
            self._send(Command(_ENTERING, scripts.entering(self.folder, or_above=self._has_entered)))
        elif run.command.name != _ENTERING:
            run.show_the_rest()
            jobs = children_of(self.bash.pid) - run.earlier_jobs if self.bash else set()
            if run.cancelled_at:
                self._end_jobs(jobs)
            if jobs:
                self._count_jobs(time.monotonic())
            run.tell("finished", status=status, folder=self.folder, jobs=0 if run.cancelled_at else len(jobs))
        elif status:
            self._lose_folder("is gone, or closed to me")
        elif self._has_entered and self.folder != self._entering:
            self.log.add("warned", text=f"{self._entering} is gone, so the new shell is in {self.folder}.")
            self._fail_next(f"Nothing was run, because this was meant for {self._entering}.", 126)
        else:
            self._has_entered = True

    def _end_jobs(self, jobs: set[int]) -> None:
        """Ctrl-C does not reach what was put in the background."""
        for job in jobs:
            with contextlib.suppress(ProcessLookupError):
                if self.bash and (group := os.getpgid(job)) != self.bash.pid:
                    signal_group(group, signal.SIGTERM)
                    self._kill_later(group, KILL_AFTER)

    def _lose_folder(self, cause: str) -> None:
        self._is_lost = True
        self.log.add("folder_lost", folder=self.folder, cause=cause)
        self.close()

    def _absorb(self, output: bytes) -> None:
        output = self._unparsed + output
        self._unparsed = b""
        at = 0
        for marker in _MARKER.finditer(output):
            self._show(output[at : marker.start()])
            at = marker.end()
            if (run := self._run) and marker[1].decode() == run.nonce and run.status is None:
                self._take_marker(run, marker[2], marker[3])
        if unfinished := _UNFINISHED_MARKER.search(output, at):
            self._unparsed = unfinished[0]
            output = output[: unfinished.start()]
        self._show(output[at:])

    def _take_marker(self, run: Run, status: bytes | None, folder: bytes | None) -> None:
        run.started = True
        if status:
            run.status = int(status)
            has_arrived = not self._is_own(run) or (run.command.name == _ENTERING and not run.status)
            if has_arrived and folder and len(folder) < LONGEST_PATH:
                self.folder = os.fsdecode(folder)

    def _show(self, output: bytes) -> None:
        run = self._run
        if not output or (run and self._is_own(run)):
            return
        if run and run.started and run.status is None:
            run.show(output)
        else:
            self._stray = (self._stray + output)[-MOST_STRAY:]
