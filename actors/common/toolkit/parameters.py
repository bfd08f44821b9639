"""A tool's arguments: read from its signature, and checked and described by msgspec."""

import inspect
import os
import re
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, cast

import msgspec

from actors.common.toolkit.refusal import Refusal
from supervisors.record import record

_WANTED: dict[object, str] = {int: "a whole number", float: "a number", bool: "true or false", tuple: "a list of texts"}


def absolute(typed: str, cwd: str, *, is_here: bool = True) -> Path:
    """A path as people type it, so that a confirmation can show exactly where it leads.

    Only another host knows its home folders, so there a leading ~ stays.
    """
    typed = typed.strip()
    if len(typed) > 1 and typed[0] in "\"'“‘" and typed[-1] in "\"'”’":
        typed = typed[1:-1]
    if not typed:
        raise Refusal("The path is empty.")
    typed = re.sub(r"^\$HOME\b", "~", typed)
    if is_here:
        return Path(cwd, os.path.expanduser(typed))
    return Path(typed) if typed.startswith("~") else Path(cwd, typed)


@record
class Parameter:
    name: str
    annotation: Any
    required: bool
    default: object

    @property
    def choices(self) -> tuple[str, ...]:
        return typing.get_args(self.annotation) if typing.get_origin(self.annotation) is Literal else ()

    @property
    def kind(self) -> type:
        return str if self.choices else cast(type, typing.get_origin(self.annotation) or self.annotation)

    @property
    def wanted(self) -> str:
        return f"one of: {', '.join(self.choices)}" if self.choices else _WANTED.get(self.kind, "text")

    def schema(self) -> dict[str, Any]:
        if self.choices:
            # Some providers refuse an enum that has no type.
            return {"type": "string", "enum": list(self.choices)}
        return msgspec.json.schema(self._as_sent)

    def checked(self, value: object, cwd: str, *, is_here: bool) -> object:
        try:
            converted = msgspec.convert(self._tidied(value), self._as_sent, strict=False)
        except (msgspec.ValidationError, UnicodeError):
            raise Refusal(f"{self.name} must be {self.wanted}.") from None
        if isinstance(converted, str) and "\0" in converted:
            raise Refusal(f"{self.name} cannot hold a NUL character.")
        return absolute(converted, cwd, is_here=is_here) if self.kind is Path else converted

    @property
    def _as_sent(self) -> Any:
        return str if self.kind is Path else self.annotation

    def _tidied(self, value: object) -> object:
        """People write "50%" and "CPU", and models write numbers where text is wanted."""
        if isinstance(value, tuple):
            return tuple(str(item) if type(item) in (int, float) else item for item in value)
        if self.kind in (str, Path) and type(value) in (int, float):
            value = str(value)
        if isinstance(value, str) and self.kind is not Path:
            # Half a surrogate pair can be part of a file's name, but of no text that can be stored.
            value = value.encode(errors="replace").decode()
        if isinstance(value, str) and (
            same := [each for each in self.choices if each.lower() == value.strip().lower()]
        ):
            return value.strip() if value.strip() in same else same[0]
        if isinstance(value, str) and (self.choices or self.kind in (int, float, bool)):
            return value.strip().lower().removesuffix("%")
        return value


def parameters_of(function: Callable[..., object]) -> dict[str, Parameter]:
    """Its keyword-only ones. That one may be None only says that it may be left out."""
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            annotation = parameter.annotation
            if typing.get_origin(annotation) in (types.UnionType, typing.Union):
                annotation = typing.get_args(annotation)[0]
            found[name] = Parameter(name, annotation, parameter.default is parameter.empty, parameter.default)
    return found
