"""One-for-one supervision of named actors."""

import threading
import time
from collections.abc import Callable, Iterable

import pykka
import structlog

from supervisors.actor import Actor, Link, describe
from supervisors.slot import Letter, Slot
from supervisors.spec import Child, Health, Undelivered
from supervisors.timers import Timers

log = structlog.get_logger()


class Supervisor:
    """Starts children in order, replaces those that fail, and stops them in reverse.

    Waiting mail survives a restart. A message that was begun is never retried: its sender gets `Undelivered`.
    """

    def __init__(self, children: Iterable[Child], escalate: Callable[[Health], None] = lambda health: None) -> None:
        self._slots = {child.name: Slot(child) for child in children}
        self._escalate = escalate
        self._stopping = threading.Event()
        self._patrol_every = min(slot.child.policy.stuck_after for slot in self._slots.values()) / 4
        self._patrolled_at = time.monotonic()
        self.timers = Timers()

    def __contains__(self, name: str) -> bool:
        return name in self._slots

    def start(self) -> None:
        self._patrol()
        for slot in self._slots.values():
            self._launch(slot)
            slot.settled.wait()

    def stop(self) -> None:
        self._stopping.set()
        for slot in reversed(self._slots.values()):
            if actor := slot.actor:
                drained = threading.Event()
                actor.soon(drained.set)
                drained.wait(slot.child.policy.stop_within)
                self._close(slot, actor)
            with slot.lock:
                slot.vacate()
                slot.state = "stopped"
            if actor:
                actor.actor_ref.stop(block=False)
        self.timers.close()

    def send(self, to: str, message: object, sender: str | None = None) -> None:
        letter = Letter(message, sender)
        slot = self._slots.get(to)
        if refusal := slot.deliver(letter) if slot else "it is not part of this service":
            self._return(letter, to, refusal, begun=False)

    def health(self) -> list[Health]:
        return [slot.health() for slot in self._slots.values()]

    def healthy(self) -> bool:
        """False when supervision itself has stalled or an essential child has failed: time for a full restart."""
        patrolling = time.monotonic() - self._patrolled_at < 4 * self._patrol_every
        return patrolling and not any(slot.child.essential and slot.state == "failed" for slot in self._slots.values())

    def crashed(self, slot: Slot, actor: Actor | None, error: BaseException) -> None:
        log.error("actor crashed", actor=slot.child.name, exc_info=error)
        self._replace(slot, actor, describe(error))

    def _launch(self, slot: Slot) -> None:
        try:
            actor = slot.child.build(Link(self, slot))
        except BaseException as error:  # noqa: BLE001 - a failed start is a crash like any other
            self.crashed(slot, None, error)
        else:
            # Actor.start() would build the actor itself, and the child's declaration knows how.
            pykka.ActorRegistry.register(actor.actor_ref)
            actor._start_actor_loop()

    def _replace(self, slot: Slot, actor: Actor | None, reason: str) -> None:
        policy = slot.child.policy
        with slot.lock:
            if actor is not slot.actor:
                return
            begun, unread = slot.vacate(), []
            failures = slot.count_failure(reason)
            was_failed = slot.state == "failed"
            failed = was_failed or failures > policy.restarts
            slot.state = "failed" if failed else "restarting"
            if failed and not slot.child.essential:
                unread = list(slot.waiting)
                slot.waiting.clear()
        if actor:
            pykka.ActorRegistry.unregister(actor.actor_ref)
            actor.actor_ref.stop(block=False)
        for letter in begun + unread:
            self._return(letter, slot.child.name, reason, begun=letter in begun)
        if failed and not was_failed:
            log.error("actor keeps failing", actor=slot.child.name, retry_in=policy.slow_retry)
            self._escalate(slot.health())
        slot.settled.set()
        delay = policy.slow_retry if failed else policy.first_backoff * 2 ** (failures - 1)
        threading.Thread(target=self._restart, args=(slot, actor, delay), name="restart", daemon=True).start()

    def _restart(self, slot: Slot, old: Actor | None, delay: float) -> None:
        if old:
            self._close(slot, old)
        if not self._stopping.wait(delay):
            with slot.lock:
                slot.restarts += 1
            self._launch(slot)

    @staticmethod
    def _close(slot: Slot, actor: Actor) -> None:
        def close() -> None:
            try:
                actor.close()
            except BaseException as error:
                log.error("actor did not close cleanly", actor=slot.child.name, exc_info=error)

        closing = threading.Thread(target=close, name="close", daemon=True)
        closing.start()
        closing.join(slot.child.policy.stop_within)

    def _return(self, letter: Letter, actor: str, reason: str, *, begun: bool) -> None:
        if letter.sender and not isinstance(letter.message, Undelivered):
            self.send(letter.sender, Undelivered(letter.message, actor, reason, begun))

    def _patrol(self) -> None:
        now = time.monotonic()
        # After the whole process was paused, every handler looks stuck.
        paused = now - self._patrolled_at > 2 * self._patrol_every
        self._patrolled_at = now
        for slot in self._slots.values():
            with slot.lock:
                if paused and slot.busy_since:
                    slot.busy_since = now
                actor, since, limit = slot.actor, slot.busy_since, slot.child.policy.stuck_after
            if actor and since and now - since > limit:
                log.error("actor is stuck", actor=slot.child.name)
                self._replace(slot, actor, f"stuck for over {limit:g} s")
        self.timers.after(self._patrol_every, self._patrol)
