"""The owner's side of a worker process: start on first use, deadline, release when idle."""

import contextlib
import itertools
import json
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from supervisors.keeper.endings import signal_group
from supervisors.processes import Ending, watch
from supervisors.side_work import waiting
from supervisors.timers import Timer, Timers


class WorkerLost(Exception):
    """The process died, froze or missed its deadline. The next call starts another."""


class JobFailed(Exception):
    """The job raised. `kind` is the name of the exception's class."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class _Host:
    def __init__(self, memory_mb: int) -> None:
        self.events: queue.SimpleQueue[dict[str, Any] | Ending] = queue.SimpleQueue()
        self.ended = threading.Event()
        self.dismissed = False
        started: queue.SimpleQueue[subprocess.Popen[bytes] | OSError] = queue.SimpleQueue()
        # The host asks to die with the thread that spawned it, so that is one which lives as long as it does.
        threading.Thread(target=self._run, args=(memory_mb, started), name="worker", daemon=True).start()
        process = started.get()
        if isinstance(process, OSError):
            raise WorkerLost(f"could not start ({process.strerror})")
        self.process = process

    def _run(self, memory_mb: int, started: "queue.SimpleQueue[subprocess.Popen[bytes] | OSError]") -> None:
        command = [sys.executable, "-P", "-m", "supervisors.host", str(memory_mb)]
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        except OSError as error:
            started.put(error)
            return
        assert process.stdin and process.stdout
        process.returncode = 0  # `watch` reaps it; this keeps Popen from trying too

        def on_end(ending: Ending) -> None:
            signal_group(process.pid)
            self.ended.set()
            self.events.put(ending)

        watch(process.pid, on_end)
        started.put(process)
        with contextlib.suppress(BrokenPipeError), process.stdin, process.stdout:
            for line in process.stdout:
                if line.endswith(b"\n"):
                    self.events.put(json.loads(line))

    def submit(self, request: dict[str, Any]) -> None:
        assert self.process.stdin
        # A host that died is reported through `events`.
        with contextlib.suppress(BrokenPipeError, ValueError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()

    def kill(self) -> None:
        self.dismissed = True
        if not self.ended.is_set():
            signal_group(self.process.pid)


class Worker:
    """Runs jobs one at a time in a child process. `call` blocks, so an actor runs it beside its mailbox."""

    def __init__(self, timers: Timers, lost: Callable[[str], None], *, idle: float = 60, memory_mb: int = 0) -> None:
        self._timers, self._lost, self._idle, self._memory_mb = timers, lost, idle, memory_mb
        self._turn = threading.Lock()
        self._host: _Host | None = None
        self._release: Timer | None = None
        self._closed = False
        self._ids = itertools.count()

    @property
    def pid(self) -> int | None:
        host = self._host
        return host.process.pid if host and not (host.ended.is_set() or host.dismissed) else None

    def call(
        self, job: str, args: dict[str, Any], *, deadline: float, progress: Callable[[Any], None] | None = None
    ) -> Any:
        """Run the `Job` class named "module:Class". Each progress report renews the deadline."""
        with self._turn:
            if self._release:
                self._release.cancel()
            host = self._live_host()
            try:
                request_id = next(self._ids)
                host.submit({"id": request_id, "job": job, "args": args})
                with waiting():
                    return self._outcome(host, request_id, deadline, progress)
            finally:
                self._release = self._timers.after(self._idle, self._release_if_idle)

    def answer(self, value: object) -> None:
        """For a job that waits in `ask_owner`."""
        if host := self._host:
            host.submit({"answer": value})

    def interrupt(self) -> None:
        """End the process. A running call raises WorkerLost, which is not counted as a failure."""
        if host := self._host:
            host.kill()

    def close(self) -> None:
        self._closed = True
        self.interrupt()

    def _live_host(self) -> _Host:
        if self._closed:
            raise WorkerLost("was closed")
        if self._host and self._host.ended.is_set() and not self._host.dismissed:
            self._lost("the worker died while idle")
        if self._host is None or self.pid is None:
            self._host = _Host(self._memory_mb)
        return self._host

    def _outcome(self, host: _Host, request_id: int, deadline: float, progress: Callable[[Any], None] | None) -> Any:
        while True:
            try:
                event = host.events.get(timeout=deadline)
            except queue.Empty:
                event = Ending(0, f"made no progress for {deadline:g} s")
            if isinstance(event, Ending):
                if not host.dismissed:
                    self._lost(f"the worker {event.cause}")
                host.kill()
                raise WorkerLost(event.cause)
            # An earlier caller left before its job ended.
            if event["id"] != request_id:
                continue
            if "result" in event:
                return event["result"]
            if "error" in event:
                raise JobFailed(event["kind"], event["error"])
            if progress:
                progress(event["progress"])

    def _release_if_idle(self) -> None:
        if self._turn.acquire(blocking=False):
            self.interrupt()
            self._turn.release()
