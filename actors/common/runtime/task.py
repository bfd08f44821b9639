"""One call that takes time, run as straight-line code on a thread of its own."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import structlog

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.site import Cancelled, Site
from actors.common.text.formatting import fail, plain
from actors.common.toolkit.refusal import Refusal, Stopped
from actors.messages import (
    GATE,
    NOTIFIER,
    TELEGRAM,
    TERMINAL,
    Answered,
    Batch,
    Body,
    Call,
    Cancel,
    Download,
    Keyboard,
    Origin,
    Reply,
    Request,
    Result,
    Show,
    Source,
    Span,
    Upload,
    Vouched,
    new_id,
)
from supervisors.actor import describe
from supervisors.side_work import waiting

T = TypeVar("T")
R = TypeVar("R")

PROGRESS_EVERY = 0.25
STOPPED = Stopped().as_reply()
_LATE = "The answer did not come in time."

# What waits for a Result or an Answered, by the id of its call or request.
Awaited = dict[str, "queue.SimpleQueue[Result | Answered | None]"]


def failure(tool_name: str, error: BaseException) -> Reply:
    """The reply for a tool that raised, while it ran or while it prepared."""
    match error:
        case Cancelled():
            return STOPPED
        case Refusal():
            return error.as_reply()
        case OSError():
            return fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    structlog.get_logger().error("tool failed", tool=tool_name, exc_info=error)
    return fail(f"⚠️ That hit a bug in me ({describe(error)}). My log has the details.")


class Task(Site):
    """Its methods block, so they are for the task's own threads and never the actor's."""

    def __init__(self, actor: FridayActor, call: Call, awaited: Awaited) -> None:
        super().__init__(actor.shared, call)
        self.actor = actor
        # Once it is answered, it shows nothing more.
        self.answered = False
        # What /cancel leaves in the chat.
        self.if_stopped = STOPPED
        # Set when the next in its line may start.
        self.gave_way = threading.Event()
        self._awaited = awaited
        self._interrupts: list[Callable[[], object]] = []
        self._started_at = time.monotonic()
        self._progress_at = 0.0

    @property
    def age(self) -> float:
        """In seconds, with any wait in its line."""
        return time.monotonic() - self._started_at

    def cancel(self) -> None:
        super().cancel()
        for interrupt in list(self._interrupts):
            interrupt()

    def pause(self, seconds: float) -> None:
        with waiting():
            self._cancelled.wait(seconds)
        self.check()

    @contextlib.contextmanager
    def interruptible(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """On /cancel, `interrupt` is called from another thread to end whatever blocks inside."""
        self._interrupts.append(interrupt)
        try:
            self.check()
            with waiting():
                yield
        finally:
            self._interrupts.remove(interrupt)
            self.check()

    def progress(self, *body: str | Span, after: float = 0, is_placeholder: bool = False) -> None:
        """Show this where the answer will be, once the task has run for `after` seconds."""
        self.check()
        now = time.monotonic()
        if now - self._started_at >= after and now - self._progress_at >= PROGRESS_EVERY:
            self._progress_at = now
            self.show(body, is_placeholder=is_placeholder)

    def show(self, body: Body, *, buttons: Keyboard = (), is_placeholder: bool = False) -> None:
        """From any thread. It goes by way of the mailbox, so that it cannot arrive after the answer."""
        call = self.call

        def send() -> None:
            if call.watched and not self.answered:
                show = Show(call.chat, body, call.turn.id, "preview", call.turn, buttons, is_placeholder=is_placeholder)
                self.actor.send(NOTIFIER, show)

        self.actor.soon(send)

    def ask(
        self,
        tool: str,
        args: Mapping[str, Any],
        origin: Origin = Origin.PART,
        *,
        source: Source | None = None,
        vouched: Vouched | None = None,
        host: str | None = None,
        cwd: str = "",
        watched: bool = True,
        uploads: tuple[Upload, ...] = (),
        batch: Batch | None = None,
    ) -> Reply:
        """Call another tool through the gate, and wait for its reply. By default it has this call's source and host."""
        own = self.call
        call = Call(
            tool, args, origin, own.chat, own.turn, self.actor.name, parent=own.id, watched=own.watched and watched
        )
        call = replace(call, source=own.source if source is None else source, vouched=vouched or own.vouched)
        call = replace(call, host=own.host if host is None else host, cwd=cwd, uploads=uploads, batch=batch)
        result = self._exchange(GATE, call, call.id, None)
        assert isinstance(result, Result)
        return result.reply

    def request(self, actor: str, request: Request[T], seconds: float | None = None) -> T:
        """Ask another part of FRIDAY, and wait. It raises that part's refusal, and is cancelled with this task."""
        call = replace(self.call, id=new_id(), parent=self.call.id, reply_to=self.actor.name)
        answered = None
        try:
            answered = self._exchange(actor, replace(request, on_behalf_of=call), call.id, seconds)
        finally:
            if answered is None:
                self.actor.supervisor.send(actor, Cancel(call.id))
        assert isinstance(answered, Answered)
        if answered.failure:
            raise Refusal(plain(answered.failure.body), answered.failure.status)
        return cast(T, answered.value)

    def _exchange(self, to: str, message: object, awaited_id: str, seconds: float | None) -> Result | Answered | None:
        answers: queue.SimpleQueue[Result | Answered | None] = queue.SimpleQueue()
        self._awaited[awaited_id] = answers
        try:
            with self.interruptible(lambda: answers.put(None)):
                self.actor.send(to, message)
                return answers.get(timeout=seconds)
        except queue.Empty:
            raise Refusal(_LATE) from None
        finally:
            del self._awaited[awaited_id]

    def from_mailbox(self, start: Callable[[Callable[[Any], None]], object]) -> Any:
        """Run `start` on the actor's thread, and wait until the function that it is given is called with the answer."""
        answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with self.interruptible(lambda: answers.put(None)):
            self.actor.soon(lambda: start(answers.put))
            return answers.get()

    def side_by_side(self, work: Callable[[T], R], items: Iterable[T], at_once: int = 10) -> list[R]:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(at_once) as threads:
            return list(threads.map(work, items))

    @contextlib.contextmanager
    def downloaded(self, upload: Upload) -> Iterator[Path]:
        if self.call.chat == TERMINAL:
            yield Path(upload.ref)
            return
        path = Path(self.request(TELEGRAM, Download(upload)))
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
