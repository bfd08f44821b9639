"""Days until a date."""

import re

from actors.common.runtime import clock
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold
from actors.common.text.quantities import count, duration
from actors.common.toolkit.phrases import Arguments, phrase
from actors.common.toolkit.tool import tool
from actors.messages import NO_EFFECTS, Reply, Subject
from actors.scheduler import readers
from actors.scheduler.times.holidays import HOLIDAYS, as_date_words
from actors.scheduler.times.when import end_of_day
from actors.scheduler.times.words import read


def _if_a_date(args: Arguments) -> Arguments | None:
    return args if re.fullmatch(f"(?i){HOLIDAYS}", args["date"]) or read(args["date"]) else None


@tool(
    NO_EFFECTS,
    "Days until a date, and its weekday",
    action="Count the days until {date}",
    while_locked=True,
    example="how many days until Christmas?",
    asks={"date": "Until which date?"},
    phrases=(
        phrase(
            r"(?:(?:how many )?(?:days|weeks)(?: are there| is it| are left| left| to go)?|how long(?: is it)?)"
            r" (?:until|till|til|to|before) (?P<date>.+)",
            _if_a_date,
        ),
    ),
    continues=lambda _, said: _if_a_date({"date": re.sub(r"(?i)^(?:until|till) ", "", said)}),
    reader=readers.days_until,
)
def days_until(task: Task, *, date: str) -> Reply:
    now, zone = clock.now(), clock.owners_zone(task.shared)
    today = clock.local(task.shared, now).date()
    words = as_date_words(date, today)
    then = end_of_day(words, now, zone, argument="date")
    day, parts = clock.local(task.shared, then).date(), read(words)
    days = (day - today).days
    if parts and parts.clocks:
        return Reply((bold(duration(then - now)), f" until {clock.spelled(then, zone)}."))
    rest = f" and {count(days % 7, 'day')}" if days % 7 else ""
    weeks = f" That is {count(days // 7, 'week')}{rest}." if days > 7 else ""
    spelled = f"{day:%A} {day.day} {day:%B %Y}"
    body = (bold(count(days, "day")), f" until {spelled}.{weeks}") if days else (f"That is today, {spelled}.",)
    return Reply(body, subjects=(Subject("number", str(days)),))
