import queue
import sys
import threading
from functools import partial

import pytest

from supervisors.actor import Actor, Child
from supervisors.side_work import SideWork, waiting
from supervisors.spec import ChildFailed, Policy, Undelivered
from supervisors.supervisor import Supervisor
from tests.support.process import eventually


class Recorder(Actor):
    """Runs a message that is a function, and reports any other."""

    def __init__(self, link, events, on_open=None):
        super().__init__(link)
        self.events, self.on_open = events, on_open

    def open(self):
        if self.on_open:
            self.on_open()
        self.events.put((self.name, "open"))

    def close(self):
        self.events.put((self.name, "close"))

    def handle(self, message):
        message(self) if callable(message) else self.events.put((self.name, message))


class Tree:
    def __init__(self, on_open=None, essential=False, **policy):
        self.events, self.heard, self.escalated = queue.Queue(), queue.Queue(), queue.Queue()
        children = [
            Child("sender", partial(Recorder, events=self.heard)),
            Child("worker", partial(Recorder, events=self.events, on_open=on_open), essential, Policy(**policy)),
        ]
        self.supervisor = Supervisor(children, self.escalated.put)
        self.supervisor.start()
        self.heard.get(timeout=5)

    def send(self, *messages):
        for message in messages:
            self.supervisor.send("worker", message, "sender")

    def next(self, number):
        return [self.events.get(timeout=10)[1] for _ in range(number)]

    def returned(self):
        return self.heard.get(timeout=10)[1]

    def health(self):
        return self.supervisor.health()[1]


@pytest.fixture
def tree():
    trees = []
    yield lambda **options: trees.append(Tree(**options)) or trees[-1]
    for made in trees:
        made.supervisor.stop()


def boom(actor):
    raise RuntimeError("boom")


def test_starts_in_order_and_stops_in_reverse_after_the_mail():
    events = queue.Queue()
    supervisor = Supervisor(Child(name, partial(Recorder, events=events)) for name in "abc")
    supervisor.start()
    supervisor.send("c", "last word")
    supervisor.stop()
    assert [" ".join(event) for event in events.queue] == [
        *("a open", "b open", "c open", "c last word", "c close", "b close", "a close")
    ]


@pytest.mark.parametrize("poison, reason", [(boom, "RuntimeError: boom"), (lambda _: sys.exit(2), "SystemExit: 2")])
def test_waiting_mail_survives_and_the_poison_is_returned(tree, poison, reason):
    made, gate = tree(), threading.Event()
    made.send(lambda _: gate.wait(), poison, "one", "two")
    gate.set()
    assert made.next(5) == ["open", "close", "open", "one", "two"]
    assert made.returned() == Undelivered(poison, "worker", reason, begun=True)
    assert (made.health().restarts, made.health().last_error) == (1, reason)
    assert made.supervisor.health()[0].restarts == 0


def test_held_work_is_returned_and_released_work_is_not(tree):
    made = tree()
    kept, done = (lambda actor: actor.hold("kept")), (lambda actor: actor.hold("done"))
    made.send(kept, done, lambda actor: actor.release("done"), boom)
    assert [made.returned().message, made.returned().message] == [kept, boom]


def test_an_error_beside_the_mailbox_is_a_crash(tree):
    made = tree()
    made.send(lambda actor: actor.beside(lambda: 1 / 0))
    assert made.next(3) == ["open", "close", "open"]
    assert "ZeroDivisionError" in made.health().last_error


def test_a_stuck_actor_is_replaced_and_not_heard_when_it_wakes(tree):
    made, wake, woke = tree(stuck_after=0.4), threading.Event(), threading.Event()

    def stuck(actor):
        wake.wait()
        actor.send("sender", "from the past")
        actor.soon(lambda: made.events.put(("", "stale timer")))
        woke.set()

    made.send(stuck, "after")
    assert made.next(4) == ["open", "close", "open", "after"]
    assert "stuck" in made.returned().reason
    wake.set()
    assert woke.wait(10)
    made.send(lambda actor: actor.send("sender", "from the present"), "end")
    assert made.returned() == "from the present"
    assert made.next(1) == ["end"]


def test_a_failed_start_is_retried_with_its_mail(tree):
    attempts = iter([0, 0, 1])
    made = tree(on_open=lambda: 1 / next(attempts))
    made.send("early")
    assert made.next(4) == ["close", "close", "open", "early"]


