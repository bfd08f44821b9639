"""From the words of a time to a moment, and perhaps a repeat. What is missing or ambiguous gets a question."""

import calendar
import contextlib
import itertools
import re
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from actors.common.runtime.clock import on_the_wall, spelled
from actors.common.text.formatting import clip
from actors.common.text.zones import known_zone
from actors.common.toolkit.refusal import Missing, Refusal
from actors.scheduler.times import repeats
from actors.scheduler.times.words import MONTHS, Clock, Parts, read_loosely
from supervisors.record import record

FURTHEST_YEARS = 50
SHORTEST_REPEAT = 1
MOST_TIMES = 1000
_EXAMPLES = "“in 30 minutes”, “tomorrow at 9”, “Friday 17:30” or “every weekday at 8”"
_DAY_PARTS = {
    "days",
    "months",
    "weekdays",
    "following",
    "date",
    "either_order",
    "week",
    "month",
    "weekend",
    "week_later",
    "nth",
}
_USUAL_HOURS = ("09:00", "12:00", "18:00")
_HOURS_OF: dict[str | None, tuple[str, ...]] = {
    "morning": ("07:00", "08:00", "09:00"),
    "afternoon": ("13:00", "15:00", "17:00"),
    "evening": ("18:00", "19:00", "20:00"),
    "night": ("20:00", "21:00", "22:00"),
}
_BOUNDS = {"start", "until", "lasts", "times", "excepting"}


@record
class Due:
    at: float
    # As `repeats` reads it; empty for once.
    rule: str = ""


class _NoTime(Refusal):
    pass


class _Unclear(Exception):
    def __init__(self, question: str, *answers: str) -> None:
        super().__init__(question)
        self.answers = answers


def _either(*days: date) -> _Unclear:
    answers = [f"{day:%A} {day.day} {day:%B}" for day in days]
    return _Unclear(f"Is that {' or '.join(answers)}?" if len(days) == 2 else "On which day?", *answers)


def _unknown_zone(parts: Parts) -> set[str]:
    """The answer to the question about one is in the owner's own."""
    return {"foreign_zone"} if parts.foreign_zone and not known_zone(parts.foreign_zone) else set()


def _parts(text: str) -> Parts:
    """Answers to earlier questions follow the first words, after semicolons, and overrule them."""
    parts = Parts()
    for piece in filter(str.strip, text.split(";")):
        if not (newer := read_loosely(piece)):
            raise _NoTime(f"I do not understand “{clip(piece.strip(), 80)}” as a time. Try {_EXAMPLES}.")
        outdated = _DAY_PARTS | {"seconds"} if newer.said() & (_DAY_PARTS | {"seconds"}) else set()
        outdated |= (
            {"seconds"} | _unknown_zone(parts) if newer.clocks else {"clocks", "daypart"} if newer.seconds else set()
        )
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
    readings = f"{early:02}:{clock.minute:02}", f"{late}:{clock.minute:02}"
    # An answer replaces every clock time, so with several none is offered.
    raise _Unclear(f"Is that {' or '.join(readings)}?", *(readings if len(parts.clocks or ()) == 1 else ()))


def _dated(year: int, month: int, day: int, today: date) -> date:
    """The first such date from today on."""
    years = [year] if year else range(today.year, today.year + 9)
    for y, m in ((y, m) for y in years for m in ([month] if month else range(1, 13))):
        with contextlib.suppress(ValueError):
            if (found := date(y, m, day if day >= 0 else calendar.monthrange(y, m)[1])) >= today or year:
                return found
    raise Refusal("There is no such date.")


def _nth_day(parts: Parts, today: date) -> date:
    rule = f"nth {parts.nth} 12:00 {','.join(map(str, parts.weekdays or ()))}"

    def first_from(start: date) -> date:
        midnight = on_the_wall(start, time(), UTC)
        return datetime.fromtimestamp(repeats.next_after(rule, midnight, midnight, UTC) or 0, UTC).date()

    if parts.date and parts.date[1]:
        days = (first_from(date(year, parts.date[1], 1)) for year in (today.year, today.year + 1))
        return next(day for day in days if day >= today)
    return first_from(repeats.months_on(today, parts.month, 1) if parts.month else today)


def _day_of_week(parts: Parts, today: date) -> date:
    """For "next week" and "this weekend"."""
    monday = today - timedelta(today.weekday()) + timedelta(7 * (parts.week or 0))
    if parts.weekdays:
        return monday + timedelta(parts.weekdays[0])
    if not parts.weekend:
        raise _either(*(day for ahead in range(7) if (day := monday + timedelta(ahead)) >= today))
    offsets = (5, 6, 12, 13) if parts.following else (5, 6)
    days = [day for ahead in offsets if (day := monday + timedelta(ahead)) >= today]
    if len(days) > 1:
        raise _either(*days)
    return days[0]


