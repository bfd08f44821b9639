"""Setting triggers off, at most once each time, and telling what came of it."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.events import LATE_AFTER, Event, Events
from actors.common.text.formatting import bold, italic, lines, one_line, plain, pre
from actors.common.text.quantities import duration
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    SCHEDULER,
    Body,
    Button,
    Call,
    Origin,
    Published,
    Reply,
    Scheduled,
    Span,
    Status,
    Turn,
    new_id,
)
from actors.scheduler.times import repeats
from actors.scheduler.triggers.condition import WATCHED_KINDS
from actors.scheduler.triggers.records import Trigger, Triggers
from actors.scheduler.triggers.unrecorded import UnrecordedRuns
from actors.scheduler.triggers.watch_loop import WatchLoop
from actors.scheduler.triggers.watchers import News

# Seconds after which a run is told of even if no next one is due. A scheduled job may well be a long one.
OVERRUN_AFTER, REPEAT_OVERRUN_AFTER = 3600, 6 * 3600
REPEAT_FAILURE_AFTER = 3600
_INTERRUPTED = "⚠️ Interrupted: FRIDAY stopped during this. It may have run in part, and I will not run it again."


@dataclass
class _Run:
    trigger: Trigger
    heading: Body
    started_at: float
    has_overrun: bool = False


@dataclass
class _Failure:
    """The last one of a trigger that the owner was told of."""

    text: str
    told_at: float
    is_repeating: bool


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
        self._next_causes: dict[int, News] = {}
        self._failures: dict[int, _Failure] = {}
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
            body = lines(_INTERRUPTED, italic(f"Trigger {trigger.id}: {self._title(trigger)}"))
            self._conclude(trigger, body if trigger.setting.tells_trouble else (), "interrupted")
        if self._shared.settings.triggers or self._triggers.where("from_config"):
            self._triggers.copy_in(self._shared.settings, clock.now(), clock.owners_zone(self._shared))

    def _pass_over(self, trigger: Trigger) -> None:
        """It has run since it was last saved, so what is saved must not set it off again."""
        now = clock.now()
        if trigger.is_one_off:
            self._triggers.remove(trigger.id)
        elif trigger.condition.kind != "time":
            state = {"raised": True, "changed_at": now} if trigger.condition.is_check else {}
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
        watched = [trigger for trigger in active if trigger.condition.kind in WATCHED_KINDS]
        for host in {trigger.host for trigger in watched} - self._watch_loops.keys():
            self._watch_loops[host] = WatchLoop(self._actor, host, self.is_running, self._on_news, self._on_trouble)
        for host, loop in self._watch_loops.items():
            loop.watch([trigger for trigger in watched if trigger.host == host])

    def pause_on(self, host: str) -> None:
        for trigger in self._triggers.where("NOT paused"):
            if trigger.host == host or (trigger.condition.kind, trigger.condition.subject.lower()) == ("host", host):
                self._triggers.update(trigger.id, paused=True)
                text = f"⏸ I paused trigger {trigger.id} ({self._title(trigger)}), because its host was removed."
                self._events.publish(Event("trigger", trigger.chat, (text,), clock.now()))
        self._actor.send(NOTIFIER, Published())

    def fire_due(self, now: float) -> None:
        for trigger in self._triggers.where("due <= ?", now):
            following = self._following(trigger, now)
            if trigger.paused or self.is_running(trigger.id):
                self._triggers.update(trigger.id, due=following)
                self._tell_overrun(trigger.id, "I skip its turns until it has ended.")
            elif trigger.setting.acts and (trigger.due or now) < float(self._store.get("rebuilt_at") or 0):
                self._store.transact(partial(self._skip_doubtful, trigger, following))
            else:
                self.fire(trigger, News(""), trigger.due or now, due=following)

    def _skip_doubtful(self, trigger: Trigger, following: float | None) -> None:
        why = "was due before my records were restored, so it may have run already. I did not run it."
        self._triggers.update(trigger.id, due=following)
        self._conclude(
            trigger, lines(f"⏭ Trigger {trigger.id} ({self._title(trigger)}) {why}", trigger.then()), "skipped"
        )

    def awaits(self, call_id: str) -> bool:
        return call_id in self._runs

    def on_result(self, call_id: str, reply: Reply) -> None:
        run = self._runs.pop(call_id)
        setting = run.trigger.setting
        command = italic(f"$ {one_line(setting.command, 200)}") if setting.command else None
        if reply.ok or reply.status is Status.CANCELLED:
            is_told, remark = self._judge_success(run, reply)
        else:
            is_told, remark = self._judge_failure(run, reply)
        body = lines(run.heading, command, reply.body, italic(remark)) if is_told else ()
        self._store.transact(lambda: self._conclude(run.trigger, body, reply.outcome, reply))
        if cause := self._next_causes.pop(run.trigger.id, None):
            for trigger in self._triggers.where("id = ? AND NOT paused", run.trigger.id):
                self.act_on_incident(trigger, cause)

    def _judge_success(self, run: _Run, reply: Reply) -> tuple[bool, str]:
        """Whether to tell of it, and what to add."""
        trigger, failure = run.trigger, self._failures.pop(run.trigger.id, None)
        if failure and failure.is_repeating and reply.ok:
            return True, "It works again."
        has_nothing_to_say = trigger.condition.kind == "time" and reply.printed_nothing and not trigger.setting.message
        is_wanted = trigger.setting.tells_all and not (reply.ok and has_nothing_to_say)
        return is_wanted or (run.has_overrun and trigger.setting.tells_trouble), ""

    def _judge_failure(self, run: _Run, reply: Reply) -> tuple[bool, str]:
        # The same failure may print another time or process id.
        trigger, text, now = run.trigger, re.sub(r"\d+", "", plain(reply.body)) + reply.outcome, clock.now()
        if not trigger.setting.tells_trouble:
            return False, ""
        last = self._failures.get(trigger.id)
        if trigger.condition.kind != "time" or last is None or last.text != text:
            self._failures[trigger.id] = _Failure(text, now, is_repeating=False)
        elif now - last.told_at >= REPEAT_FAILURE_AFTER:
            last.told_at = now
        elif last.is_repeating:
            return False, ""
        else:
            last.is_repeating = True
            return True, "While it fails like this, I will tell you once an hour."
        return True, ""

    def _tell_overrun(self, number: int, consequence: str) -> None:
        for call_id, run in self._runs.items():
            if run.trigger.id == number and not run.has_overrun and run.trigger.setting.tells_trouble:
                run.has_overrun = True
                trigger, took = run.trigger, duration(clock.now() - run.started_at)
                text = f"⏳ Trigger {number} ({self._title(trigger)}) is still running after {took}. {consequence}"
                body = lines(text.strip(), trigger.then())
                stop = ((Button("🛑 Stop it", "cancel", call_id),),)
                self._events.publish(Event("trigger", trigger.chat, body, clock.now(), buttons=stop))
                self._actor.send(NOTIFIER, Published())

    def glance(self) -> None:
        """About once a second."""
        self.forget_unrecorded()
        for run in list(self._runs.values()):
            is_repeat = run.trigger.condition.kind == "time" and not run.trigger.is_one_off
            if clock.now() - run.started_at > (REPEAT_OVERRUN_AFTER if is_repeat else OVERRUN_AFTER):
                self._tell_overrun(run.trigger.id, "")

    def _title(self, trigger: Trigger) -> str:
        return self._shared.redact.strictly(trigger.title)

    def is_running(self, number: int) -> bool:
        return any(run.trigger.id == number for run in list(self._runs.values()))

    def _on_news(self, number: int, news: News | None, state: str) -> None:
        for trigger in self._triggers.where("id = ? AND NOT paused", number):
            if news:
                self.fire(trigger, news, clock.now(), state=state)
            else:
                self._triggers.update(number, state=state)

    def _on_trouble(self, number: int, cause: str) -> None:
        for trigger in self._triggers.where("id = ?", number):
            text = f"⚠️ I cannot watch for trigger {number} ({trigger.title}): {cause.rstrip('.')}. I will keep trying."
            self._events.publish(Event("trigger", trigger.chat, (text,), clock.now(), f"trouble.{number}"))
            self._actor.send(NOTIFIER, Published())

    def _shown(self, news: News) -> str:
        found = news.data.splitlines()
        if len(found) > news.most_shown:
            found = [*found[: news.most_shown], f"… and {len(found) - news.most_shown:,} more"]
        return self._shared.redact.strictly("\n".join(found))

    def _heading(self, trigger: Trigger, news: News, due: float) -> Body:
        setting = trigger.setting
        title = (
            self._shared.redact.strictly(news.text) or (setting.message if not setting.name else "") or trigger.title
        )
        name = bold(f"{setting.name}: ") if setting.name and news.text else ""
        rows: list[Body | Span | str] = [("🔔 ", name, title)]
        if trigger.host:
            rows.insert(0, ("🖥 ", bold(trigger.host)))
        if clock.now() - due > LATE_AFTER:
            rows.append(italic(f"Due {clock.spelled(due, clock.owners_zone(self._shared))}, so this is late."))
        if (shown := self._shown(news)) and shown != trigger.condition.subject:
            rows.append(pre(shown))
        if setting.message and setting.message != title:
            rows.append(setting.message)
        return lines(*rows)

    def fire(self, trigger: Trigger, news: News, due: float, /, **columns: object) -> None:
        heading, setting = self._heading(trigger, news, due), trigger.setting

        def record() -> None:
            self._triggers.update(trigger.id, running=setting.acts, **columns)
            if not setting.acts:
                self._conclude(trigger, heading if setting.tells_all else (), "fired")

        self._store.transact(record)
        if setting.acts:
            self._run_once(trigger, heading, news)

    def act_on_incident(self, trigger: Trigger, news: News) -> None:
        """The alert has gone already. While an earlier run is going, this one waits for it."""
        if self.is_running(trigger.id):
            self._next_causes[trigger.id] = news
        else:
            self._triggers.update(trigger.id, running=True)
            self._run_once(trigger, (f"↪️ Because {self._shared.redact.strictly(trigger.watched)}:",), news)

    def _run_once(self, trigger: Trigger, heading: Body, news: News) -> None:
        # On disk first, so that a command which cuts the power does not run again.
        self._store.sync()
        if self._store.fault:
            self._has_unrecorded = True
            if not self._unrecorded.add(trigger.id):
                why = f"⚠️ Not run: {self._store.fault}, so after a restart I might have run it twice."
                self._store.transact(lambda: self._conclude(trigger, lines(heading, why), "not run"))
                return
        self._act(_Run(trigger, heading, clock.now()), news)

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

    def _conclude(self, trigger: Trigger, body: Body, outcome: str, reply: Reply | None = None) -> None:
        """With no body, nothing is told."""
        at = clock.spelled(clock.now(), clock.owners_zone(self._shared))
        self._triggers.update(trigger.id, running=False, last=f"last {at}: {outcome}")
        self._actor.log.info("trigger", trigger=trigger.id, outcome=str(outcome))
        if body:
            reply = reply or Reply()
            # What repeats by the clock piles up in an outage, so only the latest of each outcome is kept.
            key = (
                f"trigger.{trigger.id}.{outcome}" if trigger.condition.kind == "time" and not reply.files else new_id()
            )
            event = Event("trigger", trigger.chat, body, clock.now(), key, files=reply.files)
            self._events.publish(replace(event, source=reply.source, named_paths=reply.named_paths))
            self._actor.soon(lambda: self._actor.send(NOTIFIER, Published()))
        has_ended = trigger.condition.kind == "time" and self._triggers.where("id = ? AND due IS NULL", trigger.id)
        if trigger.is_one_off or (has_ended and not trigger.from_config):
            self._triggers.remove(trigger.id)
            self._actor.soon(self.update_watchers)
