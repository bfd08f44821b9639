"""Setting triggers off, at most once each time, and telling what came of it."""

import json
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.events import LATE_AFTER, Event, Events
from actors.common.text.formatting import bold, italic, lines, one_line, pre
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    SCHEDULER,
    Attachment,
    Body,
    Call,
    Origin,
    Published,
    Reply,
    Scheduled,
    Span,
    Turn,
    new_id,
)
from actors.messages.record import record
from actors.scheduler.times import repeats
from actors.scheduler.triggers.damping import Latch
from actors.scheduler.triggers.records import Trigger, Triggers
from actors.scheduler.triggers.unrecorded import UnrecordedRuns
from actors.scheduler.triggers.watch_loop import WatchLoop
from actors.scheduler.triggers.watchers import News

LINES_SHOWN = 10
_INTERRUPTED = "⚠️ Interrupted: FRIDAY stopped during this. It may have run in part, and I will not run it again."


@record
class _Run:
    trigger: Trigger
    heading: Body


class TriggerRunner:
    """All but `close` is for the actor's thread."""

    def __init__(self, actor: FridayActor) -> None:
        self._actor = actor
        self._shared = actor.shared
        self._store = actor.store
        self._triggers = Triggers(actor.store)
        self._events = Events(actor.store)
        # Commands and prompts that are under way, by the id of their call.
        self._runs: dict[str, _Run] = {}
        # One for each machine, so that a dead host delays no other.
        self._watch_loops: dict[str, WatchLoop] = {}
        self._unrecorded = UnrecordedRuns(actor.settings.data_dir)
        self._has_unrecorded = False

    def close(self) -> None:
        for loop in list(self._watch_loops.values()):
            loop.close()

    def take_stock(self) -> None:
        for number in self._unrecorded.triggers():
            self._has_unrecorded = True
            for trigger in self._triggers.where("id = ?", number):
                self._pass_over(trigger)
        for trigger in self._triggers.where("running"):
            self._conclude(
                trigger, lines(_INTERRUPTED, italic(f"Trigger {trigger.id}: {trigger.title}")), "interrupted"
            )
        if self._shared.settings.triggers or self._triggers.where("from_config"):
            self._triggers.copy_in(self._shared.settings, clock.now(), clock.owners_zone(self._shared))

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
        return repeats.next_after(rule, trigger.due or now, now, clock.owners_zone(self._shared)) if rule else None

    def forget_unrecorded(self) -> None:
        if self._has_unrecorded and not self._store.fault:
            self._store.sync()
            self._unrecorded.clear()
            self._has_unrecorded = False

    def update_watchers(self) -> None:
        active = self._triggers.where("NOT paused")
        watched = [trigger for trigger in active if trigger.condition.kind != "time"]
        for host in {trigger.host for trigger in watched} - self._watch_loops.keys():
            self._watch_loops[host] = WatchLoop(self._actor, host, self._is_running, self._on_news, self._on_trouble)
        for host, loop in self._watch_loops.items():
            loop.watch([trigger for trigger in watched if trigger.host == host])

    def pause_on(self, host: str) -> None:
        for trigger in self._triggers.where("NOT paused"):
            if trigger.host == host:
                self._triggers.update(trigger.id, paused=True)
                text = f"⏸ I paused trigger {trigger.id} ({trigger.title}), because its host was removed."
                self._events.publish(Event("trigger", trigger.chat, (text,), clock.now()))
        self._actor.send(NOTIFIER, Published())
        self.update_watchers()

    def fire_due(self, now: float) -> None:
        for trigger in self._triggers.where("due <= ?", now):
            following = self._following(trigger, now)
            if trigger.paused or self._is_running(trigger.id):
                self._triggers.update(trigger.id, due=following)
            else:
                self._fire(trigger, News(""), trigger.due or now, due=following)

    def awaits(self, call_id: str) -> bool:
        return call_id in self._runs

    def on_result(self, call_id: str, reply: Reply) -> None:
        run = self._runs.pop(call_id)
        command = run.trigger.setting.command
        body = lines(run.heading, italic(f"$ {one_line(command, 200)}") if command else None, reply.body)
        self._store.transact(lambda: self._conclude(run.trigger, body, reply.outcome, reply.files))

    def _is_running(self, number: int) -> bool:
        return any(run.trigger.id == number for run in list(self._runs.values()))

    def _on_news(self, number: int, news: News | None, state: str) -> None:
        for trigger in self._triggers.where("id = ? AND NOT paused", number):
            if news:
                self._fire(trigger, news, clock.now(), state=state)
            else:
                self._triggers.update(number, state=state)

    def _on_trouble(self, number: int, cause: str) -> None:
        for trigger in self._triggers.where("id = ?", number):
            text = f"⚠️ I cannot watch for trigger {number} ({trigger.title}): {cause.rstrip('.')}. I will keep trying."
            self._events.publish(Event("trigger", trigger.chat, (text,), clock.now(), f"trouble.{number}"))
            self._actor.send(NOTIFIER, Published())

    def _shown(self, news: News) -> str:
        found = news.data.splitlines()
        if len(found) > LINES_SHOWN:
            found = [*found[:LINES_SHOWN], "…"]
        return self._shared.redact.strictly("\n".join(found))

    def _heading(self, trigger: Trigger, news: News, due: float) -> Body:
        setting = trigger.setting
        title = news.text or (setting.message if not setting.name else "") or trigger.title
        name = bold(f"{setting.name}: ") if setting.name and news.text else ""
        rows: list[Body | Span | str] = [("✅ " if news.clears else "🔔 ", name, title)]
        if trigger.host:
            rows.insert(0, ("🖥 ", bold(trigger.host)))
        if clock.now() - due > LATE_AFTER:
            rows.append(italic(f"Due {clock.spelled(due, clock.owners_zone(self._shared))}, so this is late."))
        if (shown := self._shown(news)) and shown != trigger.condition.subject:
            rows.append(pre(shown))
        if setting.message and setting.message != title and not news.clears:
            rows.append(setting.message)
        return lines(*rows)

    def _fire(self, trigger: Trigger, news: News, due: float, /, **columns: object) -> None:
        heading = self._heading(trigger, news, due)
        acts = bool(trigger.setting.command or trigger.setting.prompt) and not news.clears

        def record() -> None:
            self._triggers.update(trigger.id, running=acts, **columns)
            if not acts:
                self._conclude(trigger, heading, "cleared" if news.clears else "fired")

        self._store.transact(record)
        if not acts:
            return
        # On disk first, so that a command which cuts the power does not run again.
        self._store.sync()
        if self._store.fault:
            self._has_unrecorded = True
            if not self._unrecorded.add(trigger.id):
                why = f"⚠️ Not run: {self._store.fault}, so after a restart I might have run it twice."
                self._store.transact(lambda: self._conclude(trigger, lines(heading, why), "not run"))
                return
        self._act(_Run(trigger, heading), news)

    def _act(self, run: _Run, news: News) -> None:
        trigger = run.trigger
        call_id = new_id()
        self._runs[call_id] = run
        if trigger.setting.command:
            args = {"command": trigger.setting.command, "event": (news.data or news.text).replace("\0", "")}
            call = Call("run_approved", args, Origin.SCHEDULE, trigger.chat, Turn(), SCHEDULER, call_id, watched=False)
            self._actor.send(GATE, replace(call, host=trigger.host))
        else:
            cause = f"{news.text}\n{self._shown(news)}".strip()
            asked = Scheduled(call_id, trigger.chat, Turn(), trigger.setting.prompt, cause, SCHEDULER, trigger.source)
            self._actor.send(ROUTER, replace(asked, host=trigger.host))

    def _conclude(self, trigger: Trigger, body: Body, outcome: str, files: tuple[Attachment, ...] = ()) -> None:
        at = clock.spelled(clock.now(), clock.owners_zone(self._shared))
        self._triggers.update(trigger.id, running=False, last=f"last {at}: {outcome}")
        self._actor.log.info("trigger", trigger=trigger.id, outcome=str(outcome))
        if trigger.setting.notify_remote:
            # What repeats by the clock piles up in an outage, so only the latest of each outcome is kept.
            key = f"trigger.{trigger.id}.{outcome}" if trigger.condition.kind == "time" and not files else new_id()
            self._events.publish(Event("trigger", trigger.chat, body, clock.now(), key, files=files))
            self._actor.soon(lambda: self._actor.send(NOTIFIER, Published()))
        if trigger.is_one_off:
            self._triggers.remove(trigger.id)
            self._actor.soon(self.update_watchers)
