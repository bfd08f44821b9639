"""The scheduler: wakes when something is due, and has it done."""

from datetime import tzinfo
from typing import TYPE_CHECKING

from actors.common.runtime import clock
from actors.common.runtime.actor import Shared
from actors.common.runtime.task_actor import TaskActor
from actors.common.settings import TriggerSetting
from actors.common.storage.heartbeats import Heartbeats
from actors.common.text.formatting import fail
from actors.messages import (
    NOTIFIER,
    Call,
    HeardFrom,
    HostRemoved,
    Published,
    Reply,
    Result,
    Scheduled,
    Show,
    Source,
    TriggersChanged,
    ZoneChanged,
)
from actors.scheduler.checks.tools import CheckTools
from actors.scheduler.goals import records as goals
from actors.scheduler.reminders import firing as reminders
from actors.scheduler.triggers.condition import Condition
from actors.scheduler.triggers.records import MOST_TRIGGERS, Triggers
from actors.scheduler.triggers.runner import TriggerRunner
from supervisors.actor import Link
from supervisors.spec import Undelivered
from supervisors.timers import Timer

if TYPE_CHECKING:
    from actors.scheduler.checks.monitor import Monitor

# Timers stand still in suspend and know nothing of the clock being set, so the clock is read this often.
GLANCE_EVERY = 1
REVIEW_EVERY = 600
# As for cron, a clock that goes back further than this was wrong, and repeats start from the new time.
CORRECTION = 3 * 3600
# For a check that a sender asks for: a day, and an hour's grace.
NEW_HEARTBEAT_HOURS = 25
GATHER_ADDED_FOR = 2


class SchedulerActor(TaskActor):
    works_on_files = True

    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._triggers = Triggers(self.store)
        self._runner = TriggerRunner(self) if shared.mode == "full" else None
        self._monitor: Monitor | None = None
        self._check_tools = CheckTools(self, self._need_monitor)
        self.holders |= {CheckTools: self._check_tools}
        self._added_by_senders: list[str] = []
        self._timer: Timer | None = None
        self._has_begun = False
        self._planned_at = 0.0
        self._next_due = 0.0

    def open(self) -> None:
        self.later(0.05, self._begin)

    def _begin(self) -> None:
        if self._has_begun:
            return
        self._has_begun = True
        if self._runner:
            self.store.transact(self._runner.take_stock)
            Heartbeats(self.store).keep_only({check.condition.subject for check in self._triggers.checks()})
            self._update_watching()
        self._tick()

    def _update_watching(self) -> None:
        if self._runner and self._has_begun:
            self._runner.update_watchers()
            if (checks := self._triggers.checks()) or self._monitor:
                self._need_monitor().watch(checks)

    def _need_monitor(self) -> "Monitor":
        from actors.scheduler.checks.monitor import Monitor

        self._begin()
        assert self._runner, "its tools refuse where no trigger runs"
        self._monitor = self._monitor or Monitor(self, self._runner)
        return self._monitor

    def _expect_heartbeat(self, name: str) -> None:
        self._begin()
        when = f"heartbeat {name} misses {NEW_HEARTBEAT_HOURS} hours"
        condition = Condition("heartbeat", name, limit=NEW_HEARTBEAT_HOURS * 3600)
        known = self._triggers.where()
        is_known = any((each.condition.kind, each.condition.subject) == ("heartbeat", name) for each in known)
        if len(known) >= MOST_TRIGGERS and not is_known:
            Heartbeats(self.store).forget(name)
        elif not is_known:
            chat = self.settings.home_chat
            number = self._triggers.add(chat, condition, TriggerSetting(when), None, {}, source=Source.OUTSIDE)
            if not self._added_by_senders:
                self.later(GATHER_ADDED_FOR, self._tell_of_added)
            self._added_by_senders.append(f"trigger {number}: {when}")
        self._update_watching()
        self._tick()

    def _tell_of_added(self) -> None:
        added, self._added_by_senders = self._added_by_senders, []
        self.send(NOTIFIER, Show(self.settings.home_chat, ("📨 A sender has added ", "\n".join(added))))

    def close(self) -> None:
        super().close()
        self._check_tools.painter.close()
        if self._runner:
            self._runner.close()
        if self._monitor:
            self._monitor.close()

    def receive(self, message: object) -> None:
        runner = self._runner
        match message:
            case Result(call, reply) if runner and runner.awaits(call.id):
                runner.on_result(call.id, reply)
            case Undelivered(Scheduled(call_id), _, reason) if runner and runner.awaits(call_id):
                runner.on_result(call_id, fail(f"⚠️ {reason}"))
            case TriggersChanged():
                self._update_watching()
            case HeardFrom(heartbeat, is_new):
                if runner and is_new:
                    self._expect_heartbeat(heartbeat)
                if self._monitor:
                    self._monitor.heard_from(heartbeat)
            case HostRemoved(host):
                if runner:
                    runner.pause_on(host)
                self._update_watching()
            case ZoneChanged():
                self._tick()
            case _:
                super().receive(message)

    def finish(self, call: Call, reply: Reply) -> None:
        super().finish(call, reply)
        self._tick()

    def _look_around(self) -> None:
        if self._runner:
            self._runner.glance()
        if self._monitor:
            self._monitor.glance()

    def _glance(self) -> None:
        self._look_around()
        now = clock.now()
        if self._planned_at <= now < self._next_due:
            self._timer = self.later(min(self._next_due - now, GLANCE_EVERY), self._glance)
        else:
            self._tick()

    def _tick(self) -> None:
        # A request may come first, and nothing may fire before stock is taken.
        if not self._has_begun:
            return
        if self._timer:
            self._timer.cancel()
        self._look_around()
        now = self._planned_at = clock.now()
        if not (reminders.exist(self.store) or goals.exist(self.store) or self._triggers.exist()):
            return
        zone = clock.owners_zone(self.shared)

        def work() -> None:
            self._realign(now, zone)
            reminders.fire(self.store, now, zone)
            reminders.prune(self.store, now)
            goals.review(self.store, self.settings, now, zone)

        self.store.transact(work)
        if self._runner:
            self._runner.fire_due(now)
        self.send(NOTIFIER, Published())
        self._next_due = self._first_due(now, zone)
        self._timer = self.later(min(max(self._next_due - clock.now(), 0), GLANCE_EVERY), self._glance)

    def _first_due(self, now: float, zone: tzinfo) -> float:
        dues = [now + REVIEW_EVERY, reminders.next_due(self.store)]
        if self._runner:
            dues.append(self._triggers.next_due())
        dues += [at for at, _ in goals.check_in_times(self.settings, now, zone) if at > now]
        return min(due for due in dues if due)

    def _realign(self, now: float, zone: tzinfo) -> None:
        """Move repeats to a new zone, or back from a clock that was far ahead."""
        corrected = float(self.store.get("scheduler:seen_at") or 0) > now + CORRECTION
        if corrected or self.store.get("scheduler:zone") not in (None, str(zone)):
            reminders.realign(self.store, now, zone)
            self._triggers.realign(now, zone)
            goals.skip_check_ins(self.store, now)
        self.store.set("scheduler:zone", str(zone))
        self.store.set("scheduler:seen_at", str(now))
