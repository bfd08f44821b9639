"""What a text's style does to its meaning. A struck-out 900 beside 750 is not 900750, nor is 10² 102."""

import re
from enum import Flag, auto

from actors.rag.readers.blocks import Source


class Look(Flag):
    PLAIN = 0
    STRUCK = auto()
    HIDDEN = auto()
    RAISED = auto()
    LOWERED = auto()


_SIGNS = "0123456789+-−()"
_RAISED, _LOWERED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾"), str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎")
# These mean the same on the line.
_ORDINARY = re.compile(r"st|nd|rd|th|er?|re|ème|[oaºª°]|TM|[\W_]*")


def as_seen(text: str, look: Look, source: Source) -> str:
    """What is struck out or hidden is left out, and the owner is told."""
    if look & (Look.STRUCK | Look.HIDDEN):
        if text.strip():
            source.warn(f"I left out text that is {'hidden' if Look.HIDDEN in look else 'struck out'}.")
        return " " if Look.STRUCK in look and " " in text else ""
    if not look or (_ORDINARY.fullmatch(text.strip()) and not set(text) & set(_SIGNS)):
        return text
    if not re.search(r"[^\W\d]", text):
        return text.translate(_RAISED if Look.RAISED in look else _LOWERED)
    return re.sub(r"\S.*\S|\S", lambda found: ("^" if Look.RAISED in look else "_") + found[0], text, count=1)
