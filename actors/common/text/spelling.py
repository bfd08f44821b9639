"""Guessing what a mistyped name was meant to be."""

from collections.abc import Iterable


def near_matches(typed: str, known: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """The best three, best first."""
    import difflib

    return difflib.get_close_matches(typed, known, cutoff=cutoff)
