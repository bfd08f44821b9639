"""The probe of a job that reports in."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.storage.heartbeats import Heartbeat, Heartbeats
from actors.common.text.quantities import duration
from actors.scheduler.checks.incident import Patience
from actors.scheduler.checks.probe import Finding, Probe
from actors.scheduler.triggers.damping import Cooldown
from actors.scheduler.triggers.watchers import News, Readings

LINES_SHOWN = 10
MOST_GAPS = 50


def missed_at(last: float, patience: float, usual_gap: float, unwatched: Iterable[Sequence[float]]) -> float:
    """When a heartbeat counts as missed.

    If FRIDAY was off when one may have come, the job gets its whole time again. That happens once, so that restarts
    cannot put an alert off for good. One that is lost in the first half of the time is followed by another within it.
    """
    due, is_excused = last + patience, False
    expected_from = last + min(max(patience / 2, 0.9 * usual_gap), 0.9 * patience)
    for start, end in unwatched:
        if end > expected_from and start < due:
            due = due + end - start if is_excused else end + patience
            is_excused = True
    return due


class HeartbeatProbe(Probe):
    shortest_deadline = 10
    # Each failure is the job's own word, and so is each recovery.
    patience = Patience(prompt_recoveries=10)

    @property
    def interval(self) -> float:
        return self.condition.every or min(max(self.condition.limit / 10, 1), 30)

    @property
    def shares(self) -> Hashable:
        return "heartbeat"

    def was_unwatched(self, start: float, end: float) -> None:
        self.state["unwatched"] = [*self.state.get("unwatched", []), (start, end)][:MOST_GAPS]

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        """Each failure is told, even one that came during an incident, or was over before it could become one."""
        name, known = self.condition.subject, dict(self.state)
        beat = Heartbeats(self.shared.store).find(name)
        if beat is None:
            return self.blind("its record is gone")
        note = "\n".join(self.shared.redact.strictly(beat.note).strip().splitlines()[-LINES_SHOWN:])
        finding = self._standing(beat, note, now)
        if beat.failures == known.get("told_failures", 0):
            return finding
        told = {"told_failures": beat.failures}
        if not (may_tell and Cooldown(known).allows(now)):
            return replace(finding, once_told=told) if beat.failed else finding
        how = "has failed again." if beat.failed else "reported a failure, and has worked since."
        pace = {"gap": known["gap"], "told_at": now}
        return replace(finding, news=News(f"Heartbeat {name} {how}", note), once_told=told | pace)

    def _standing(self, beat: Heartbeat, note: str, now: float) -> Finding:
        name, state = beat.name, self.state
        last = beat.at or state.setdefault("since", now)
        state["unwatched"] = [(start, end) for start, end in state.get("unwatched", []) if end > last]
        ago = duration(max(now - last, 0))
        if beat.failed:
            return self.failing(f"Heartbeat {name} reports a failure.", note, is_certain=True)
        if now > missed_at(last, self.condition.limit, beat.gap, state["unwatched"]):
            since = f"the last came {ago} ago" if beat.at else f"none has come in {ago}"
            started = (
                f" It started {duration(now - beat.started_at)} ago, and has not ended." if beat.started_at else ""
            )
            off = " I was not running for part of that time." if state["unwatched"] else ""
            return self.failing(f"Heartbeat {name} is missed: {since}.{started}{off}", is_certain=True)
        if not beat.at:
            return Finding(True, f"Heartbeat {name} has not come yet.")
        came = clock.spelled(beat.at, clock.owners_zone(self.shared))
        return Finding(True, f"Heartbeat {name} came on {came}.", millis=1000 * beat.seconds_taken or None)
