"""The base class of supervised actors."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Hashable
from dataclasses import field
from functools import partial
from typing import Protocol, TypeVar

import pykka
import structlog

from supervisors.record import record
from supervisors.side_work import SideWork
from supervisors.slot import Letter, Slot
from supervisors.spec import Health, Policy
from supervisors.timers import Timer, Timers

T = TypeVar("T")


@record
class Child:
    """Mail for a failed child is returned, unless the child is essential: then the whole tree counts as unhealthy."""

    name: str
    build: Callable[[Link], Actor]
    essential: bool = False
    policy: Policy = field(default_factory=Policy)


class Tree(Protocol):
    """What an actor may ask of the supervision above it."""

    timers: Timers

    def __contains__(self, name: str) -> bool: ...
    def send(self, to: str, message: object, sender: str | None = None) -> None: ...
    def health(self) -> list[Health]: ...
    def in_progress(self, name: str) -> list[object]: ...
    def crashed(self, slot: Slot, actor: Actor | None, error: BaseException) -> None: ...
    def start_child(self, child: Child, parent: Slot) -> None: ...
    def stop_child(self, name: str, reason: str) -> None: ...
    def rename(self, old: str, new: str) -> None: ...


@record
class Link:
    """An actor's place in the tree."""

    supervisor: Tree
    slot: Slot


class Actor(pykka.ThreadingActor):
    """Subclasses write `handle`, and `open` and `close` if they own anything.

    One that calls `start_child` is a supervisor. Its children are restarted one by one, and stop when it does.
    """

    # A stuck thread cannot be killed, and must not keep the process alive.
    use_daemon_thread = True

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.supervisor = link.supervisor
        self._slot = link.slot
        self.log = structlog.get_logger().bind(actor=self.name)
        self.restarted = bool(link.slot.failures)

    @property
    def name(self) -> str:
        return self._slot.name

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

    def start_child(self, child: Child) -> None:
        """Mail can be sent to it at once."""
        self.supervisor.start_child(child, self._slot)

    def side_work(self) -> list[SideWork]:
        """That of earlier incarnations too."""
        return list(self._slot.side_work)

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

    def beside(
        self, work: Callable[[], T], then: Callable[[T], object] | None = None, patrolled: SideWork | None = None
    ) -> threading.Thread:
        """Run slow `work` on a thread of its own, and `then` back on the actor's. An error in it crashes the actor."""

        record = patrolled or SideWork()

        def run() -> None:
            record.enter()
            try:
                result = work()
            except BaseException as error:  # noqa: BLE001 - reported to the supervisor
                self.supervisor.crashed(self._slot, self, error)
            else:
                if then:
                    self.soon(partial(then, result))
            finally:
                record.ended = True
                self._slot.side_work.discard(record)

        self._slot.side_work.add(record)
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
        self._slot.last_error = reason
        self._slot.count_restart()

    def post(self, letter: Letter) -> None:
        self.actor_ref.tell(letter)

    def on_start(self) -> None:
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
