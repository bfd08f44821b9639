"""When something that repeats is next due.

A rule is "cron <five fields>", "seconds <n>", or "days" or "months" followed by "<n> <HH:MM> <day of the month>".
"""

import calendar
import itertools
from datetime import date, datetime, time, timedelta, tzinfo

from actors.common.runtime.clock import on_the_wall
from actors.common.text.quantities import duration
from actors.common.toolkit.refusal import Refusal


def months_on(start: date, months: int, day: int) -> date:
    """A day that the month lacks is its last."""
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(day, calendar.monthrange(year, month + 1)[1]))


def next_after(rule: str, last: float, now: float, zone: tzinfo) -> float:
    """The first time after `now`, in step with `last`. Whatever lay between is passed over."""
    kind, _, rest = rule.partition(" ")
    if kind == "cron":
        from cronsim import CronSim, CronSimError

        try:
            times = (moment.timestamp() for moment in CronSim(rest, datetime.fromtimestamp(now, zone)))
            return next(at for at in times if at > now)
        except (CronSimError, StopIteration) as error:
            raise Refusal(f"“{rest}” is no cron line that ever comes due. {error}".strip()) from None
    if kind == "seconds":
        return last + ((now - last) // int(rest) + 1) * int(rest)
    amount, at, day = rest.split()
    start, today = (datetime.fromtimestamp(moment, zone).date() for moment in (last, now))
    gone = (today - start).days if kind == "days" else (today.year - start.year) * 12 + today.month - start.month
    steps = itertools.count((gone // int(amount) - 1) * int(amount), int(amount))
    days = (start + timedelta(step) if kind == "days" else months_on(start, step, int(day)) for step in steps)
    return next(due for due in (on_the_wall(day, time.fromisoformat(at), zone) for day in days) if due > now)


def in_words(rule: str) -> str:
    match rule.split():
        case ["seconds", amount]:
            return f"every {duration(int(amount))}"
        case ["cron", minute, hour, "*", "*", days] if (minute + hour + days.replace(",", "")).isdecimal():
            names = ", ".join(calendar.day_abbr[(int(day) - 1) % 7] for day in days.split(","))
            return f"every {'weekday' if days == '1,2,3,4,5' else names} at {int(hour):02}:{int(minute):02}"
        case ["months", "1", at, day]:
            return f"every month on day {day} at {at}"
        case [("days" | "months") as unit, amount, at, _]:
            named = {"1 days": "day", "7 days": "week", "1 months": "month", "12 months": "year"}
            return f"every {named.get(f'{amount} {unit}', f'{amount} {unit}')} at {at}"
    return rule
