"""A tool is declared once; help, menus, rules, the model's schemas and the docs derive from that."""

from __future__ import annotations

import inspect
import os
import re
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from actors.common.text.wording import for_the_record
from actors.common.toolkit.phrases import Phrase
from actors.messages import Effects, Origin, Plan, Reply


class Refusal(Exception):
    """A tool cannot do what was asked. The message is for the owner."""


class Missing(Refusal):
    """The message is a question, whose answer is the named argument."""

    def __init__(self, argument: str, question: str, so_far: str = "") -> None:
        super().__init__(question)
        self.argument, self.so_far = argument, so_far


def absolute(typed: str, cwd: Callable[[], str]) -> Path:
    """A path as people type it, so that a confirmation can show exactly where it leads."""
    typed = typed.strip()
    if len(typed) > 1 and typed[0] in "\"'“‘" and typed[-1] in "\"'”’":
        typed = typed[1:-1]
    if not typed:
        raise Refusal("The path is empty.")
    path = Path(os.path.expanduser(re.sub(r"^\$HOME\b", "~", typed)))
    return path if path.is_absolute() else cwd() / path


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type
    required: bool
    choices: tuple[str, ...] = ()
    default: object = None

    def convert(self, value: object, cwd: Callable[[], str]) -> object:
        if self.kind is Path:
            return absolute(
                str(replace(self, kind=str).convert(str(value) if isinstance(value, Path) else value, cwd)), cwd
            )
        if self.kind is bool:
            if str(value).lower() not in ("true", "false"):
                raise Refusal(f"{self.name} must be true or false.")
            return str(value).lower() == "true"
        if self.kind is int:
            try:
                return int(str(value).strip().removesuffix("%").removesuffix(".0"))
            except ValueError:
                raise Refusal(f"{self.name} must be a whole number.") from None
        if self.kind is not str:
            if not isinstance(value, self.kind):
                raise Refusal(f"{self.name} must be a {self.kind.__name__}.")
            return value
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise Refusal(f"{self.name} must be text.")
        if self.choices and str(value).lower() not in self.choices:
            raise Refusal(f"{self.name} must be one of: {', '.join(self.choices)}.")
        if "\0" in str(value):
            raise Refusal(f"{self.name} cannot hold a NUL character.")
        return str(value).lower() if self.choices else str(value)


# A function's keyword-only parameters are the tool's arguments. It returns None to answer later.
Function = Callable[..., Reply | None]

BY_TYPING = frozenset({Origin.TYPED})
BY_OWNER = frozenset({Origin.TYPED, Origin.BUTTON})
BY_OWNERS_WORD = BY_OWNER | {Origin.VOICE}
BY_ANYONE = frozenset(Origin) - {Origin.PART, Origin.SCRIPT}
BY_PARTS = frozenset({Origin.PART})


@dataclass(frozen=True)
class Tool:
    function: Function
    name: str
    summary: str
    effects: Effects
    origins: frozenset[Origin] = BY_ANYONE
    # The slash command and a hint for its argument: "ls [path]". What follows it fills the first parameter.
    command: str = ""
    from_slash: Callable[[str], dict[str, Any]] | None = None
    # What a model is told, where the summary says too little about the arguments.
    hint: str = ""
    # Buttons may call it; it takes `choice`.
    button: bool = False
    # It runs even while FRIDAY is locked.
    while_locked: bool = False
    # A call from one of these is its own approval to change the machine.
    approved_by: frozenset[Origin] = frozenset()
    # Its arguments may hold a password or PIN, so they are never recorded.
    secret: bool = False
    # Whether /audit lists its calls.
    audited: bool = True
    # The action in the owner's words, as a template for `worded`; or a function of the arguments that chooses one.
    action: str | Callable[..., str] = ""
    # From the arguments: a reason to ask first, whoever calls.
    warning: Callable[..., str] | None = None
    # From a Site and the arguments: what the call would really do. It may block, and refuses what cannot work.
    prepare: Callable[..., Plan] | None = None
    # Only its plan can tell whether to ask, so one is made even for a call that is its own approval.
    always_prepared: bool = False
    # Plain-language requests that need no model, and one of them to show.
    phrases: tuple[Phrase, ...] = ()
    example: str = ""
    # The question to ask for each argument that a request may leave out.
    asks: Mapping[str, str] = field(default_factory=dict)
    method: bool = False
    group: str = ""
    actor: str = ""

    @property
    def slash(self) -> str:
        return self.command.partition(" ")[0]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            if parameter.kind is parameter.KEYWORD_ONLY:
                kind = parameter.annotation
                if typing.get_origin(kind) in (types.UnionType, typing.Union):
                    kind = typing.get_args(kind)[0]
                choices = typing.get_args(kind) if typing.get_origin(kind) is Literal else ()
                kind = str if choices else typing.get_origin(kind) or kind
                found[name] = Parameter(name, kind, parameter.default is parameter.empty, choices, parameter.default)
        return found

    def slash_arguments(self, rest: str) -> dict[str, Any]:
        if self.from_slash:
            return self.from_slash(rest)
        return dict(zip(self.parameters, [rest] if rest else [], strict=False))

    def missing(self, args: Mapping[str, Any]) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.required and args.get(name) is None]

    def checked(self, args: Mapping[str, Any], cwd: Callable[[], str]) -> dict[str, Any]:
        if unknown := args.keys() - self.parameters.keys():
            raise Refusal(f"{self.name} takes no {min(unknown)}; it takes: {', '.join(self.parameters) or 'nothing'}.")
        if missing := self.missing(args):
            raise Refusal(f"{self.name} needs {' and '.join(missing)}.")
        return {name: self.parameters[name].convert(value, cwd) for name, value in args.items() if value is not None}

    def template(self, args: Mapping[str, Any]) -> str:
        if self.secret:
            return self.summary
        if self.action:
            return self.action(**args) if callable(self.action) else self.action
        given = " ".join(f"{{{name}}}" for name, value in args.items() if value != "")
        return f"{self.summary}: {given}" if given else self.summary

    def recorded(self, args: Mapping[str, Any]) -> str:
        return for_the_record(self.template(args), args)


def tool(effects: Effects, summary: str, *, name: str = "", **traits: Any) -> Callable[[Function], Tool]:
    """Declare a function, or an actor's method, as a tool. `traits` are the other fields of Tool."""
    return lambda function: Tool(function, name or function.__name__, summary, effects, **traits)


def declared_in(holder: object, actor: str, group: str) -> list[Tool]:
    """The tools of a module or class, bound to the actor that runs them."""
    declared = (found for found in vars(holder).values() if isinstance(found, Tool))
    return [replace(found, actor=actor, group=group, method=isinstance(holder, type)) for found in declared]


class Catalogue:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name: dict[str, Tool] = {}
        self.by_command: dict[str, Tool] = {}
        for found in tools:
            if found.name in self.by_name or found.slash in self.by_command:
                raise ValueError(f"{found.name} is declared twice")
            self.by_name[found.name] = found
            if found.slash:
                self.by_command[found.slash] = found

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.by_name.values())
