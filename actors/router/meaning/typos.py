"""Mending slips of the finger in the words that FRIDAY is asked with."""

import re
import string
from collections.abc import Callable, Iterator, Mapping

from actors.common.text.spelling import near_matches

# A word that is no part of a path, an address or a quotation.
_FREE_WORD = re.compile(r"""["“`][^"”`]*["”`]|(?<![^\s(])(?P<word>[A-Za-z]{1,20})(?=[,:;?!.)]*(?:\s|$))""")


_SHORTHAND = {
    "u": "you",
    "ur": "your",
    "r": "are",
    "rn": "right now",
    "atm": "at the moment",
    "lmk": "let me know",
    "ppl": "people",
    "outta": "out of",
    "tryna": "trying to",
    "gimme": "give me",
    "lemme": "let me",
    "pls": "please",
    "plz": "please",
    "tmrw": "tomorrow",
    "notifs": "notifications",
    "whats": "what's",
    "hows": "how's",
    "whos": "who's",
    "wheres": "where's",
    "theres": "there's",
    "im": "i'm",
    "ive": "i've",
    "dont": "don't",
    "cant": "can't",
    "didnt": "didn't",
}


def _one_slip_from(word: str) -> Iterator[str]:
    """The likeliest first: letters swapped, one left out, one too many, a wrong one."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    yield from (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    yield from (head + letter + tail for head, tail in cuts for letter in string.ascii_lowercase)
    if len(word) > 4:
        yield from (head + tail[1:] for head, tail in cuts)
        yield from (head + letter + tail[1:] for head, tail in cuts if tail for letter in string.ascii_lowercase)


def slips_in(text: str, vocabulary: list[str], is_a_word: Callable[[str], bool]) -> dict[str, str]:
    """Each mistyped word, and what was meant."""
    known, slips = set(vocabulary), {}
    for typed in filter(None, (found["word"] for found in _FREE_WORD.finditer(text))):
        word = typed.lower()
        if word in _SHORTHAND:
            slips[typed] = _SHORTHAND[word]
        if word in _SHORTHAND or len(word) < 3 or word in known or is_a_word(word):
            continue
        meant = [near for near in _one_slip_from(word) if near in known]
        if not meant and len(word) > 6:
            meant = near_matches(word, (near for near in vocabulary if near[0] == word[0]), 0.82)
        if meant:
            slips[typed] = meant[0]
    return slips


def with_words_replaced(text: str, replacements: Mapping[str, str]) -> str:
    return _FREE_WORD.sub(lambda found: replacements.get(found["word"] or "", found[0]), text)


def as_typed(text: str, slips: Mapping[str, str]) -> str:
    for typed, meant in slips.items():
        text = re.sub(rf"(?<![\w./]){re.escape(meant)}(?![\w/])", typed, text)
    return text
