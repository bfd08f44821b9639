"""Having each check looked at when it is due, side by side and within its deadline."""

from collections.abc import Callable, Hashable
from functools import partial

from actors.common.machine.link import Unreachable
from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.hung_disks import refuse_if_disk_hung
from actors.common.runtime.time_limit import time_limit
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.checks.check import Check
from actors.scheduler.checks.probe import Finding
from actors.scheduler.triggers.watchers import Readings
from supervisors.actor import describe
from supervisors.side_work import SideWork
from supervisors.timers import Timer

# The first looks of many checks come so many at a time, so many seconds apart. Waking for each would cost more.
AT_A_TIME, SPACING = 5, 0.25
# A probe keeps its own deadline where it can. These are the seconds after it at which FRIDAY stops waiting.
GRACE_HERE, GRACE_ELSEWHERE = 0.1, 5
SECOND_LOOK_WITHIN = 60
STUCK_AFTER = 2


class Looks:
    """For the actor's thread."""

    def __init__(
        self,
        actor: FridayActor,
        checks: dict[int, Check],
        may_tell: Callable[[Check], bool],
        found: Callable[[Check, Finding], None],
    ) -> None:
        self._actor = actor
        self._checks = checks
        self._may_tell = may_tell
        self._found = found
        self._timer: Timer | None = None
        self._wake_at = 0.0
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True

    def spread(self, checks: list[Check]) -> None:
        """Have these looked at soon."""
        now = clock.now()
        apart = (check for check in checks if check.probe.shares is None)
        for check in checks:
            check.due = now
        for place, check in enumerate(apart):
            check.due += place // AT_A_TIME * SPACING % check.probe.interval
        self.start_due()

    def start_anew(self, checks: list[Check]) -> None:
        """A look that the machine slept through says nothing."""
        for check in checks:
            check.looking_since = None
        self.spread(checks)

    def hurry(self, checks: list[Check], *, afresh: bool = False) -> None:
        """With `afresh`, a look that is under way is not enough."""
        for check in checks:
            check.wants_another_look = afresh and check.looking_since is not None
            check.due = 0
        self.start_due()

    def glance(self) -> None:
        """Timers know nothing of the clock being set."""
        if clock.now() >= self._wake_at:
            self.start_due()

    def start_due(self) -> None:
        now = clock.now()
        groups: dict[Hashable, list[Check]] = {}
        for check in self._checks.values():
            if check.due <= now and check.looking_since is None:
                check.looking_since = now
                shares = None if check.is_occupied else check.probe.shares
                groups.setdefault((check.trigger.host, shares) if shares else check.id, []).append(check)
        for group in groups.values():
            self._start(group, now)
        idle = (check.due for check in self._checks.values() if check.looking_since is None)
        self._wake(min(idle, default=now + 3600))

    def _wake(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._wake_at = at
        self._timer = self._actor.later(max(at - clock.now(), 0), self.start_due)

    def _start(self, group: list[Check], now: float) -> None:
        first = group[0]
        host, deadline = first.trigger.host, max(check.probe.deadline for check in group)
        seconds = deadline + (GRACE_ELSEWHERE if host else GRACE_HERE)
        overdue = [check.probe.overdue(deadline, is_here=not host) for check in group]
        if first.is_occupied:
            self._actor.soon(partial(self._end, group, overdue, now))
            return
        timer = self._actor.later(seconds, partial(self._end, group, overdue, now))

        def returned(findings: list[Finding]) -> None:
            timer.cancel()
            for check in group:
                check.is_occupied = False
            self._end(group, findings, now)

        for check in group:
            check.is_occupied = True
        paths = first.trigger.watched_paths
        patrolled = SideWork(f"Check {first.id}", seconds + STUCK_AFTER, touches=paths, is_limited=True)
        may_tell = list(map(self._may_tell, group))
        self._actor.beside(partial(self._look, group, may_tell, now, seconds), returned, patrolled)

    def _look(self, group: list[Check], may_tell: list[bool], now: float, seconds: float) -> list[Finding]:
        """On a thread of its own."""
        time_is_up = time_limit(seconds + 1)

        def check_time() -> None:
            time_is_up()
            if self._is_closed:
                raise Refusal("FRIDAY is stopping")

        machine = self._actor.shared.machine(group[0].trigger.host, "/", check_time)
        readings = Readings(machine, tuple(dict.fromkeys(check.probe.condition.subject for check in group)))
        findings = []
        for check, may in zip(group, may_tell, strict=True):
            try:
                refuse_if_disk_hung(self._actor.side_work(), check.trigger.watched_paths)
                findings.append(check.probe.look(now, readings, may_tell=may))
            except Unreachable as error:
                findings.append(check.probe.blind(error.down.cause))
            except (Refusal, OSError) as error:
                findings.append(check.probe.blind(getattr(error, "strerror", None) or str(error)))
            except Exception as error:
                self._actor.log.exception("probe failed", trigger=check.id)
                findings.append(check.probe.blind(f"it hit a bug ({describe(error)})"))
        return findings

    def _end(self, group: list[Check], findings: list[Finding], began: float) -> None:
        for check, finding in zip(group, findings, strict=True):
            if check.looking_since == began and self._checks.get(check.id) is check:
                check.looking_since = None
                check.due = self._next_due(check, finding, began)
                self._found(check, finding)
                if check.due < self._wake_at:
                    self._wake(check.due)

    def _next_due(self, check: Check, finding: Finding, began: float) -> float:
        now, interval = clock.now(), check.probe.interval
        if check.wants_another_look:
            check.wants_another_look = False
            return now
        if not (finding.passed or check.incident.is_down or check.incident.is_suspect or finding.is_certain):
            # Even if the second look hangs as long as this one did, it ends one interval after this one began.
            return began + min(interval - (now - began), SECOND_LOOK_WITHIN)
        if check.probe.shares:
            return (now // interval + 1) * interval
        return began + interval
