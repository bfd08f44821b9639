"""Looking at the machine for triggers. Each watcher is asked every so often, and says what is news."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from actors.common.machine.machine import Machine
from actors.common.machine.portable import reading
from actors.common.text.formatting import one_line
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.triggers.condition import Condition
from actors.scheduler.triggers.damping import Cooldown
from supervisors.record import record

State = dict[str, Any]


@record
class News:
    text: str
    # Lines or names from outside.
    data: str = ""
    most_shown: int = 10


class Readings:
    """What several watchers need in one round is read once. Each reader takes the machine first."""

    def __init__(self, machine: Machine, subjects: tuple[str, ...] = ()) -> None:
        """`subjects` are those of all who share it, for a reader that takes many names at once."""
        self.machine = machine
        self.subjects = subjects
        self._known: dict[object, Any] = {}

    def of(self, read: Callable[..., Any], *arguments: Any) -> Any:
        if (read, arguments) not in self._known:
            try:
                self._known[read, arguments] = read(self.machine, *arguments)
            except (Refusal, OSError) as error:
                self._known[read, arguments] = error
        found = self._known[read, arguments]
        if isinstance(found, Exception):
            raise found
        return found


class Watcher:
    """`state` is saved with each piece of news, and given back after a restart."""

    every: float = 2

    def __init__(self, condition: Condition, state: State) -> None:
        self.condition, self.state = condition, state

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        """While `may_tell` is false, news is kept for later. Raises a Refusal or OSError if it cannot look."""
        raise NotImplementedError

    def close(self) -> None:
        pass


def _running(machine: Machine, target: str) -> list[tuple[int, int]]:
    """Ids, and their starts in the form that states have."""
    return [(process.pid, round(process.started) + 2) for process in machine.gauges.running(target)]


class ProcessWatcher(Watcher):
    SEARCH_EVERY = 20

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        known, name = self.state.get("processes", []), self.condition.subject
        if any(abs(started - then) < 2 for pid, then in known for _, started in readings.of(_running, str(pid))):
            return None
        if not may_tell or (not known and abs(now - self.state.get("searched_at", 0)) < self.SEARCH_EVERY):
            return None
        found = readings.of(_running, name)
        self.state["searched_at"] = now
        self.state["processes"] = found if not (known and name.isdecimal()) else []
        return News(f"Process {name} has ended.") if known and not self.state["processes"] else None


LOGIN_RECORDS = "/var/log/wtmp"


def _logins(machine: Machine, *records: str) -> list[str]:
    listed = machine.output_of("who", *records, added_variables={"LC_ALL": "C"}).splitlines()
    # Each pane of tmux and screen has a record too.
    return [one_line(line, 200) for line in listed if not re.search(r"\(tmux|:S\.\d+\)", line)]


class LoginWatcher(Watcher):
    """`who` lists those who are here. The records, where they are kept, also have those who have left again."""

    every = 5
    MOST_KEPT = 100

    def __init__(self, condition: Condition, state: State) -> None:
        super().__init__(condition, state)
        self._untold: list[str] = []

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        state, records = self.state, readings.machine.do(reading.status_of, LOGIN_RECORDS)
        present = readings.of(_logins)
        recorded = state.get("recorded", [])
        if records and records.size != state.get("size"):
            recorded = readings.of(_logins, LOGIN_RECORDS)
        if "present" in state:
            fresh = _after(state["recorded"], recorded)
            self._untold += [*fresh, *(line for line in present if line not in (*state["present"], *recorded))]
        state |= {"present": present, "recorded": recorded[-self.MOST_KEPT :], "size": records.size if records else 0}
        if not (self._untold and may_tell and Cooldown(state).allows(now)):
            return None
        logins, self._untold = self._untold, []
        names = ", ".join(dict.fromkeys(line.partition(" ")[0] for line in logins))
        return News(f"{one_line(names, 100)} logged in:", "\n".join(logins))


def _after(known: list[str], listed: list[str]) -> list[str]:
    """The lines that were added. Two logins in one minute can have the same line."""
    anchors = [at for at, line in enumerate(listed) if line in known]
    return list((Counter(listed[anchors[0] if anchors else 0 :]) - Counter(known)).elements())
