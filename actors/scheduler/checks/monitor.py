"""Keeping each check's state from its findings, and telling the owner of incidents."""

import time
from collections import deque
from collections.abc import Callable

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.events import Event, Events
from actors.common.storage.heartbeats import Heartbeats
from actors.common.storage.mutes import EVERYTHING, Mutes
from actors.messages import NOTIFIER, Published
from actors.scheduler.checks.alerts import MANY, alert
from actors.scheduler.checks.check import Check, check_for
from actors.scheduler.checks.looks import Looks
from actors.scheduler.checks.probe import LONGEST_LOOK, Finding
from actors.scheduler.checks.uptime import Uptime
from actors.scheduler.triggers.records import Trigger, Triggers
from actors.scheduler.triggers.runner import TriggerRunner
from actors.scheduler.triggers.watchers import News
from supervisors.timers import Timer

SAVE_EVERY, TIDY_EVERY = 60, 3600
# With no glance for this long, the machine was asleep or its clock was set.
ABSENT_AFTER = 30
# Seconds that news waits for that of other checks: for one or two, for many that fail, and for many that recover.
WAIT_FOR_FEW, WAIT_FOR_FAILURES, WAIT_FOR_RECOVERIES = 0.3, LONGEST_LOOK + 1, 3
# Incidents that began this close together may have one cause.
TOGETHER_WITHIN = 120
# After so many messages in a minute, news is gathered for so many seconds.
FLOOD, FLOOD_GAP = 10, 15
_SEEN_AT = "checks:seen_at"


