"""The thread that asks each watcher in turn. A slow disk or program holds up this thread, never a reminder."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass

from actors.common.runtime import clock
from actors.common.toolkit.tool import Refusal
from actors.scheduler.triggers.records import Trigger
from actors.scheduler.triggers.watchers import News, Readings, Watcher

ROUND_SECONDS = 2


@dataclass
class _Post:
    watcher: Watcher | None = None
    looked_at: float = 0
    trouble: str = ""


class WatchLoop:
    def __init__(
        self,
        is_busy: Callable[[int], bool],
        tell: Callable[[int, News | None, str], None],
        troubled: Callable[[int, str], None],
    ) -> None:
        """`tell` gets a trigger's number, its news and its state; `troubled` why it cannot be watched."""
        self._is_busy, self._tell, self._troubled = is_busy, tell, troubled
        self._wanted: dict[int, Trigger] = {}
        self._posts: dict[int, _Post] = {}
        self._changed = threading.Event()
        self._closed = False

    def watch(self, triggers: list[Trigger]) -> None:
        self._wanted = {trigger.id: trigger for trigger in triggers}
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self.watch([])

    def run(self) -> None:
        while not self._closed or self._posts:
            self._changed.wait(ROUND_SECONDS if self._posts else None)
            self._changed.clear()
            wanted, now, readings = self._wanted, clock.now(), Readings()
            for number in self._posts.keys() - wanted.keys():
                if watcher := self._posts.pop(number).watcher:
                    watcher.close()
            for number, trigger in wanted.items():
                post = self._posts.setdefault(number, _Post())
                # Rounds are counted on the clock, so that watchers of one kind share their readings.
                every = post.watcher.every if post.watcher and not post.trouble else 60
                if every == ROUND_SECONDS or now // every != post.looked_at // every:
                    self._look(trigger, post, now, readings)

    def _look(self, trigger: Trigger, post: _Post, now: float, readings: Readings) -> None:
        first, post.looked_at = not post.looked_at, now
        try:
            post.watcher = post.watcher or trigger.watcher()
            news = post.watcher.look(now, readings, may_tell=not self._is_busy(trigger.id))
        except (Refusal, OSError) as error:
            if not post.trouble:
                post.trouble = getattr(error, "strerror", None) or str(error)
                self._troubled(trigger.id, post.trouble)
            return
        post.trouble = ""
        if news or (first and trigger.state == "{}"):
            self._tell(trigger.id, news, json.dumps(post.watcher.state))
