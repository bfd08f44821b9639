"""Telling the time in a sentence from the rest of it."""

import re

from actors.common.text.spelling import near_matches
from actors.scheduler.times.words import MONTHS, WEEKDAYS, joined, read

# That a time can have.
MOST_WORDS = 14
# In the owner's own words, a time must announce itself: "run 30 minutes" and "buy 2" hold none.
_ANNOUNCED = re.compile(
    r"(?:in|at|on|by|after|every|each|next|this|tonight|today|tom+or+ow"
    r"|the day|daily|everyday|(?:hour|week|month|year|night)ly"
    r"|weekdays|weekends|noon|midnight|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b"
    r"|\d[\d:.]* ?[ap]\.?m|\d\d?:\d\d"
    r"|\d{4}-\d|.* from now"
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
_SHIFTS = re.compile(r"(?i)\b(?:every|next (?:week|month|year)|(?:min|hour|day|week)\w* (?:before|after|early))\b")
_A_DAY = re.compile(
    r"(?i)\b(?:tomorrow|yesterday|weekend|(?<!the )s(?:at|un)$"
    rf"|{'|'.join(WEEKDAYS)}|(?:{MONTHS}) \d|\d+(?:st|nd|rd|th)\b)"
)
_AN_END = (
    r"(?i)(?:^|\bfor (?:the next )?)(?:the next )?(?:\w+ |a )(?:days|weeks?|months?)\b"
    r"|\b(?:until|till)\b|^this (?:week|month)\b"
)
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


def has_an_end(text: str, when: str) -> bool:
    """ "Every day for 5 days": the end would be taken for part of the text, and the repeat go on for ever."""
    return bool(re.search(r"(?i)\b(?:every|daily|weekly)", f"{when} {text}") and re.search(_AN_END, text))


def what_and_when(sentence: str) -> tuple[str, str]:
    """Of what follows "remind me". Either may be empty."""
    sentence = re.sub(r"(?i)(?<![ ,])[ ,]+(?:please|thanks|for me)[.!]?$|(?<!\.)[.?]$", "", sentence.strip())
    first, rest = leading_time(sentence)
    if first and _UNFINISHED.match(rest.partition(" ")[0]) and not _LINK.match(rest):
        return _LINK.sub("", sentence), ""
    second, what = _later_time(rest)
    early, late = read(first), read(second)
    if early and late:
        # "at 9 that the bins go out tomorrow" is about tomorrow; "at 9 to call John tomorrow" is for tomorrow.
        complete = early.seconds is not None or (
            early.clocks and (early.said() != {"clocks"} or not rest.lower().startswith("to "))
        )
        if complete or not joined(early, late) or (early.clocks and late.clocks) or late.seconds:
            second, what = "", rest
    when = f"{first} {second}".strip()
    if (parts := read(when)) and not (
        early and not second and (early.clocks or early.seconds) and not _SHIFTS.match(rest)
    ):
        misspelt = near_matches("".join(what.lower().split()[-1:]), (*WEEKDAYS, "tomorrow"), cutoff=0.8)
        if _SHIFTS.search(what) or (parts.said() <= {"clocks", "daypart"} and (misspelt or _A_DAY.search(what))):
            return _LINK.sub("", sentence), ""
    return _LINK.sub("", what), when
