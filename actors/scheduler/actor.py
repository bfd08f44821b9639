"""The scheduler: wakes when something is due, and publishes what comes of it."""

import json

from actors.common.runtime import clock
from actors.common.runtime.actor import Shared
from actors.common.runtime.events import LATE_AFTER, Event, Events
from actors.common.runtime.task import TaskActor
from actors.common.text.formatting import bold, italic, lines, one_line, pre
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    Body,
    Call,
    Origin,
    Published,
    Reply,
    Result,
    Scheduled,
    Turn,
    ZoneChanged,
    new_id,
)
from actors.scheduler.goals import records as goals
from actors.scheduler.reminders import tools as reminders
from actors.scheduler.times import repeats
from actors.scheduler.triggers.damping import Latch
from actors.scheduler.triggers.records import Trigger, Triggers
from actors.scheduler.triggers.unrecorded import UnrecordedRuns
from actors.scheduler.triggers.watch_loop import WatchLoop
from actors.scheduler.triggers.watchers import News
from supervisors.actor import Link
from supervisors.spec import Undelivered
from supervisors.timers import Timer

# Timers stand still in suspend and know nothing of the clock being set, so the clock is read this often.
GLANCE_EVERY = 1
REVIEW_EVERY = 600
# As for cron, a clock that goes back further than this was wrong, and repeats start from the new time.
CORRECTION = 3 * 3600
LINES_SHOWN = 10


