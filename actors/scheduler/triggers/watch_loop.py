"""The thread that asks each watcher of one machine in turn. One that hangs is left behind with that thread."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.hung_disks import refuse_if_disk_hung
from actors.common.runtime.task_actor import DISK_PATIENCE
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.triggers.records import Trigger
from actors.scheduler.triggers.watchers import News, Readings, Watcher
from supervisors.side_work import SideWork, waiting

ROUND_SECONDS = 2
LONGEST_LOOK = 30
_HUNG = "it does not answer"


@dataclass
class _Post:
    watcher: Watcher | None = None
    looked_at: float = 0
    trouble: str = ""
    # A thread is inside its watcher.
    occupied: bool = False


class WatchLoop:
    def __init__(
        self,
        actor: FridayActor,
        host: str,
        is_busy: Callable[[int], bool],
        tell: Callable[[int, News | None, str], None],
        troubled: Callable[[int, str], None],
    ) -> None:
        """On the actor's thread, `tell` gets a trigger's number, news and state; `troubled` why it is not watched."""
        self._actor = actor
        self._host = host
        self._is_busy = is_busy
        self._look_until = 0.0
        self._tell = tell
        self._troubled = troubled
        self._wanted: dict[int, Trigger] = {}
        self._posts: dict[int, _Post] = {}
        self._changed = threading.Event()
        self._closed = False
        # That of the one thread which may go on to another watcher.
        self._current: SideWork | None = None

    def watch(self, triggers: list[Trigger]) -> None:
        self._wanted = {trigger.id: trigger for trigger in triggers}
        self._changed.set()
        if triggers and not self._current:
            self._start()

    def close(self) -> None:
        self._closed = True
        self.watch([])

    def _start(self) -> None:
        work = self._current = SideWork("Watching for triggers", DISK_PATIENCE)
        work.on_stuck = partial(self._actor.soon, partial(self._leave_behind, work))
        self._actor.beside(partial(self._run, work), patrolled=work)

    def _leave_behind(self, work: SideWork) -> None:
        if work is not self._current:
            return
        for number, post in list(self._posts.items()):
            if post.occupied:
                self._report(number, post, _HUNG)
        self._changed.set()
        self._start()

    def _run(self, work: SideWork) -> None:
        while work is self._current and (self._posts or not self._closed):
            with waiting():
                self._changed.wait(ROUND_SECONDS if self._posts else None)
            self._changed.clear()
            self._round(work)

    def _round(self, work: SideWork) -> None:
        wanted = self._wanted
        now = clock.now()
        readings = Readings(self._actor.shared.machine(self._host, "/", self._check_time))
        for number in self._posts.keys() - wanted.keys():
            post = self._posts.pop(number)
            if post.watcher and not post.occupied:
                post.watcher.close()
        for number, trigger in wanted.items():
            if work is not self._current:
                return
            post = self._posts.setdefault(number, _Post())
            # Rounds are counted on the clock, so that watchers of one kind share their readings.
            every = (trigger.condition.every or post.watcher.every) if post.watcher and not post.trouble else 60
            if not post.occupied and (every <= ROUND_SECONDS or now // every != post.looked_at // every):
                with work.step(f"Watching for trigger {number}", trigger.watched_paths):
                    self._look(trigger, post, now, readings)

    def _look(self, trigger: Trigger, post: _Post, now: float, readings: Readings) -> None:
        is_first = not post.looked_at
        post.looked_at = now
        post.occupied = True
        self._look_until = time.monotonic() + LONGEST_LOOK
        try:
            refuse_if_disk_hung(self._actor.side_work(), trigger.watched_paths)
            post.watcher = post.watcher or trigger.watcher()
            news = post.watcher.look(now, readings, may_tell=not self._is_busy(trigger.id))
        except (Refusal, OSError) as error:
            self._report(trigger.id, post, getattr(error, "strerror", None) or str(error))
            return
        finally:
            post.occupied = False
        post.trouble = ""
        # The first look may add to the state, but what it has found must not be saved before it is told.
        if news or (is_first and post.watcher.state.keys() - json.loads(trigger.state).keys()):
            state = post.watcher.state if news else post.watcher.state | json.loads(trigger.state)
            self._actor.soon(partial(self._tell, trigger.id, news, json.dumps(state)))

    def _check_time(self) -> None:
        if time.monotonic() > self._look_until:
            raise Refusal(_HUNG)

    def _report(self, number: int, post: _Post, trouble: str) -> None:
        if not post.trouble:
            post.trouble = trouble
            self._actor.soon(partial(self._troubled, number, trouble))
