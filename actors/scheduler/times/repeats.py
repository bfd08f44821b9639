"""When something that repeats is next due.

A rule is one of these. Weekdays count from 0 for Monday, except in cron.

    cron <five fields>
    seconds <n>
    days|months <n> <HH:MM> <day of the month>
    nth <n, or -1 for the last> <HH:MM> <weekdays>
    window <minutes> <HH:MM> <HH:MM> <weekdays>

After it may come "; zone <name>", if it does not follow the owner's, and "; until <ISO time>".
"""

import calendar
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo

from actors.common.runtime.clock import on_the_wall
from actors.common.text.quantities import duration
from actors.common.text.zones import known_zone
from actors.common.toolkit.refusal import Refusal

_PLACES = {"1": "first", "2": "second", "3": "third", "4": "fourth", "-1": "last"}


def months_on(start: date, months: int, day: int) -> date:
    """A day that the month lacks is its last."""
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(day, calendar.monthrange(year, month + 1)[1]))


def _split(rule: str) -> tuple[str, dict[str, str]]:
    base, *additions = rule.split("; ")
    return base, dict(addition.partition(" ")[::2] for addition in additions)


def _by_cron(line: str, now: float, zone: tzinfo) -> float:
    from cronsim import CronSim, CronSimError

    try:
        times = (moment.timestamp() for moment in CronSim(line, datetime.fromtimestamp(now, zone)))
        return next(at for at in times if at > now)
    except (CronSimError, StopIteration) as error:
        raise Refusal(f"“{line}” is no cron line that ever comes due. {error}".strip()) from None


def _wall_times(rule: list[str], last: datetime, now: datetime) -> Iterator[datetime]:
    """Without a zone, from some time before `now`."""
    from dateutil import rrule

    kind, amount, at = rule[0], int(rule[1]), time.fromisoformat(rule[2])
    start = datetime.combine(now.date() - timedelta(1), at)
    if kind == "nth":
        # The place is counted from the month's start.
        yield from rrule.rrule(rrule.MONTHLY, start.replace(day=1), byweekday=_numbers(rule[3]), bysetpos=amount)
    elif kind == "window":
        for opening in rrule.rrule(rrule.DAILY, start, byweekday=_numbers(rule[4])):
            closing = datetime.combine(opening, time.fromisoformat(rule[3]))
            closing += timedelta(1 if closing <= opening else 0)
            yield from rrule.rrule(rrule.MINUTELY, opening, interval=amount, until=closing)
    elif kind == "days":
        rounds = (start.date() - last.date()).days // amount
        yield from rrule.rrule(rrule.DAILY, datetime.combine(last, at) + timedelta(rounds * amount), interval=amount)
    else:
        rounds = ((now.year - last.year) * 12 + now.month - last.month) // amount - 1
        first = datetime.combine(months_on(last, rounds * amount, 1), at)
        # Of the day and the month's last, the earlier.
        yield from rrule.rrule(rrule.MONTHLY, first, interval=amount, bymonthday=(int(rule[3]), -1), bysetpos=1)


def _numbers(listed: str) -> list[int]:
    return list(map(int, listed.split(",")))


def next_after(rule: str, last: float, now: float, zone: tzinfo) -> float | None:
    """The first time after `now`, in step with `last`; None once it has ended. Whatever lay between is passed over."""
    base, additions = _split(rule)
    if "zone" in additions and (own := known_zone(additions["zone"])):
        zone = own[0]
    kind, _, rest = base.partition(" ")
    if kind == "cron":
        due = _by_cron(rest, now, zone)
    elif kind == "seconds":
        due = last + ((now - last) // int(rest) + 1) * int(rest)
    else:
        walls = _wall_times(base.split(), datetime.fromtimestamp(last, zone), datetime.fromtimestamp(now, zone))
        earliest = datetime.fromtimestamp(now - 7200, zone).replace(tzinfo=None)
        moments = (on_the_wall(wall.date(), wall.time(), zone) for wall in walls if wall > earliest)
        due = next(moment for moment in moments if moment > now)
    has_ended = "until" in additions and due > datetime.fromisoformat(additions["until"]).timestamp() + 1
    return None if has_ended else due


def coming(rule: str, first: float, zone: tzinfo) -> Iterator[float]:
    due: float | None = first
    while due is not None:
        yield due
        due = next_after(rule, due, due, zone) if rule else None


def at_another_time(rule: str, at: time) -> str | None:
    """None if it has no one time of day."""
    if rule.startswith("cron "):
        changed, found = re.subn(r"^cron \d+ \d+ ", f"cron {at.minute} {at.hour} ", rule)
    else:
        changed, found = re.subn(r"^((?:days|months|nth) \S+) \S+", rf"\g<1> {at:%H:%M}", rule)
    return changed if found else None


def _days_in_words(days: list[int]) -> str:
    return "weekday" if days == [0, 1, 2, 3, 4] else ", ".join(calendar.day_abbr[day] for day in days)


def _base_in_words(rule: str) -> str:
    match rule.split():
        case ["seconds", amount]:
            return f"every {duration(int(amount))}"
        case ["cron", minute, hour, "*", "*", days] if (minute + hour + days.replace(",", "")).isdecimal():
            names = _days_in_words([(day - 1) % 7 for day in _numbers(days)])
            return f"every {names} at {int(hour):02}:{int(minute):02}"
        case ["nth", place, at, days]:
            return f"every month on the {_PLACES[place]} {_days_in_words(_numbers(days))} at {at}"
        case ["window", minutes, opening, closing, days]:
            on = "" if len(_numbers(days)) == 7 else f", every {_days_in_words(_numbers(days))}"
            return f"every {duration(60 * int(minutes))} from {opening} to {closing}{on}"
        case ["months", "1", at, day]:
            return f"every month on day {day} at {at}"
        case [("days" | "months") as unit, amount, at, _]:
            named = {"1 days": "day", "7 days": "week", "14 days": "2 weeks", "1 months": "month", "12 months": "year"}
            return f"every {named.get(f'{amount} {unit}', f'{amount} {unit}')} at {at}"
    return rule


def in_words(rule: str) -> str:
    base, additions = _split(rule)
    words = _base_in_words(base)
    if "zone" in additions:
        words += f" in {additions['zone']}"
    if "until" in additions:
        end = datetime.fromisoformat(additions["until"])
        words += f", until {end:%a} {end.day} {end:%b %Y}" + ("" if end.time() == time(23, 59) else f" {end:%H:%M}")
    return words