class SchedulerActor(TaskActor):
    in_order = ("remind", "list_reminders", "goal", "list_goals", "add_trigger", "list_triggers")

    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._triggers, self._events = Triggers(self.store), Events(self.store)
        # By the id of its turn: a trigger whose command or prompt is under way, and its heading.
        self._running: dict[str, tuple[Trigger, Body]] = {}
        self._watch_loop = WatchLoop(
            self._is_running,
            lambda *report: self.soon(lambda: self._on_news(*report)),
            lambda *report: self.soon(lambda: self._on_trouble(*report)),
        )
        self._runs_triggers, self._looking = shared.mode == "full", False
        self._unrecorded = UnrecordedRuns(self.settings.data_dir)
        self._has_unrecorded = False
        self._timer: Timer | None = None
        self._planned_at = self._next_due = 0.0

    def open(self) -> None:
        self._timer = self.later(0.05, self._begin)

    def _begin(self) -> None:
        if self._runs_triggers:
            self.store.transact(self._take_stock)
        self._tick()
        self._update_watch_loop()

    def _take_stock(self) -> None:
        for number in self._unrecorded.triggers():
            self._has_unrecorded = True
            for trigger in self._triggers.where("id = ?", number):
                self._pass_over(trigger)
        for trigger in self._triggers.where("running"):
            self._conclude(
                trigger,
                ("⚠️ Interrupted: FRIDAY stopped during this. It may have run in part, and I will not run it again.",),
                "interrupted",
            )
        if self.settings.triggers or self._triggers.where("from_config"):
            self._triggers.copy_in(self.settings, clock.now(), clock.owners_zone(self.shared))

    def _pass_over(self, trigger: Trigger) -> None:
        """It has run since it was last saved, so what is saved must not set it off again."""
        now = clock.now()
        if trigger.is_one_off:
            self._triggers.remove(trigger.id)
        elif trigger.condition.kind != "time":
            state = Latch.raised_at(now) if trigger.condition.kind in ("gauge", "unit") else {}
            self._triggers.update(trigger.id, state=json.dumps(state))
        elif trigger.due and trigger.due <= now:
            self._triggers.update(trigger.id, due=self._following(trigger, now))

    def _following(self, trigger: Trigger, now: float) -> float | None:
        rule = trigger.condition.subject
        return repeats.next_after(rule, trigger.due or now, now, clock.owners_zone(self.shared)) if rule else None

    def _forget_unrecorded(self) -> None:
        if self._has_unrecorded and not self.store.fault:
            self.store.sync()
            self._unrecorded.clear()
            self._has_unrecorded = False

    def close(self) -> None:
        super().close()
        self._watch_loop.close()

    def receive(self, message: object) -> None:
        match message:
            case Result(call, reply) if call.turn.id in self._running:
                self._on_result(call, reply)
            case Undelivered(Scheduled() as lost, _, reason):
                self._on_result(Call("", {}, Origin.SCHEDULE, lost.chat, lost.turn), Reply((f"⚠️ {reason}",), ok=False))
            case ZoneChanged():
                self._tick()
            case _:
                super().receive(message)

    def finish(self, call: Call, reply: Reply) -> None:
        super().finish(call, reply)
        self._tick()
        if call.tool in ("add_trigger", "change_trigger"):
            self._update_watch_loop()

    # Time

    def _glance(self) -> None:
        self._forget_unrecorded()
        now = clock.now()
        if not self._planned_at <= now < self._next_due:
            self._tick()
        else:
            self._timer = self.later(min(self._next_due - now, GLANCE_EVERY), self._glance)

    def _tick(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._forget_unrecorded()
        now = self._planned_at = clock.now()
        if not self.store.execute(
            "SELECT 1 FROM reminders UNION ALL SELECT 1 FROM goals UNION ALL SELECT 1 FROM triggers LIMIT 1"
        ):
            return
        zone = clock.owners_zone(self.shared)

        def work() -> None:
            self._realign(now)
            reminders.fire(self.store, now, zone)
            reminders.prune(self.store, now)
            goals.review(self.store, self.settings, now, zone)

        self.store.transact(work)
        for trigger in self._triggers.where("due <= ?", now) if self._runs_triggers else ():
            self._on_time(trigger, now)
        self.send(NOTIFIER, Published())
        tables = ("reminders", "triggers")[: 1 + self._runs_triggers]
        dues = [self.store.execute(f"SELECT min(due) FROM {table}")[0][0] for table in tables]
        dues += [at for at, _ in goals.check_in_times(self.settings, now, zone) if at > now]
        self._next_due = min([now + REVIEW_EVERY, *filter(None, dues)])
        self._timer = self.later(min(max(self._next_due - clock.now(), 0), GLANCE_EVERY), self._glance)

    def _realign(self, now: float) -> None:
        """Move repeats to a new zone, or back from a clock that was far ahead."""
        zone = clock.owners_zone(self.shared)
        corrected = float(self.store.get("scheduler:seen_at") or 0) > now + CORRECTION
        if corrected or self.store.get("scheduler:zone") not in (None, str(zone)):
            sql = "SELECT 'reminders', id, rule, due FROM reminders UNION ALL SELECT 'triggers', id, json_extract(condition, '$.subject'), due FROM triggers"
            for table, number, rule, due in self.store.execute(sql):
                if rule and due and due > now:
                    self.store.execute(
                        f"UPDATE {table} SET due = ? WHERE id = ?", (repeats.next_after(rule, due, now, zone), number)
                    )
            self.store.set("goals:checked_in", str(now))
        self.store.set("scheduler:zone", str(zone))
        self.store.set("scheduler:seen_at", str(now))

    # Triggers

    def _update_watch_loop(self) -> None:
        watched = [trigger for trigger in self._triggers.where("NOT paused") if trigger.condition.kind != "time"]
        self._watch_loop.watch(watched)
        if watched and self._runs_triggers and not self._looking:
            self._looking = True
            self.beside(self._watch_loop.run)

    def _is_running(self, number: int) -> bool:
        return any(trigger.id == number for trigger, *_ in list(self._running.values()))

    def _on_time(self, trigger: Trigger, now: float) -> None:
        due, following = trigger.due or now, self._following(trigger, now)
        if trigger.paused or self._is_running(trigger.id):
            self._triggers.update(trigger.id, due=following)
        else:
            self._fire(trigger, News(""), due, due=following)

    def _on_news(self, number: int, news: News | None, state: str) -> None:
        for trigger in self._triggers.where("id = ? AND NOT paused", number):
            if news:
                self._fire(trigger, news, clock.now(), state=state)
            else:
                self._triggers.update(number, state=state)

    def _on_trouble(self, number: int, cause: str) -> None:
        for trigger in self._triggers.where("id = ?", number):
            body = (
                f"⚠️ I cannot watch for trigger {number} ({trigger.title}): {cause.rstrip('.')}. I will keep trying.",
            )
            self._events.publish(Event("trigger", trigger.chat, body, clock.now(), f"trouble.{number}"))
            self.send(NOTIFIER, Published())

    def _fire(self, trigger: Trigger, news: News, at: float, /, **columns: object) -> None:
        setting, found = trigger.setting, news.data.splitlines()
        missed = clock.now() - at > LATE_AFTER
        shown = self.shared.redact.strictly("\n".join(found[:LINES_SHOWN] + ["…"] * (len(found) > LINES_SHOWN)))
        title = news.text or (setting.message if not setting.name else "") or trigger.title
        heading = lines(
            ("✅ " if news.clears else "🔔 ", bold(f"{setting.name}: ") if setting.name and news.text else "", title),
            *[italic(f"Due {clock.spelled(at, clock.owners_zone(self.shared))}, so this is late.")] * missed,
            *[pre(shown)] * bool(shown and shown != trigger.condition.subject),
            *[setting.message] * bool(setting.message and setting.message != title and not news.clears),
        )
        acts = bool(setting.command or setting.prompt) and not news.clears

        def record() -> None:
            self._triggers.update(trigger.id, running=acts, **columns)
            if not acts:
                self._conclude(trigger, heading, "cleared" if news.clears else "fired")

        self.store.transact(record)
        if not acts:
            return
        # On disk first, so that a command which cuts the power does not run again.
        self.store.sync()
        if self.store.fault:
            self._has_unrecorded = True
            if not self._unrecorded.add(trigger.id):
                why = f"⚠️ Not run: {self.store.fault}, so after a restart I might have run it twice."
                self.store.transact(lambda: self._conclude(trigger, lines(heading, why), "not run"))
                return
        turn, event = Turn(), (news.data or news.text).replace("\0", "")
        self._running[turn.id] = (trigger, heading)
        if setting.command:
            args = {"command": setting.command, "event": event}
            self.send(GATE, Call("run_approved", args, Origin.SCHEDULE, trigger.chat, turn, self.name, watched=False))
        else:
            cause = f"{news.text}\n{shown}".strip()
            self.send(ROUTER, Scheduled(trigger.chat, turn, setting.prompt, cause, self.name, trigger.source))

    def _on_result(self, call: Call, reply: Reply) -> None:
        trigger, heading = self._running.pop(call.turn.id)
        command = [italic(f"$ {one_line(trigger.setting.command, 200)}")] * bool(trigger.setting.command)
        outcome = reply.outcome or ("done" if reply.ok else "failed")
        self.store.transact(lambda: self._conclude(trigger, lines(heading, *command, reply.body), outcome, reply))

    def _conclude(self, trigger: Trigger, body: Body, outcome: str, reply: Reply | None = None) -> None:
        at = clock.spelled(clock.now(), clock.owners_zone(self.shared))
        self._triggers.update(trigger.id, running=False, last=f"last {at}: {outcome}")
        self.log.info("trigger", trigger=trigger.id, outcome=outcome)
        files = reply.files if reply else ()
        if trigger.setting.notify_remote:
            # What repeats by the clock piles up in an outage, so only the latest of each outcome is kept.
            key = f"trigger.{trigger.id}.{outcome}" if trigger.condition.kind == "time" and not files else new_id()
            body = lines(body, *[italic(f"Trigger {trigger.id}: {trigger.title}")] * (outcome == "interrupted"))
            self._events.publish(Event("trigger", trigger.chat, body, clock.now(), key, files=files))
            self.soon(lambda: self.send(NOTIFIER, Published()))
        if trigger.is_one_off:
            self._triggers.remove(trigger.id)
            self.soon(self._update_watch_loop)
