"""Calls that take time, each run as straight-line code on a thread beside its actor's mailbox."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import structlog

from actors.common.runtime.actor import FridayActor, Shared, refused
from actors.common.runtime.site import Cancelled, Site
from actors.common.text.formatting import fail, plain
from actors.common.toolkit.tool import Refusal
from actors.messages import (
    GATE,
    NOTIFIER,
    TERMINAL,
    Call,
    Cancel,
    Markdown,
    Origin,
    Reply,
    Result,
    Show,
    Source,
    Span,
    Upload,
    Vouched,
)
from supervisors.actor import Link, describe

T = TypeVar("T")
R = TypeVar("R")

MOST_TASKS = 64
PROGRESS_EVERY = 0.25
STOPPED = fail("🛑 Stopped.", outcome="cancelled")


def failure(tool_name: str, error: BaseException) -> Reply:
    """The reply for a tool that raised, while it ran or while it prepared."""
    match error:
        case Cancelled():
            return STOPPED
        case Refusal():
            return refused(error)
        case OSError():
            return fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    structlog.get_logger().error("tool failed", tool=tool_name, exc_info=error)
    return fail(f"⚠️ {tool_name} hit a bug ({describe(error)}). The log has the details.")


class Task(Site):
    """Its methods block, so they are for the task's own threads and never the actor's."""

    def __init__(self, actor: "TaskActor", call: Call) -> None:
        super().__init__(actor.shared, call)
        self.actor = actor
        self._interrupts: list[Callable[[], object]] = []
        self._started_at, self._progress_at = time.monotonic(), 0.0

    def cancel(self) -> None:
        super().cancel()
        for interrupt in list(self._interrupts):
            interrupt()

    def pause(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()

    @contextlib.contextmanager
    def interruptible(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """On /cancel, `interrupt` is called from another thread to end whatever blocks inside."""
        self._interrupts.append(interrupt)
        try:
            self.check()
            yield
        finally:
            self._interrupts.remove(interrupt)
            self.check()

    def progress(self, *body: str | Span | Markdown, after: float = 0) -> None:
        """Show this where the answer will be, once the task has run for `after` seconds."""
        self.check()
        now, call = time.monotonic(), self.call
        due = now - self._started_at >= after and now - self._progress_at >= PROGRESS_EVERY
        if due and call.watched:
            self._progress_at = now
            show = Show(call.chat, body, call.turn.id, "preview", call.turn)
            # By way of the mailbox, so that it cannot arrive after the answer.
            self.actor.soon(lambda: self.actor.show_progress(call, show))

    def ask(
        self,
        tool: str,
        args: Mapping[str, Any],
        origin: Origin = Origin.PART,
        *,
        source: Source | None = None,
        vouched: Vouched | None = None,
        seconds: float | None = None,
    ) -> Reply:
        """Call another tool through the gate, and wait for its reply. By default it has this call's source."""
        own = self.call
        call = Call(tool, args, origin, own.chat, own.turn, self.actor.name, watched=own.watched)
        call = replace(call, source=own.source if source is None else source, vouched=vouched or own.vouched)
        replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self.actor.awaited[call.id] = replies
        try:
            with self.interruptible(lambda: replies.put(Reply())):
                self.actor.send(GATE, call)
                return replies.get(timeout=seconds)
        except queue.Empty:
            return fail("The answer did not come in time.")
        finally:
            del self.actor.awaited[call.id]

    def side_by_side(self, work: Callable[[T], R], items: Iterable[T], at_once: int = 10) -> list[R]:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(at_once) as threads:
            return list(threads.map(work, items))

    def need(self, tool: str, **args: Any) -> Any:
        """The data from one of FRIDAY's own parts, or its refusal."""
        reply = self.ask(tool, args)
        if not reply.ok:
            raise Refusal(plain(reply.body))
        return reply.data

    @contextlib.contextmanager
    def downloaded(self, upload: Upload) -> Iterator[Path]:
        if self.call.chat == TERMINAL:
            yield Path(upload.ref)
            return
        path: Path = self.need("download", upload=upload)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


class TaskActor(FridayActor):
    """Its tools take a Task where other actors' take the Call."""

    # Within a chat, calls of these tools run one at a time, in the order that they came.
    in_order: tuple[str, ...] = ()

    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self.awaited: dict[str, queue.SimpleQueue[Reply]] = {}
        self._tasks: dict[str, Task] = {}
        self._last_in_line: dict[str, threading.Thread] = {}

    def close(self) -> None:
        for task in list(self._tasks.values()):
            task.cancel()

    def detail(self) -> str | None:
        return f"{len(self._tasks)} running" if self._tasks else None

    def receive(self, message: object) -> None:
        match message:
            case Result(call, reply):
                if replies := self.awaited.get(call.id):
                    replies.put(reply)
            case Cancel(chat):
                for task in [task for task in self._tasks.values() if task.call.chat == chat]:
                    task.cancel()
                    self._done(task, STOPPED)
            case _:
                super().receive(message)

    def perform(self, call: Call) -> None:
        if len(self._tasks) >= MOST_TASKS:
            self.finish(call, fail(f"I am busy with {MOST_TASKS} such requests. Wait for them, or /cancel."))
            return
        self.hold(call.id)
        self._tasks[call.id] = task = Task(self, call)
        in_line = call.tool in self.in_order and call.watched
        before = self._last_in_line.get(call.chat) if in_line else None
        thread = self.beside(lambda: self._run(task, before), lambda reply: self._done(task, reply))
        if in_line:
            self._last_in_line[call.chat] = thread

    def show_progress(self, call: Call, show: Show) -> None:
        if call.id in self._tasks:
            self.send(NOTIFIER, show)

    def _run(self, task: Task, before: threading.Thread | None) -> Reply:
        tool = self.shared.catalogue.by_name[task.call.tool]
        if before:
            before.join()
        try:
            task.check()
            return tool.function(*[self] * tool.method, task, **task.call.args) or Reply()
        except (Exception, Cancelled) as error:  # noqa: BLE001 - reported in the reply and the log
            return failure(tool.name, error)

    def _done(self, task: Task, reply: Reply) -> None:
        if self._tasks.pop(task.call.id, None):
            self.finish(task.call, reply)
