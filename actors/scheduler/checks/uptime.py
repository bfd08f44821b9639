"""How long each check has passed and failed. Only time in which FRIDAY was looking counts."""

from collections.abc import Collection
from dataclasses import dataclass

from actors.common.storage.store import Store

DAY = 86400
STRETCH = 300
KEPT_DAYS = 30
_ADD = """
INSERT INTO uptime VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    seconds_up = seconds_up + excluded.seconds_up, seconds_down = seconds_down + excluded.seconds_down,
    answers = answers + excluded.answers, millis = millis + excluded.millis
"""
_SUMS = "sum(seconds_up), sum(seconds_down), sum(answers), sum(millis)"


@dataclass
class Stretch:
    seconds_up: float = 0
    seconds_down: float = 0
    answers: int = 0
    # Of all the answers together.
    millis: float = 0

    @property
    def percent(self) -> float | None:
        watched = self.seconds_up + self.seconds_down
        return 100 * self.seconds_up / watched if watched else None


class Uptime:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[tuple[int, int], Stretch] = {}

    def add(self, check: int, start: float, end: float, *, passed: bool, millis: float | None = None) -> None:
        while True:
            first = int(start // STRETCH * STRETCH)
            stretch, until = self._unsaved.setdefault((check, first), Stretch()), min(end, first + STRETCH)
            if passed:
                stretch.seconds_up += until - start
            else:
                stretch.seconds_down += until - start
            if until == end:
                break
            start = until
        if millis is not None:
            stretch.answers += 1
            stretch.millis += millis

    def save(self) -> None:
        def write() -> None:
            for key, stretch in self._unsaved.items():
                self._store.execute(
                    _ADD, (*key, stretch.seconds_up, stretch.seconds_down, stretch.answers, stretch.millis)
                )

        self._store.transact(write)
        self._unsaved.clear()

    def tidy(self, now: float, checks: Collection[int]) -> None:
        """What is older than a day is kept by the day."""
        old = (now - DAY) // STRETCH * STRETCH

        def write() -> None:
            sql = f"SELECT trigger, start / {DAY} * {DAY}, {_SUMS} FROM uptime WHERE start < ? GROUP BY 1, 2"
            days = self._store.execute(sql, (old,))
            self._store.execute("DELETE FROM uptime WHERE start < ?", (old,))
            for day in days:
                if day[0] in checks and day[1] > now - KEPT_DAYS * DAY:
                    self._store.execute(_ADD, tuple(day))

        self._store.transact(write)

    def since(self, start: float) -> dict[int, Stretch]:
        sql = f"SELECT trigger, {_SUMS} FROM uptime WHERE start > ? GROUP BY trigger"
        return {row[0]: Stretch(*row[1:]) for row in self._store.execute(sql, (start,))}

    def stretches(self, check: int, start: float) -> dict[int, Stretch]:
        sql = "SELECT * FROM uptime WHERE trigger = ? AND start > ? ORDER BY start"
        return {row[1]: Stretch(*row[2:]) for row in self._store.execute(sql, (check, start))}
