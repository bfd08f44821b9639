"""Reading the reminder tools' arguments from a request in any wording."""

import re

from actors.common.toolkit.phrases import Arguments
from actors.common.toolkit.readers import given
from actors.common.toolkit.said import GAP, Said
from actors.scheduler.reminders.phrases import sentence
from actors.scheduler.times.lengths import seconds_in
from actors.scheduler.times.taking import take_time
from actors.scheduler.times.words import read_loosely

_WAKING = r"alarms?|wake\w*|woken|awake|(?:be|get|getting|me) up|out of bed"
_TIMING = r"timer|count ?down|stopwatch|on the clock|time (?:my|me|the)|timing"
_PART_OF_A_TIME = r"twice|thrice|times|except|unless|every|before|after|\w+days?"
_SUBJECT = r"(?:remind\w*(?: me)?|forget\w*|remember|nudge|heads up|shout|me) (?:to|about|of|that|for) ([^\x00]+)"


def _take_subject(said: Said) -> str:
    found = re.search(rf"(?i){GAP}[ ,]*(?:to|about|that|so i(?: can)?) ([^\x00]+)", said.rest) or re.search(
        f"(?i){_SUBJECT}", said.rest
    )
    if found and not all(map(said.is_wording, found[1].strip(" ,.?!").split())):
        # In "call Sam at 9 and buy milk", the subject goes on after the time.
        more = re.compile(rf"(?i)[{GAP} ,]++(and \w+ [^{GAP}]+)").match(said.rest, found.end(1))
        said.rest = said.rest[: found.start(1)] + GAP + said.rest[(more or found).end(1) :]
        return " ".join(part[1].strip(" ,.?!") for part in (found, more) if part)
    return said.take_own_words()


def remind(said: Said) -> Arguments | None:
    kind = "timer" if said.has(_TIMING) else "alarm" if said.has(_WAKING) else ""
    if ahead := said.take(r"(\w+ (?:min|hour|hr)\w*) before (?:my |the |our )?(.+(?<![.?!]))"):
        said.rest, rest = ahead[2], said.rest
        times = " ".join(filter(None, (take_time(said), take_time(said))))
        said.rest = rest
        return given(text=ahead[2], when=times and f"{ahead[1]} before {times}", kind=kind)
    when = take_time(said)
    text = _take_subject(said)
    if when and said.take(_PART_OF_A_TIME):
        # Half a time is worse than none, which gets a question.
        while said.take(_PART_OF_A_TIME):
            pass
        return given(text=text, kind=kind)
    if not (kind or text) and seconds_in(when.removeprefix("in ")) and not said.has(r"remind\w*"):
        kind = "timer"
    # Time words that are left in the text are dealt with as in an exact request.
    args = sentence({"rest": f"{when} to {text}"}) if when and text else given(text=text, when=when)
    return {**(args or {}), **given(kind=kind)}


def _take_which(said: Said) -> str:
    kind = said.take("alarms?|timers?")
    if said.take("all|every|both"):
        return f"all {kind[0].lower().removesuffix('s')}s" if kind else "all"
    time = said.take(r"\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|tomorrow|today|tonight|next|morning|\w+day")
    words = (time[0] if time else "", said.take_own_words(), kind[0] if kind else "")
    said.take("'s")
    return " ".join(filter(None, words))


def list_reminders(said: Said) -> Arguments:
    day = said.take(r"today|tomorrow|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day")
    said.take(r"remind\w*")
    words = said.take_own_words() if said.has("about|to|for|on") else ""
    return given(words=f"{day[0] if day else ''} {words}".strip())


def cancel_reminder(said: Said) -> Arguments:
    return given(which=_take_which(said))


def change_reminder(said: Said) -> Arguments | None:
    if renamed := said.take(r"(?:to say|to read|says?) (.+)"):
        return given(text=renamed[1].strip('"“”'), which=_take_which(said))
    # The new time comes last, and any other says which reminder is meant.
    before, *after = re.split(r"(?i) (?:to|until|till)(?= )(?!.* (?:to|until|till) )", said.rest, maxsplit=1)
    if after and read_loosely(when := re.sub(r"(?i) instead$", "", after[0].strip(" .?!"))):
        said.rest = before
    elif (when := take_time(said)) and seconds_in(when):
        when = when.removeprefix("by ") + (" earlier" if said.has("earlier|forward|sooner") else " later")
    return given(when=when, which=_take_which(said))


def snooze(said: Said) -> Arguments:
    said.take("more|another")
    said.rest = said.rest.replace(f" {GAP} ", "")
    return given(when=take_time(said))
