"""Numbers as people say them."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_DIGIT = "|".join(_SMALL.split()[:10])
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS.split())})(?:[ -](?:{_DIGIT})\b)?|{'|'.join(reversed(_SMALL.split()))})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a) hundred\b(?:(?: and)? {_UNDER_100})?|{_UNDER_100})"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_SPOKEN = (
    rf"(?i)\b(?:(?:{_UNDER_1000}|a) {_SCALE}(?: {_UNDER_1000} {_SCALE})*(?:(?: and)? {_UNDER_1000})?|{_UNDER_1000})"
    rf"(?: point(?: (?:{_DIGIT})\b)+)?"
)


def _value(found: re.Match[str]) -> str:
    whole, _, fraction = found[0].lower().replace("-", " ").partition(" point ")
    total = group = 0
    for word in whole.split():
        if word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + _VALUES.get(word, word == "a")
    decimals = "".join(str(_VALUES[word]) for word in fraction.split())
    return f"{total + group}.{decimals}" if decimals else str(total + group)


def with_digits(text: str) -> str:
    """ "twenty-one" becomes "21"; "seven fifteen" stays two numbers, "7 15"."""
    return re.sub(_SPOKEN, _value, text)
