"""Reading the arguments of countdowns, mutes and triggers from a request in any wording."""

import re

from actors.common.toolkit.phrases import Arguments
from actors.common.toolkit.readers import ADDRESS, given
from actors.common.toolkit.said import Said
from actors.scheduler.times.holidays import HOLIDAYS
from actors.scheduler.times.lengths import seconds_in
from actors.scheduler.times.taking import take_time


def days_until(said: Said) -> Arguments | None:
    holiday = said.take(HOLIDAYS)
    said.take("(?:from|between) (?:now|today)")
    said.take("until|till?|before")
    if said.take("since|ago|between|working|business|weekdays"):
        return None
    return given(date=holiday[0] if holiday else take_time(said)) or None


def mute(said: Said) -> Arguments:
    said.take("the next")
    return given(length=said.take_longest(lambda run: run.lower() != "tomorrow" and seconds_in(run), 5))


def add_trigger(said: Said) -> Arguments | None:
    if found := said.take(r"(?:if|when|whenever|once|should|the moment|as soon as|in case) (.+(?<![.?!]))"):
        subject = said.take(ADDRESS)
        return {"when": re.sub(r"(?i)^it\b", subject[0] if subject else said.take_name() or "it", found[1])}
    address = said.take(ADDRESS)
    return {"when": f"{address[0]} is down"} if address else {}
