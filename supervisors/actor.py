"""The base class of supervised actors."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import pykka
import structlog

from supervisors.slot import Letter, Slot
from supervisors.timers import Timer

if TYPE_CHECKING:
    from supervisors.supervisor import Supervisor

T = TypeVar("T")


@dataclass(frozen=True)
class Link:
    """An actor's place in the tree."""

    supervisor: Supervisor
    slot: Slot


class Actor(pykka.ThreadingActor):
    """Subclasses write `handle`, and `open` and `close` if they own anything."""

    # A stuck thread cannot be killed, and must not keep the process alive.
    use_daemon_thread = True

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.supervisor = link.supervisor
        self.name = link.slot.child.name
        self.log = structlog.get_logger().bind(actor=self.name)
        self._slot = link.slot

    def open(self) -> None:
        """Runs on the actor's thread before any mail."""

    def close(self) -> None:
        """Release what the actor owns. Runs after a stop, crash, hang or failed `open`, on another thread."""

    def handle(self, message: object) -> None:
        raise NotImplementedError

    def child_pid(self) -> int | None:
        """For health reports. Called from other threads, like `detail`."""
        return None

    def detail(self) -> str | None:
        return None

    @property
    def restarted(self) -> bool:
        return bool(self._slot.restarts)

    def send(self, to: str, message: object) -> None:
        """Send by name, from any thread. An actor that was replaced is not heard."""
        if self._slot.actor is self:
            self.supervisor.send(to, message, sender=self.name)

    def soon(self, action: Callable[[], object]) -> None:
        """From any thread: run `action` on this actor's thread, unless it has been replaced."""
        self._slot.deliver(Letter(partial(contextvars.copy_context().run, action), only_for=self))

    def later(self, delay: float, action: Callable[[], object]) -> Timer:
        def fire() -> None:
            # The timer may have been cancelled while this waited in the mailbox.
            if timer.action:
                action()

        timer = self.supervisor.timers.after(delay, partial(contextvars.copy_context().run, self.soon, fire))
        return timer

    def beside(self, work: Callable[[], T], then: Callable[[T], object] | None = None) -> threading.Thread:
        """Run slow `work` on a thread of its own, and `then` back on the actor's. An error in it crashes the actor."""

        def run() -> None:
            try:
                result = work()
            except BaseException as error:  # noqa: BLE001 - reported to the supervisor
                self.supervisor.crashed(self._slot, self, error)
            else:
                if then:
                    self.soon(partial(then, result))

        thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name=self.name, daemon=True)
        thread.start()
        return thread

    def hold(self, key: Hashable) -> None:
        """Work on the current message goes on after its handler: if the actor dies first, the sender is told."""
        with self._slot.lock:
            if self._slot.actor is self and self._slot.current:
                self._slot.held.setdefault(key, self._slot.current)

    def release(self, key: Hashable) -> None:
        with self._slot.lock:
            self._slot.held.pop(key, None)

    def child_failed(self, reason: str) -> None:
        """Count the replacement of a child process among this actor's restarts."""
        self.log.warning("child process replaced", reason=reason)
        with self._slot.lock:
            self._slot.restarts += 1
            self._slot.last_error = reason

    def on_start(self) -> None:
        self._slot.install(self)
        self._guarded(self.open)

    def on_receive(self, letter: Letter) -> None:
        if self._slot.begin(self):
            own = letter.only_for is self and callable(letter.message)
            self._guarded(letter.message if own else partial(self.handle, letter.message))  # type: ignore[arg-type]

    def _guarded(self, step: Callable[[], object]) -> None:
        try:
            step()
        except BaseException as error:  # noqa: BLE001 - pykka would answer SystemExit by stopping every actor
            self.supervisor.crashed(self._slot, self, error)
        else:
            self._slot.end(self)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:200]