def _day(parts: Parts, today: date) -> date:
    if parts.nth:
        return _nth_day(parts, today)
    if parts.month is not None:
        if not parts.date or parts.date[1]:
            raise _Unclear("On which date?")
        found = repeats.months_on(today, parts.month, parts.date[2] % 32)
    elif parts.week is not None or parts.weekend:
        found = _day_of_week(parts, today)
    elif parts.date:
        year, month, day = parts.date
        if parts.either_order:
            raise _either(_dated(year, month, day, today), _dated(year, day, month, today))
        found = _dated(year, month, day, today)
    elif parts.days is not None or parts.months is not None or not parts.weekdays:
        found = repeats.months_on(today, parts.months or 0, today.day) + timedelta(parts.days or 0)
    else:
        if_today = 7 if parts.following else 0
        ahead = min((weekday - today.weekday()) % 7 or if_today for weekday in parts.weekdays)
        found = today + timedelta(ahead + (7 if parts.week_later else 0))
        if parts.following and found.isocalendar().week == today.isocalendar().week:
            raise _either(found, found + timedelta(7))
    if parts.weekdays and found.weekday() not in parts.weekdays:
        raise _Unclear(f"{found.day} {found:%B} is a {found:%A}. Which day do you mean?")
    return found


def _first(parts: Parts, hour: int, minute: int, now: datetime, zone: tzinfo) -> float:
    is_fixed = parts.said() & {"days", "months", "week", "month", "weekend"} or (parts.date and parts.date[0])
    open_ended = not is_fixed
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
    if parts.nth and parts.weekdays and 0 <= hour < 24:
        return f"nth {parts.nth} {hour:02}:{minute:02} {','.join(map(str, parts.weekdays))}"
    if parts.weekdays and (amount, unit) in ((1, "days"), (7, "days")):
        return f"cron {minute} {hour % 24} * * {','.join(str((day + 1 + hour // 24) % 7) for day in parts.weekdays)}"
    if parts.weekdays and (unit != "days" or amount % 7 or len(parts.weekdays) > 1):
        raise Refusal(
            "I cannot repeat like that. Try “every Monday”, “every other Friday” or “every month on the 1st”."
        )
    day = parts.date[2] % 32 if parts.date and 0 <= hour < 24 else first.day
    return f"{unit} {amount} {hour % 24:02}:{minute:02} {day}"


def _working_hours(window: tuple[Clock, Clock]) -> tuple[time, time]:
    """Bare hours are those of a waking day: "between 9 and 5", "from 1 to 4"."""
    first, second = window
    opening = next((hour for hour in first.readings if hour >= 6), first.readings[0])
    later = (hour for hour in second.readings if (hour, second.minute) > (opening, first.minute))
    return time(opening, first.minute), time(next(later, second.readings[0]), second.minute)


def _at_intervals(parts: Parts, seconds: float, now: datetime, zone: tzinfo) -> Due:
    if not parts.said() & {"window", "weekdays"}:
        if parts.said() - _BOUNDS - {"every"}:
            raise Refusal("I can repeat at an interval or at a time of day, but not both. Try “starting at 9am”.")
        first = _moment(parts.start, now, zone, "00:00") if parts.start else now.timestamp() + seconds
        return Due(first, f"seconds {seconds:.0f}")
    if seconds % 60 or parts.said() - _BOUNDS - {"every", "window", "weekdays"}:
        raise Refusal("I cannot repeat like that. Try “every hour between 9 and 5 on weekdays”.")
    opening, closing = _working_hours(parts.window) if parts.window else (time(), time(23, 59))
    days = ",".join(map(str, parts.weekdays or range(7)))
    rule = f"window {seconds / 60:.0f} {opening:%H:%M} {closing:%H:%M} {days}"
    after = max(_moment(parts.start, now, zone, "00:00") - 1, now.timestamp()) if parts.start else now.timestamp()
    return Due(repeats.next_after(rule, after, after, zone) or 0, rule)


def _moment(bound: Parts, now: datetime, zone: tzinfo, otherwise: str) -> float:
    """Of a repeat's start or end, which needs no time of day."""
    if not (bound.clocks or bound.seconds):
        if bound.week is not None and not bound.weekdays:
            bound = replace(bound, weekdays=(0 if otherwise == "00:00" else 6,))
        # "Starting Monday", said on a Monday, is the next one.
        today = now.date() + timedelta(bound.said() == {"weekdays"})
        return on_the_wall(_day(bound, today), time.fromisoformat(otherwise), zone)
    try:
        return _dues(bound, now, zone, waking=False)[0].at
    except _Unclear:
        raise Refusal("Say the start or the end of the repeat in full, with am or pm.") from None


