"""Telling the time in a sentence from the rest of it."""

import re

from actors.common.text.spelling import near_matches
from actors.scheduler.times.words import MONTHS, SECONDS_IN, WEEKDAYS, joined, read

# That a time can have.
MOST_WORDS = 18
# In the owner's own words, a time must announce itself: "run 30 minutes" and "buy 2" hold none.
_ANNOUNCED = re.compile(
    r"(?:in|at|on|by|after|every|each|next|this|tonight|today|tom+or+ow"
    r"|the day|daily|everyday|(?:hour|week|bi-?week|fortnight|month|year|night)ly"
    r"|weekdays|weekends|noon|midnight|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b"
    r"|\d[\d:.]* ?[ap]\.?m|\d\d?:\d\d"
    r"|\d{4}-\d|.* from now|(?:half )?\w+ (?:min|hour|day)\w* before |a week (?:on|from) "
    rf"|tmrw?\b|(?:mon|tues?|wed|thur?s?|fri) |(?:{MONTHS}) \d|\d\d?(?:st|nd|rd|th)? (?:of )?(?:{MONTHS})\b|\d\d?/\d",
    re.IGNORECASE,
)
# After one of these, what follows is only part of the time.
_UNFINISHED = re.compile(
    r"(?i)\b(?:before|after|until|till|and|or|except|from|than|not|between|of|every|last|next|to|starting)$"
)
# The first word belongs to what came before: "turn the oven on at 6".
_DANGLING = re.compile(r"(?i)(?:on|in|at|by) (?:at|in|on|every|tomorrow|today|tonight|this|next)\b")
# Left over in the text, these would have changed the time that was found; and so would these, if it has no day.
_SHIFTS = re.compile(
    r"(?i)\b(?:every|biweekly|(?<!for )next (?:week|month|year)"
    r"|(?:min|hour|day|week)\w* (?:before|after|early))\b"
)
_A_REPEAT = re.compile(r"(?i)\b(?:(?:twice|times) a|every(?: \w+)?) (?:\w*day|week|month|hour)s?\b")
_A_DAY = re.compile(
    r"(?i)\b(?:tomorrow|yesterday|weekend|(?<!the )s(?:at|un)$"
    rf"|{'|'.join(WEEKDAYS)}|(?:{MONTHS}) \d|\d+(?:st|nd|rd|th)\b)"
)
# A time after one of these may be what the reminder is about: "pack for Friday".
_ABOUT = re.compile(r"(?i)(?<=\w )(?:for|about)$")
_AN_END = (
    r"(?i) (?:for (?:the next )?(?:[\w.]+ )?(?:hour|day|week|month|year)s?"
    r"|(?:until|till|starting|except|but not|apart from|excluding|during|throughout) [\w :]{1,40})$"
)
# Straight after the time, this is more of the time.
_MORE_TIME = re.compile(rf"(?i)(?:in |of |during )?(?:{MONTHS}|weekends?|weekdays?|{'|'.join(WEEKDAYS)})s?\b")
_AN_EXCEPTION = re.compile(r"(?i)\b(?:except|unless|but not|apart from|excluding) .{0,60}(?:day|week)")
_LINK = re.compile(r"(?i)^(?:to|that|about|of|for|regarding)\s+|^[:,–—-]+\s*")


def _words(text: str) -> list[re.Match[str]]:
    return list(re.finditer(r"\S+", text))


def leading_time(text: str) -> tuple[str, str]:
    """The time that a text begins with, if any, and the rest."""
    for word in reversed(_words(text)[:MOST_WORDS]):
        head = text[: word.end()].rstrip(",:")
        if read(head) and not _UNFINISHED.search(head):
            return head, text[word.end() :].strip()
    return "", text