def test_repeated_failure_escalates_returns_mail_and_recovers(tree):
    broken = [True]
    made = tree(on_open=lambda: 1 / (not broken), restarts=2, slow_retry=0.1)
    assert made.escalated.get(timeout=10).state == "failed"
    made.send("hello")
    returned = made.returned()
    assert (returned.message, returned.begun) == ("hello", False)
    assert made.supervisor.healthy()
    broken.clear()
    eventually(lambda: made.health().state == "running")
    assert made.escalated.empty()


def test_a_failed_essential_child_makes_the_tree_unhealthy(tree):
    made = tree(essential=True, restarts=0)
    assert made.supervisor.healthy()
    made.send(boom, "kept")
    made.escalated.get(timeout=10)
    assert not made.supervisor.healthy()
    assert made.health().mailbox == 1


def test_a_full_mailbox_returns_mail(tree):
    made, busy, gate = tree(mailbox_limit=2), threading.Event(), threading.Event()
    made.send(lambda _: (busy.set(), gate.wait()))
    assert busy.wait(10)
    made.send(1, 2, 3)
    assert made.returned() == Undelivered(3, "worker", "its mailbox is full", begun=False)
    gate.set()


def test_a_cancelled_timer_never_fires(tree):
    made = tree()

    def set_timers(actor):
        actor.later(0, lambda: made.events.put(("", "cancelled"))).cancel()
        actor.later(0.01, lambda: made.events.put(("", "fired")))

    made.send(set_timers)
    assert made.next(2) == ["open", "fired"]


def adopt(made, name, **policy):
    events = queue.Queue()
    made.send(lambda actor: actor.start_child(Child(name, partial(Recorder, events=events), policy=Policy(**policy))))
    assert events.get(timeout=10) == (name, "open")
    return events


def restarts(made):
    return {health.name: health.restarts for health in made.supervisor.health()}


def test_a_child_that_was_started_at_run_time_fails_alone(tree):
    made = tree()
    first, second = adopt(made, "worker/1"), adopt(made, "worker/2")
    made.supervisor.send("worker/1", boom, "sender")
    assert [first.get(timeout=10)[1] for _ in range(2)] == ["close", "open"]
    assert made.returned().actor == "worker/1"
    assert restarts(made) == {"sender": 0, "worker": 1, "worker/1": 1, "worker/2": 0}
    assert second.empty() and made.next(1) == ["open"] and made.events.empty()


def test_children_stop_with_their_parent_and_their_work_is_returned(tree):
    made = tree()
    child = adopt(made, "worker/1")
    made.supervisor.send("worker/1", held := lambda actor: actor.hold("kept"), "sender")
    made.supervisor.send("worker/1", "seen")
    assert child.get(timeout=10)[1] == "seen"
    assert held in made.supervisor.in_progress("worker")
    made.send(boom)
    assert child.get(timeout=10)[1] == "close"
    assert made.returned() == Undelivered(held, "worker/1", "RuntimeError: boom", begun=True)
    assert "worker/1" not in made.supervisor


def test_a_child_that_keeps_failing_is_its_parents_to_deal_with(tree):
    made = tree()
    adopt(made, "worker/1", restarts=0)
    made.supervisor.send("worker/1", boom)
    assert made.next(2) == ["open", ChildFailed("worker/1", "RuntimeError: boom")]
    assert made.escalated.empty()
    made.supervisor.stop_child("worker/1", "it keeps failing")
    assert list(restarts(made)) == ["sender", "worker"]


def test_work_beside_the_mailbox_is_stuck_only_while_it_is_blocked_unannounced(tree):
    made, release, told = tree(stuck_after=0.8), threading.Event(), threading.Event()

    def rightly_wait():
        with waiting():
            release.wait()

    made.send(lambda actor: actor.beside(rightly_wait, patrolled=SideWork("waiting", 0.01)))
    made.send(lambda actor: actor.beside(release.wait, patrolled=SideWork("blocked", 0.2, told.set)))
    assert told.wait(10)
    assert (made.health().stuck, made.health().restarts) == (("blocked",), 0)
    release.set()
    eventually(lambda: not made.health().stuck)