def _with_its_end(due: Due, parts: Parts, now: datetime, zone: tzinfo) -> Due:
    if parts.until:
        end = _moment(parts.until, now, zone, "23:59")
    elif parts.times is not None:
        if not 1 <= parts.times <= MOST_TIMES:
            raise Refusal(f"I can count 1 to {MOST_TIMES:,} times.")
        end = list(itertools.islice(repeats.coming(due.rule, due.at, zone), parts.times))[-1]
    elif parts.lasts is not None:
        # "Every day for 5 days" is five times, and "every 8 hours for 1 day" three.
        if due.rule.startswith("seconds"):
            interval = int(due.rule.split()[1])
            end = due.at + (parts.lasts // interval - 1) * interval
        elif parts.lasts < 86400:
            end = due.at + parts.lasts
        else:
            last_day = datetime.fromtimestamp(due.at, zone).date() + timedelta(parts.lasts // 86400 - 1)
            end = on_the_wall(last_day, time(23, 59), zone)
    else:
        return due
    if end < due.at:
        raise Refusal("That would end before its first time.")
    return Due(due.at, f"{due.rule}; until {datetime.fromtimestamp(end, zone).isoformat(timespec='seconds')}")


def _dues(parts: Parts, now: datetime, zone: tzinfo, *, waking: bool) -> list[Due]:
    if not parts.said():
        raise _Unclear(f"When? For example {_EXAMPLES}.", "in 1 hour", "tomorrow at 09:00")
    if len(parts.said() & {"until", "lasts", "times"}) > 1:
        raise Refusal("That names two ends. Give one.")
    if parts.foreign_zone:
        if not (found := known_zone(parts.foreign_zone)):
            raise _Unclear(f"I do not know that zone. What time is that in {zone}?")
        there = _dues(replace(parts, foreign_zone=None), now.astimezone(found[0]), found[0], waking=waking)
        return [replace(due, rule=f"{due.rule}; zone {found[1]}") if due.rule else due for due in there]
    if parts.every and parts.every[0] < SHORTEST_REPEAT:
        raise Refusal("That repeat is too short.")
    if parts.start and parts.until and parts.start.date == (0, now.month, 1) and parts.until.date == (0, now.month, -1):
        # "In March", said in March, is the rest of this one.
        parts = replace(parts, start=None)
    if parts.every and parts.every[1] == "seconds":
        dues = [_at_intervals(parts, parts.every[0], now, zone)]
    elif parts.window:
        raise Refusal("Say how often, as in “every hour between 9 and 5”.")
    elif parts.start:
        eve = max(_moment(parts.start, now, zone, "00:00") - 1, now.timestamp())
        dated = parts if parts.said() & _DAY_PARTS else replace(parts, date=_date_at(eve + 1, zone))
        dues = _by_the_clock(dated, datetime.fromtimestamp(eve, zone), zone, waking=waking)
    else:
        dues = _by_the_clock(parts, now, zone, waking=waking)
    return [_with_its_end(due, parts, now, zone) for due in dues]


def _date_at(moment: float, zone: tzinfo) -> tuple[int, int, int]:
    day = datetime.fromtimestamp(moment, zone)
    return day.year, day.month, day.day


def _by_the_clock(parts: Parts, now: datetime, zone: tzinfo, *, waking: bool) -> list[Due]:
    if parts.seconds is not None or ((parts.months or (parts.days or 0) > 2) and parts.said() <= {"days", "months"}):
        if parts.said() - {"seconds", "days", "months"}:
            raise _Unclear("That names two times. Which do you mean?")
        start = (
            on_the_wall(_day(parts, now.date()), now.time(), zone) if parts.days or parts.months else now.timestamp()
        )
        return [Due(start + (parts.seconds or 0))]
    if not parts.clocks:
        _day(parts, now.date())
        raise _Unclear("At what time?", *_HOURS_OF.get(parts.daypart, _USUAL_HOURS))
    if parts.every and parts.every[0] >= (7 if parts.every[1] == "days" else 1) and not parts.said() & _DAY_PARTS:
        raise _Unclear("On which day?")
    several = parts.weekdays if parts.weekdays and not (parts.every or parts.date or parts.nth) else ()
    dues = []
    for one in [replace(parts, weekdays=(weekday,)) for weekday in several] or [parts]:
        for clock in parts.clocks:
            hour, minute = divmod(
                60 * _hour(clock, one, now, waking=waking) + clock.minute + int(one.shift or 0) // 60, 60
            )
            first = _first(one, hour, minute, now, zone)
            dues.append(Due(first, _rule(one, datetime.fromtimestamp(first, zone), hour, minute)))
    return dues


def resolve(text: str, now: float, zone: tzinfo, *, waking: bool = False) -> list[Due]:
    """`waking` is for an alarm, where "at 6" is in the morning."""
    try:
        dues = _dues(_parts(text), datetime.fromtimestamp(now, zone), zone, waking=waking)
    except _Unclear as question:
        options = {answer: {"when": f"{text}; {answer}".removeprefix("; ")} for answer in question.answers}
        raise Missing("when", str(question), f"{text}; ", options) from None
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


def end_of_day(text: str, now: float, zone: tzinfo, argument: str = "deadline") -> float:
    """For a deadline, which needs no time of day."""
    if re.fullmatch(rf"(?i){MONTHS}|\d{{4}}", text):
        raise Missing(argument, "By which day?")
    try:
        return resolve(text if _parts(text).said() & {"clocks", "seconds"} else f"{text}; 23:59", now, zone)[0].at
    except Missing as question:
        options = {answer: {argument: f"{text}; {answer}"} for answer in question.options}
        raise Missing(argument, str(question), f"{text}; ", options) from None
