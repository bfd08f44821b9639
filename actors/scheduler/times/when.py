"""From the words of a time to a moment, and perhaps a repeat. What is missing or ambiguous gets a question."""

import calendar
import contextlib
import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo

from actors.common.runtime.clock import on_the_wall, spelled
from actors.common.text.formatting import clip
from actors.common.toolkit.refusal import Missing, Refusal
from actors.messages.record import record
from actors.scheduler.times import repeats
from actors.scheduler.times.words import MONTHS, Clock, Parts, read_loosely

FURTHEST_YEARS = 50
SHORTEST_REPEAT = 1
_EXAMPLES = "“in 30 minutes”, “tomorrow at 9”, “Friday 17:30” or “every weekday at 8”"
_DAY_PARTS = {"days", "months", "weekdays", "following", "date", "either_order"}


@record
class Due:
    at: float
    # As `repeats` reads it; empty for once.
    rule: str = ""


class _NoTime(Refusal):
    pass


class _Unclear(Exception):
    """The message is a question."""


def _parts(text: str) -> Parts:
    """Answers to earlier questions follow the first words, after semicolons, and overrule them."""
    parts = Parts()
    for piece in filter(str.strip, text.split(";")):
        if not (newer := read_loosely(piece)):
            raise _NoTime(f"I do not understand “{clip(piece.strip(), 80)}” as a time. Try {_EXAMPLES}.")
        outdated = _DAY_PARTS | {"seconds"} if newer.said() & (_DAY_PARTS | {"seconds"}) else set()
        outdated |= {"foreign_zone", "seconds"} if newer.clocks else {"clocks", "daypart"} if newer.seconds else set()
        parts = replace(parts, **{**dict.fromkeys(outdated), **{name: getattr(newer, name) for name in newer.said()}})
    return parts


def _hour(clock: Clock, parts: Parts, now: datetime, *, waking: bool) -> int:
    """24 and above are the small hours of the next day."""
    hour, early, late = clock.hour, clock.hour % 12, clock.hour % 12 + 12
    if clock.half == "24":
        return hour
    if parts.daypart == "night" and (hour == 12 or hour < 5) and clock.half != "pm":
        return 24 + early
    if clock.half or parts.daypart:
        return early if clock.half == "am" or (not clock.half and parts.daypart == "morning") else late
    passed = [(now.hour, now.minute) >= (reading, clock.minute) for reading in (early, late)]
    today = parts.days == 0 or not parts.said() & (_DAY_PARTS | {"every"})
    # A bare hour is read only where one of its two meanings is far-fetched.
    if not today or (passed[1] and parts.days is None):
        if 7 <= hour <= 12 or (waking and hour >= 4):
            return hour
    elif passed[0] and (hour < 7 or hour == 12 or parts.days == 0) and not (waking and 4 <= hour < 12):
        return late
    elif not passed[0] and (7 <= hour < 12 or waking):
        return early
    raise _Unclear(f"Is that {early:02}:{clock.minute:02} or {late}:{clock.minute:02}?")


def _dated(year: int, month: int, day: int, today: date) -> date:
    """The first such date from today on."""
    years = [year] if year else range(today.year, today.year + 9)
    for y, m in ((y, m) for y in years for m in ([month] if month else range(1, 13))):
        with contextlib.suppress(ValueError):
            if (found := date(y, m, day if day >= 0 else calendar.monthrange(y, m)[1])) >= today or year:
                return found
    raise Refusal("There is no such date.")


def _day(parts: Parts, today: date) -> date:
    if parts.date:
        year, month, day = parts.date
        if parts.either_order:
            raise _Unclear(f"Is that {day} {calendar.month_name[month]} or {month} {calendar.month_name[day]}?")
        found = _dated(year, month, day, today)
    elif parts.days is not None or parts.months is not None or not parts.weekdays:
        found = repeats.months_on(today, parts.months or 0, today.day) + timedelta(parts.days or 0)
    else:
        if_today = 7 if parts.following else 0
        ahead = min((weekday - today.weekday()) % 7 or if_today for weekday in parts.weekdays)
        found = today + timedelta(ahead)
        if parts.following and found.isocalendar().week == today.isocalendar().week:
            raise _Unclear(f"Is that {found.day} {found:%B} or {(later := found + timedelta(7)).day} {later:%B}?")
    if parts.weekdays and found.weekday() not in parts.weekdays:
        raise _Unclear(f"{found.day} {found:%B} is a {found:%A}. Which day do you mean?")
    return found


