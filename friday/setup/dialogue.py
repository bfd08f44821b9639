"""The questions that wizards ask at the terminal."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from friday.failure import EXIT_USAGE, Failure

T = TypeVar("T")

PAGE = 15


class Mistake(Exception):
    """What was given does not work. The message says why, and never repeats a secret."""


def typed(question: str, default: str | None = None, *, secret: bool = False) -> str:
    hidden = secret and sys.stdin.isatty()
    return str(click.prompt(question, default, hide_input=hidden, show_default=bool(default) and not secret)).strip()


def valid(name: str, text: str) -> Any:
    from friday.config.values import convert

    try:
        return convert(name, text)
    except ValueError as wanted:
        raise Mistake(f"That must be {wanted}.") from None


def until_right(given: str | None, ask: Callable[[], str], accept: Callable[[str], T]) -> T:
    """What came from a flag gets one try."""
    while True:
        try:
            return accept(ask() if given is None else given)
        except Mistake as mistake:
            if given is not None:
                raise Failure(str(mistake), EXIT_USAGE) from None
            click.echo(f"✗ {mistake}")


def pick(what: str, choices: Mapping[str, str], default: str | None = None) -> str:
    """A key, chosen by its number, by itself, or by part of its label. Long lists come a page at a time."""
    shown, start = list(choices), 0
    while True:
        for number, key in enumerate(shown[start : start + PAGE], start + 1):
            click.echo(f"  {number:>2}. {choices[key]}")
        paging = f", n for more of {len(shown)}, or text to search" if len(shown) > PAGE else ""
        answer = typed(f"{what} (number{paging})", default or ("1" if len(shown) == 1 else None))
        if answer.isdecimal() and 1 <= int(answer) <= len(shown):
            return shown[int(answer) - 1]
        if exact := [
            key for key, label in choices.items() if answer.lower() in (key.lower(), label.lower().lstrip("#"))
        ]:
            return exact[0]
        if answer.lower() == "n":
            start = start + PAGE if start + PAGE < len(shown) else 0
        else:
            shown, start = (
                [key for key, label in choices.items() if answer.lower() in label.lower()] or list(choices),
                0,
            )
