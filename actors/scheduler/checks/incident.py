"""When failures become an incident, and when that is over. It is plain state, with the time passed in."""

from dataclasses import dataclass

from supervisors.record import record

FAILURES_IN_A_ROW = 2
RELAPSE_WITHIN = 3600
FIRST_CALM, LONGEST_CALM = 30, 3600


@record
class Patience:
    # Seconds for which a check must fail, for what is often high for a moment.
    before_alert: float = 0
    # The incidents within an hour that are over at the first pass. Later ones need calm, which doubles each time.
    prompt_recoveries: int = 3


@dataclass
class Incident:
    is_down: bool = False
    # The first look of the present state; 0 before there was any.
    changed_at: float = 0
    # The owner was told that it is down, and not yet that it is up.
    raised: bool = False
    # The start of what they were told of.
    raised_at: float = 0
    # What they know to be failing. With None, that is whatever the next look finds.
    culprits: list[str] | None = None
    paused_at: float = 0
    # Seconds since `raised_at` in which FRIDAY was not running.
    unwatched: float = 0
    # How many incidents have each followed the one before within the hour.
    relapses: int = 0
    recovered_at: float = 0
    # The looks in a row that disagree with `is_down`, and the first of them.
    streak: int = 0
    streak_since: float = 0

    @property
    def is_suspect(self) -> bool:
        return self.streak > 0 and not self.is_down

    def calm_needed(self, patience: Patience) -> float:
        doublings = min(self.relapses - patience.prompt_recoveries, 10)
        return min(FIRST_CALM << doublings, LONGEST_CALM) if doublings >= 0 else 0

    def note(self, passed: bool, now: float, patience: Patience, *, is_certain: bool = False) -> None:
        """A failure that `is_certain` needs no second one."""
        self.changed_at = min(self.changed_at or now, now)
        if passed != self.is_down:
            self.streak = 0
            return
        self.streak_since = min(self.streak_since, now) if self.streak else now
        self.streak += 1
        lasted = now - self.streak_since
        if passed and lasted >= self.calm_needed(patience):
            self.recovered_at = now
            self._turn()
        elif not passed and (is_certain or self.streak >= FAILURES_IN_A_ROW) and lasted >= patience.before_alert:
            is_relapse = self.recovered_at and now - self.recovered_at < RELAPSE_WITHIN
            self.relapses = self.relapses + 1 if is_relapse else 0
            self._turn()

    def _turn(self) -> None:
        self.is_down = not self.is_down
        self.changed_at = self.streak_since
        self.streak = 0

    def was_unwatched(self, seconds: float) -> None:
        """Looks on both sides of such a gap are not in a row."""
        self.streak = 0
        if self.raised:
            self.unwatched += seconds

    def mark_told(self, culprits: list[str]) -> None:
        if self.is_down and not self.raised:
            self.raised_at = self.changed_at
            self.unwatched = 0
        self.raised = self.is_down
        self.culprits = culprits if self.is_down else []