def _later_time(text: str) -> tuple[str, str]:
    """The time that a text ends with, or else one that stands before "about", "to" or "that"; and the rest."""
    words = _words(text)
    links = [word.start() for word in words if word[0].lower() in ("about", "to", "that", "regarding")][:5]
    for end in (len(text), *links):
        for word in [word for word in words[1:] if word.end() <= end][-MOST_WORDS:]:
            before, time = text[: word.start()].rstrip(", "), text[word.start() : end].strip(" ,.")
            if _ANNOUNCED.match(time) and not _DANGLING.match(time) and read(time):
                return ("", text) if _UNFINISHED.search(before) else (time, f"{before} {text[end:]}".strip())
    return "", text


def _with_its_end(what: str, when: str) -> tuple[str, str]:
    """ "Every day at 9 to take my pills for 5 days". In "every day to run for an hour", the hour is no end."""
    end = re.search(_AN_END, what[-200:])
    whole = read(f"{when}{end[0]}") if end else None
    if not (end and whole and whole.every):
        return what, when
    is_too_short = whole.lasts is not None and whole.lasts <= whole.every[0] * SECONDS_IN[whole.every[1]]
    return (what, when) if is_too_short else (what.removesuffix(end[0]), f"{when}{end[0]}")


def readings_of(text: str) -> list[tuple[str, str]]:
    """For a text that `what_and_when` found no one time in: each way to take a time from its end."""
    found = []
    for word in _words(text)[1:][-MOST_WORDS:]:
        what, when = text[: word.start()].rstrip(", "), text[word.start() :]
        if _ANNOUNCED.match(when) and read(when) and not re.search(r"(?i)\b(?:at|on|in|every|next)$", what):
            found.append((text if _UNFINISHED.search(what) or _ABOUT.search(what) else what, when))
    return found


def what_and_when(sentence: str) -> tuple[str, str]:
    """Of what follows "remind me". Either may be empty."""
    sentence = re.sub(r"(?i)(?<![ ,])[ ,]+(?:please|thanks|for me)[.!]?$|(?<!\.)[.?]$", "", sentence.strip())
    first, rest = leading_time(sentence)
    goes_on = _UNFINISHED.match(rest.partition(" ")[0]) or _MORE_TIME.match(rest)
    if first and goes_on and not _LINK.match(rest):
        return _LINK.sub("", sentence), ""
    second, what = _later_time(rest)
    early, late = read(first), read(second)
    if late and rest.endswith(second) and (about := _ABOUT.search(what)):
        if early:
            second, what, late = "", rest, None
        elif about[0].lower() == "for" and re.match(r"\d[\d:.]* ?[ap]\.?m|\d\d?:\d\d|noon", second):
            what = what[: about.start()].rstrip()
        else:
            return _LINK.sub("", sentence), ""
    if (
        early
        and late
        and late.every
        and not (early.every or early.seconds)
        and joined(early, late)
        and rest[:3].lower() == "to "
    ):
        return _with_its_end(_LINK.sub("", what), f"{first} {second}")
    if early and late:
        # "at 9 that the bins go out tomorrow" is about tomorrow; "at 9 to call John tomorrow" is for tomorrow.
        complete = early.seconds is not None or (
            early.clocks and (early.said() != {"clocks"} or not rest.lower().startswith("to "))
        )
        is_deadline = early.clocks and second.lower().startswith("by ")
        if complete or is_deadline or not joined(early, late) or (early.clocks and late.clocks) or late.seconds:
            second, what = "", rest
    when = f"{first} {second}".strip()
    if (parts := read(when)) and not (
        early and not second and (early.clocks or early.seconds) and not _SHIFTS.match(rest)
    ):
        misspelt = near_matches("".join(what.lower().split()[-1:]), (*WEEKDAYS, "tomorrow"), cutoff=0.8)
        if _SHIFTS.search(what) or (parts.said() <= {"clocks", "daypart"} and (misspelt or _A_DAY.search(what))):
            return _LINK.sub("", sentence), ""
    if rest.lower().startswith("to ") and _A_REPEAT.search(what):
        return _LINK.sub("", sentence), ""
    what, when = _with_its_end(_LINK.sub("", what), when)
    return (_LINK.sub("", sentence), "") if parts and parts.every and _AN_EXCEPTION.search(what) else (what, when)