def _first(parts: Parts, hour: int, minute: int, now: datetime, zone: tzinfo) -> float:
    open_ended = parts.days is None and parts.months is None and not (parts.date and parts.date[0])
    today, tomorrow = now.date(), now.date() + timedelta(1)
    starts = [today, tomorrow] if open_ended else [today]
    if open_ended and parts.date and (hour, minute) <= (now.hour, now.minute):
        # Today's date then means next year's, which falls on another weekday.
        starts = [tomorrow]
    for start in starts:
        at = on_the_wall(_day(parts, start) + timedelta(hour // 24), time(hour % 24, minute), zone)
        if at > now.timestamp():
            return at
    raise _Unclear(f"{spelled(at, zone)} has passed. When do you mean?")


def _rule(parts: Parts, first: datetime, hour: int, minute: int) -> str:
    if not parts.every:
        return ""
    amount, unit = int(parts.every[0]), parts.every[1]
    if parts.weekdays and (amount, unit) in ((1, "days"), (7, "days")):
        return f"cron {minute} {hour % 24} * * {','.join(str((day + 1 + hour // 24) % 7) for day in parts.weekdays)}"
    if parts.weekdays and (unit != "days" or amount % 7 or len(parts.weekdays) > 1):
        raise Refusal(
            "I cannot repeat like that. Try “every Monday”, “every other Friday” or “every month on the 1st”."
        )
    day = parts.date[2] % 32 if parts.date and hour < 24 else first.day
    return f"{unit} {amount} {hour % 24:02}:{minute:02} {day}"


def _dues(parts: Parts, now: datetime, zone: tzinfo, *, waking: bool) -> list[Due]:
    if not parts.said():
        raise _Unclear(f"When? For example {_EXAMPLES}.")
    if parts.foreign_zone:
        raise _Unclear(f"I keep times in {zone}. What time is that there?")
    if parts.every and parts.every[0] < SHORTEST_REPEAT:
        raise Refusal("That repeat is too short.")
    if parts.every and parts.every[1] == "seconds":
        if parts.said() != {"every"}:
            raise Refusal("I can repeat at an interval or at a time of day, but not both. A trigger takes a cron line.")
        return [Due(now.timestamp() + parts.every[0], f"seconds {parts.every[0]:.0f}")]
    if parts.seconds is not None or ((parts.months or (parts.days or 0) > 2) and parts.said() <= {"days", "months"}):
        if parts.said() - {"seconds", "days", "months"}:
            raise _Unclear("That names two times. Which do you mean?")
        start = (
            on_the_wall(_day(parts, now.date()), now.time(), zone) if parts.days or parts.months else now.timestamp()
        )
        return [Due(start + (parts.seconds or 0))]
    if not parts.clocks:
        _day(parts, now.date())
        raise _Unclear("At what time?")
    if parts.every and parts.every[0] >= (7 if parts.every[1] == "days" else 1) and not parts.said() & _DAY_PARTS:
        raise _Unclear("On which day?")
    several = parts.weekdays if parts.weekdays and not parts.every and not parts.date else ()
    dues = []
    for one in [replace(parts, weekdays=(weekday,)) for weekday in several] or [parts]:
        for clock in parts.clocks:
            hour = _hour(clock, one, now, waking=waking)
            first = _first(one, hour, clock.minute, now, zone)
            dues.append(Due(first, _rule(one, datetime.fromtimestamp(first, zone), hour, clock.minute)))
    return dues


def resolve(text: str, now: float, zone: tzinfo, *, waking: bool = False) -> list[Due]:
    """`waking` is for an alarm, where "at 6" is in the morning."""
    try:
        dues = _dues(_parts(text), datetime.fromtimestamp(now, zone), zone, waking=waking)
    except _Unclear as question:
        raise Missing("when", str(question), so_far=f"{text}; ") from None
    except _NoTime as refusal:
        earlier, answered, _ = text.rpartition(";")
        # An answer that was not understood gets one more try, which a doubled semicolon marks.
        if answered and not earlier.endswith(";"):
            raise Missing("when", str(refusal), so_far=f"{earlier};; ") from None
        raise
    except (OverflowError, ValueError):
        dues = [Due(float("inf"))]
    if any(due.at - now > FURTHEST_YEARS * 366 * 86400 for due in dues):
        raise Refusal(f"That is more than {FURTHEST_YEARS} years away.")
    return dues


def end_of_day(text: str, now: float, zone: tzinfo) -> float:
    """For a deadline, which needs no time of day."""
    if re.fullmatch(rf"(?i){MONTHS}|\d{{4}}", text):
        raise Missing("deadline", "By which day?")
    try:
        return resolve(text if _parts(text).said() & {"clocks", "seconds"} else f"{text}; 23:59", now, zone)[0].at
    except Missing as question:
        raise Missing("deadline", str(question), so_far=f"{text}; ") from None
