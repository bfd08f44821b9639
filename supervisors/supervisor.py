"""One-for-one supervision of a tree of named actors."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import cast

import pykka
import structlog

from supervisors.actor import Actor, Child, Link, describe
from supervisors.slot import Letter, Slot
from supervisors.spec import ChildFailed, Health, Undelivered
from supervisors.timers import Timers

log = structlog.get_logger()


class Supervisor:
    """The root. It starts its children in order, replaces any actor that fails, and stops them all in reverse.

    Waiting mail survives a restart. A message that was begun is never retried: its sender gets `Undelivered`.
    """

    def __init__(self, children: Iterable[Child], escalate: Callable[[Health], None] = lambda health: None) -> None:
        self._slots: dict[str, Slot] = {}
        self._builders: dict[Slot, Callable[[Link], Actor]] = {}
        self._top = [self._enrol(child, None) for child in children]
        self._escalate = escalate
        self._stopping = threading.Event()
        self._patrol_every = min(slot.policy.stuck_after for slot in self._top) / 8
        self._patrolled_at = time.monotonic()
        self.timers = Timers()

    def __contains__(self, name: str) -> bool:
        return name in self._slots

    def start(self) -> None:
        self._patrol()
        for slot in self._top:
            self._launch(slot)
            slot.settled.wait()

    def stop(self) -> None:
        self._stopping.set()
        for top in reversed(self._top):
            # A parent's last mail may be for its children, and they close side by side.
            self._drain(top)
            closing = [threading.Thread(target=self._wind_up, args=(slot,), daemon=True) for slot in top.family()[1:]]
            for thread in closing:
                thread.start()
            for thread in closing:
                thread.join()
            self._wind_up(top)
        self.timers.close()

    def send(self, to: str, message: object, sender: str | None = None) -> None:
        letter = Letter(message, sender)
        slot = self._slots.get(to)
        if refusal := slot.deliver(letter) if slot else "it is not part of this service":
            self._return(letter, to, refusal, begun=False)

    def health(self) -> list[Health]:
        return [slot.health() for slot in self._all()]

    def healthy(self) -> bool:
        """False when supervision itself has stalled or an essential child has failed: time for a full restart."""
        patrolling = time.monotonic() - self._patrolled_at < 8 * self._patrol_every
        return patrolling and not any(slot.essential and slot.state == "failed" for slot in self._top)

    def in_progress(self, name: str) -> list[object]:
        """The messages that an actor and its children have not finished with."""
        family = self._slots[name].family() if name in self._slots else []
        return [message for slot in family for message in slot.in_progress()]

    def crashed(self, slot: Slot, actor: Actor | None, error: BaseException) -> None:
        log.error("actor crashed", actor=slot.name, exc_info=error)
        self._replace(slot, actor, describe(error))

    def start_child(self, child: Child, parent: Slot) -> None:
        self._launch(self._enrol(child, parent))

    def stop_child(self, name: str, reason: str) -> None:
        """Its name is free at once, and its unfinished mail goes back to the senders."""
        slot = self._slots.pop(name, None)
        if slot is None or slot.parent is None:
            return
        for child in list(slot.children):
            self.stop_child(child.name, reason)
        slot.parent.children.remove(slot)
        with slot.lock:
            actor = _actor_in(slot)
            begun = slot.vacate()
            unread = list(slot.waiting)
            slot.state = "stopped"
        del self._builders[slot]
        # What is stuck stays in sight.
        slot.parent.side_work |= slot.side_work.copy()
        self._return_all(slot, begun, unread, reason)
        if actor:
            _dismiss(actor)
            threading.Thread(target=_close, args=(slot, actor), name="close", daemon=True).start()

    def rename(self, old: str, new: str) -> None:
        self._slots[new] = slot = self._slots.pop(old)
        slot.name = new

    def _all(self) -> list[Slot]:
        return [slot for top in self._top for slot in top.family()]

    def _enrol(self, child: Child, parent: Slot | None) -> Slot:
        if child.name in self._slots:
            raise ValueError(f"{child.name} is in the tree already")
        self._slots[child.name] = slot = Slot(child.name, child.policy, essential=child.essential, parent=parent)
        self._builders[slot] = child.build
        if parent:
            parent.children.append(slot)
        return slot

    def _launch(self, slot: Slot) -> None:
        build = self._builders.get(slot)
        if build is None:
            return
        try:
            actor = build(Link(self, slot))
        except BaseException as error:  # noqa: BLE001 - a failed start is a crash like any other
            self.crashed(slot, None, error)
            return
        if not slot.install(actor):
            return
        # Actor.start() would build the actor itself, and the child's declaration knows how.
        pykka.ActorRegistry.register(actor.actor_ref)
        actor._start_actor_loop()

    @staticmethod
    def _drain(slot: Slot) -> None:
        if actor := _actor_in(slot):
            drained = threading.Event()
            actor.soon(drained.set)
            drained.wait(slot.policy.stop_within)

    def _wind_up(self, slot: Slot) -> None:
        if slot.parent:
            self._drain(slot)
        if actor := _actor_in(slot):
            _close_in_time(slot, actor)
        with slot.lock:
            slot.vacate()
            slot.state = "stopped"
        if actor:
            actor.actor_ref.stop(block=False)

    def _replace(self, slot: Slot, actor: Actor | None, reason: str) -> None:
        policy = slot.policy
        with slot.lock:
            if actor is not slot.actor or slot.state == "stopped":
                return
            begun = slot.vacate()
            unread = []
            failures = slot.count_failure(reason)
            was_failed = slot.state == "failed"
            failed = was_failed or failures > policy.restarts
            slot.state = "failed" if failed else "restarting"
            if failed and not slot.essential:
                unread = list(slot.waiting)
                slot.waiting.clear()
        if actor:
            _dismiss(actor)
        for child in list(slot.children):
            self.stop_child(child.name, reason)
        self._return_all(slot, begun, unread, reason)
        if failed and not was_failed:
            log.error("actor keeps failing", actor=slot.name, retry_in=policy.slow_retry)
            if slot.parent:
                self.send(slot.parent.name, ChildFailed(slot.name, reason))
            else:
                self._escalate(slot.health())
        slot.settled.set()
        delay = policy.slow_retry if failed else policy.first_backoff * 2 ** (failures - 1)
        threading.Thread(target=self._restart, args=(slot, actor, delay), name="restart", daemon=True).start()

    def _restart(self, slot: Slot, old: Actor | None, delay: float) -> None:
        if old:
            _close_in_time(slot, old)
        if not self._stopping.wait(delay):
            slot.count_restart()
            self._launch(slot)

    def _return_all(self, slot: Slot, begun: list[Letter], unread: list[Letter], reason: str) -> None:
        for letter in begun + unread:
            self._return(letter, slot.name, reason, begun=letter in begun)

    def _return(self, letter: Letter, actor: str, reason: str, *, begun: bool) -> None:
        if letter.sender and not isinstance(letter.message, Undelivered):
            self.send(letter.sender, Undelivered(letter.message, actor, reason, begun))

    def _patrol(self) -> None:
        now = time.monotonic()
        # After the whole process was paused, every handler looks stuck.
        paused = now - self._patrolled_at > 4 * self._patrol_every
        self._patrolled_at = now
        for slot in self._all():
            with slot.lock:
                if paused and slot.busy_since:
                    slot.busy_since = now
                actor, since, limit = _actor_in(slot), slot.busy_since, slot.policy.stuck_after
            if actor and since and now - since > limit:
                log.error("actor is stuck", actor=slot.name)
                self._replace(slot, actor, f"stuck for over {limit:g} s")
            _patrol_side_work(slot, now)
        self.timers.after(self._patrol_every, self._patrol)


def _patrol_side_work(slot: Slot, now: float) -> None:
    for work in list(slot.side_work):
        if work.ended:
            slot.side_work.discard(work)
        elif work.has_just_stuck(now):
            log.warning("work is stuck", actor=slot.name)
            if work.on_stuck:
                work.on_stuck()


def _actor_in(slot: Slot) -> Actor | None:
    return cast(Actor | None, slot.actor)


def _dismiss(actor: Actor) -> None:
    pykka.ActorRegistry.unregister(actor.actor_ref)
    actor.actor_ref.stop(block=False)


def _close(slot: Slot, actor: Actor) -> None:
    try:
        actor.close()
    except BaseException as error:
        log.error("actor did not close cleanly", actor=slot.name, exc_info=error)


def _close_in_time(slot: Slot, actor: Actor) -> None:
    closing = threading.Thread(target=_close, args=(slot, actor), name="close", daemon=True)
    closing.start()
    closing.join(slot.policy.stop_within)
