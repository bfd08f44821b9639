"""What all probes share. A probe takes one look for a check, on a thread beside the mailbox."""

from collections.abc import Hashable
from dataclasses import field

from actors.common.runtime.actor import Shared
from actors.scheduler.checks.incident import Patience
from actors.scheduler.triggers.condition import Condition
from actors.scheduler.triggers.watchers import News, Readings, State
from supervisors.record import record

LONGEST_LOOK = 10
# Two looks that hang then fit into one interval and a second.
_SLACK = 0.3


@record
class Finding:
    passed: bool
    # A sentence.
    text: str
    # Lines from outside that show the cause.
    data: str = ""
    millis: float | None = None
    # What is failing, by name. With none, the probe could not look: that is told too, but sets nothing off.
    culprits: tuple[str, ...] = ()
    # It is no passing glitch, so it needs no second look.
    is_certain: bool = False
    # Nothing at all came back, as when this machine has lost its network.
    is_cut_off: bool = False
    # Something to tell, unless an alert is about to.
    news: News | None = None
    # What the probe's state gains once the news or the alert is told, and not before: a late look is thrown away.
    once_told: State = field(default_factory=dict)

    @property
    def is_blind(self) -> bool:
        return not (self.passed or self.culprits)


class Probe:
    """`state` is saved as it changes, and given back after a restart."""

    usual_interval: float = 60
    shortest_deadline: float = 0
    longest_deadline: float = LONGEST_LOOK
    patience = Patience()
    # Hanging is a fault of what it looks at, and not of the machine that it looks from.
    answers_for_hanging = False
    # The tools that show a culprit's log and restart it.
    logs_tool = restart_tool = ""

    def __init__(self, shared: Shared, condition: Condition, state: State) -> None:
        self.shared = shared
        self.condition = condition
        self.state = state

    @property
    def interval(self) -> float:
        return self.condition.every or self.usual_interval

    @property
    def deadline(self) -> float:
        return round(min(max(self.interval / 2 + _SLACK, self.shortest_deadline), self.longest_deadline), 1)

    @property
    def shares(self) -> Hashable:
        """Probes with the same value look together, on one thread and from the same readings. None is by itself."""
        return None

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        """Raises a Refusal or an OSError if it cannot look. While `may_tell` is false, news is kept for later."""
        raise NotImplementedError

    def was_unwatched(self, start: float, end: float) -> None:
        """FRIDAY was not running in that time."""

    def failing(self, text: str, data: str = "", *, is_certain: bool = False, is_cut_off: bool = False) -> Finding:
        return Finding(
            False, text, data, culprits=(self.condition.subject,), is_certain=is_certain, is_cut_off=is_cut_off
        )

    def blind(self, cause: str) -> Finding:
        return Finding(False, f"I cannot check {self.condition.label}: {cause.rstrip('.')}.")

    def overdue(self, seconds: float, *, is_here: bool) -> Finding:
        cause = f"no answer in {seconds:g} s"
        if self.answers_for_hanging and is_here:
            return self.failing(f"{self.condition.label} is down: {cause}.", is_cut_off=True)
        return self.blind(cause)