class Monitor:
    """All but `close` is for the actor's thread."""

    def __init__(self, actor: FridayActor, runner: TriggerRunner) -> None:
        self._actor = actor
        self._store = actor.store
        self._runner = runner
        self._triggers = Triggers(actor.store)
        self.checks: dict[int, Check] = {}
        self.uptime = Uptime(actor.store)
        self._looks = Looks(actor, self.checks, self._may_tell, self._on_finding)
        self._mutes: dict[int, float] = {}
        self._heartbeats: set[str] = set()
        self._waiters: dict[int, list[Callable[[Check | None], None]]] = {}
        # While news is being gathered: the checks that may have the same, and when to stop waiting for them.
        self._awaited: set[Check] = set()
        self._gathering: Timer | None = None
        self._told_at: deque[float] = deque(maxlen=FLOOD)
        self._has_held_news = False
        self._seen_at = float(self._store.get(_SEEN_AT) or clock.now())
        self._saved_at = self._tidied_at = 0.0

    def close(self) -> None:
        self._looks.close()
        self._save()

    def watch(self, triggers: list[Trigger]) -> None:
        """All the checks that there are, paused ones too."""
        now = clock.now()
        self._mutes = Mutes(self._store).ends(now)
        self._expect({trigger.condition.subject for trigger in triggers if trigger.condition.kind == "heartbeat"})
        active = {trigger.id: trigger for trigger in triggers if not trigger.paused}
        for number in self.checks.keys() - active.keys():
            ended = self.checks.pop(number)
            ended.incident.paused_at = now
            self._save_state(ended)
            self._awaited.discard(ended)
            self._answer_waiters(number, None)
        added = [check_for(self._actor.shared, active[number]) for number in active if number not in self.checks]
        self.checks |= {check.id: check for check in added}
        for check in (check for check in added if check.incident.changed_at):
            self._note_unwatched(check, check.incident.paused_at or self._seen_at, now)
        self._seen_at = now
        self._save()
        self._looks.spread(added)
        self._consider_telling()

    def _expect(self, heartbeats: set[str]) -> None:
        """A record that no check has had yet stays: a ping may have asked for its check just now."""
        records = Heartbeats(self._store)
        for name in self._heartbeats - heartbeats:
            records.forget(name)
        for name in heartbeats - self._heartbeats:
            records.expect(name)
        self._heartbeats = heartbeats

    def _was_absent(self, now: float) -> bool:
        is_gap = not 0 <= now - self._seen_at < ABSENT_AFTER
        if is_gap:
            for check in self.checks.values():
                self._note_unwatched(check, self._seen_at, now)
            self._looks.start_anew(list(self.checks.values()))
        self._seen_at = now
        return is_gap

    def glance(self) -> None:
        """About once a second."""
        now = clock.now()
        self._was_absent(now)
        self._looks.glance()
        if self._has_held_news:
            self._consider_telling()
        if abs(now - self._saved_at) >= SAVE_EVERY:
            self._save()
        if abs(now - self._tidied_at) >= TIDY_EVERY:
            self._tidied_at = now
            self.uptime.tidy(now, {trigger.id for trigger in self._triggers.where()})

    def look_now(self, number: int, then: Callable[[Check | None], None]) -> None:
        if number not in self.checks:
            then(None)
            return
        self._waiters.setdefault(number, []).append(then)
        self._looks.hurry([self.checks[number]])

    def heard_from(self, heartbeat: str) -> None:
        conditions = {check: check.probe.condition for check in self.checks.values()}
        waiting = [check for check, each in conditions.items() if (each.kind, each.subject) == ("heartbeat", heartbeat)]
        self._looks.hurry(waiting, afresh=True)

    def muted_until(self, check: Check) -> float:
        """0 if it is not muted."""
        until = max(self._mutes.get(EVERYTHING, 0), self._mutes.get(check.id, 0))
        return until if until > clock.now() else 0

    def _note_unwatched(self, check: Check, start: float, end: float) -> None:
        check.found_at = check.incident.paused_at = 0
        check.incident.was_unwatched(max(end - start, 0))
        # Nothing excuses what had gone wrong before.
        if end > start and not check.incident.is_down:
            check.probe.was_unwatched(start, end)
        self._save_state(check)

    def _save(self) -> None:
        self._saved_at = clock.now()
        self._store.set(_SEEN_AT, str(self._seen_at))
        self.uptime.save()

    def _save_state(self, check: Check) -> None:
        if (state := check.state()) != check.saved:
            self._triggers.update(check.id, state=state)
            check.saved = state

    def _may_tell(self, check: Check) -> bool:
        return not (self.muted_until(check) or self._runner.is_running(check.id))

    def _on_finding(self, check: Check, finding: Finding) -> None:
        now = clock.now()
        if self._was_absent(now):
            return
        self._count(check, finding, now)
        check.note(finding, now)
        if finding.news and (finding.passed or (check.incident.raised and not check.has_news)):
            check.probe.state |= finding.once_told
            check.saved = check.state()
            self._runner.fire(check.trigger, finding.news, now, state=check.saved)
        self._save_state(check)
        self._answer_waiters(check.id, check)
        self._awaited.discard(check)
        if self._gathering and not self._awaited:
            self._tell()
        elif check.has_news:
            self._consider_telling()

    def _count(self, check: Check, finding: Finding, now: float) -> None:
        """The time since the last look goes to what that one found. Maintenance and blindness go to neither side."""
        last = check.finding
        if last and 0 < check.found_at <= now and (last.passed or not (last.is_blind or self.muted_until(check))):
            self.uptime.add(check.id, check.found_at, now, passed=last.passed)
        if finding.millis is not None:
            self.uptime.add(check.id, now, now, passed=True, millis=finding.millis)

    def _answer_waiters(self, number: int, check: Check | None) -> None:
        for then in self._waiters.pop(number, []):
            then(check)

    def _untold(self) -> list[Check]:
        """A failure waits for the end of a mute, and all news for the end of a flood."""
        with_news = [check for check in self.checks.values() if check.has_news]
        untold = [check for check in with_news if not (check.incident.is_down and self.muted_until(check))]
        now, told_at = time.monotonic(), self._told_at
        if len(told_at) == FLOOD and told_at[-1] - told_at[0] < 60 and now - told_at[-1] < FLOOD_GAP:
            untold = []
        self._has_held_news = len(untold) < len(with_news)
        return untold

    def _consider_telling(self) -> None:
        """Checks that may be about to have the same news are looked at first, so that it all makes one message."""
        if self._gathering or not (untold := self._untold()):
            return
        others = [check for check in self.checks.values() if not (check.has_news or self.muted_until(check))]
        if any(check.incident.is_down for check in untold):
            alike = [check for check in others if check.incident.is_suspect and not check.probe.patience.before_alert]
            longest_wait = WAIT_FOR_FAILURES
        else:
            began = untold[0].incident.raised_at
            alike = [c for c in others if c.incident.raised and abs(c.incident.raised_at - began) < TOGETHER_WITHIN]
            longest_wait = WAIT_FOR_RECOVERIES
        self._awaited = set(alike)
        seconds = longest_wait if len(alike) + 1 >= MANY else WAIT_FOR_FEW if alike else 0
        self._gathering = self._actor.later(seconds, self._tell)
        self._looks.hurry(alike)

    def _tell(self) -> None:
        if self._gathering:
            self._gathering.cancel()
        self._gathering = None
        groups: dict[tuple[str, bool], list[Check]] = {}
        for check in self._untold():
            groups.setdefault((check.trigger.chat, check.incident.is_down), []).append(check)
        for checks in groups.values():
            self._tell_of(checks)

    def _tell_of(self, checks: list[Check]) -> None:
        event, pushed = None, [check for check in checks if check.trigger.setting.tells_trouble]
        if pushed:
            body, buttons = alert(pushed, self.checks.values(), self._actor.shared.redact)
            silent = all(map(self.muted_until, pushed))
            event = Event("trigger", pushed[0].trigger.chat, body, clock.now(), buttons=buttons, silent=silent)
            self._told_at.append(time.monotonic())
        causes = {
            check: News(check.finding.text, check.finding.data)
            for check in checks
            if check.finding and check.new_culprits and check.trigger.setting.acts
        }
        for check in checks:
            check.mark_told()
            check.saved = check.state()

        def record() -> None:
            for check in checks:
                self._triggers.update(check.id, state=check.saved)
            for check in causes:
                self._triggers.update(check.id, running=True)
            if event:
                Events(self._store).publish(event)

        self._store.transact(record)
        self._actor.send(NOTIFIER, Published())
        for check, cause in causes.items():
            self._runner.act_on_incident(check.trigger, cause)
