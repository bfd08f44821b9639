"""A tool is declared once; help, menus, rules, the model's schemas and the docs derive from that."""

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from enum import Enum, IntEnum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from actors.common.text.wording import for_the_record
from actors.common.toolkit.parameters import Parameter, parameters_of
from actors.common.toolkit.phrases import Phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.said import Reader
from actors.messages import Effects, Origin, Plan, Reply, Step, Subject
from supervisors.record import record

# A function's keyword-only parameters are the tool's arguments. It returns None to answer later.
Function = Callable[..., Reply | None]

BY_TYPING = frozenset({Origin.TYPED})
BY_OWNER = frozenset({Origin.TYPED, Origin.BUTTON})
BY_OWNERS_WORD = BY_OWNER | {Origin.VOICE}
BY_ANYONE = frozenset(Origin) - {Origin.PART, Origin.SCRIPT}
BY_PARTS = frozenset({Origin.PART})


class Offer(IntEnum):
    """When a model is given a tool's schema without asking for it."""

    IF_LIKELY = 0
    IF_ROOM = 1
    ALWAYS = 2


class Reach(Enum):
    """Which machine a tool is about."""

    # Notes, reminders and the web are the same wherever the chat is.
    NONE = auto()
    THIS_MACHINE = auto()
    ANY_HOST = auto()


@record
class Tool:
    function: Function
    name: str
    summary: str
    effects: Effects
    origins: frozenset[Origin] = BY_ANYONE
    reach: Reach = Reach.NONE
    # It always acts on this host.
    fixed_host: str | None = None
    # The slash command and a hint for its argument: "ls [path]". What follows it fills the first parameter.
    command: str = ""
    from_slash: Callable[[str], dict[str, Any]] | None = None
    # With the name of a service or container after its slash command, this tool is meant instead.
    for_services: str = ""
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
    # The label of the button that says yes.
    yes: str = "Approve"
    # From the arguments: a reason to ask first, whoever calls.
    warning: Callable[..., str] | None = None
    # From a Site and the arguments: what the call would really do. It may block, and refuses what cannot work.
    prepare: Callable[..., Plan] | None = None
    # Only its plan can tell whether to ask, so one is made even for a call that is its own approval.
    always_prepared: bool = False
    # Plain-language requests that need no model, and one of them to show.
    phrases: tuple[Phrase, ...] = ()
    example: str = ""
    # It takes the arguments from a request that is only like those in the tool's examples file.
    reader: Reader | None = None
    # From its last arguments and words like "in Paris": the arguments for "and in Paris?", if that makes sense.
    continues: Callable[[Mapping[str, Any], str], dict[str, Any] | None] | None = None
    # The argument that the message replied to can fill, as in "remind me about this".
    quoted_fills: str = ""
    # From its arguments and what its call made before the request was edited: how to change that, and make no second.
    amends: Callable[[Mapping[str, Any], Subject], Step | None] | None = None
    # It takes back an earlier call's change.
    undoes: bool = False
    # The question to ask for each argument that a request may leave out.
    asks: Mapping[str, str] = field(default_factory=dict)
    # In a chat, calls with the same line run one at a time, and /cancel takes them as one piece of work.
    line: str = ""
    # Its `command` argument is shell text, which is repaired of what phones do to it.
    takes_command: bool = False
    # From the arguments: whether shell text is among them, so that the request is read again once it is repaired.
    holds_command: Callable[..., bool] = lambda **args: "command" in args
    # Sent as a reply to files, it gets those.
    takes_quoted_files: bool = False
    # All that follows its slash command is its own, even words like "on vps".
    keeps_words: bool = False
    # It acts wherever the chat's shell is when it is approved, not where that was when it was asked for.
    follows_shell: bool = False
    # From the arguments: whether later calls in its line may rely on it, as on a `cd`.
    sets_scene: Callable[..., bool] | None = None
    # In the owner's own hands it may touch config.yaml, which is closed to all other tools.
    edits_config: bool = False
    # Someone who may only answer questions may call it.
    for_guests: bool = False
    # It is served by `friday run --questions-only` too.
    without_remote_control: bool = False
    # Its phrases fit bits of ordinary sentences, so a match within free text is no second request.
    fits_fragments: bool = False
    offer: Offer = Offer.IF_LIKELY
    # Whether a model can use it on this machine. It may block.
    is_available: Callable[[], bool] = lambda: True
    # A model's arguments follow this schema, and reach the tool as JSON text in `arguments`.
    json_schema: str = ""
    # Its reply has one, which goes under the answer of a model that called it.
    has_undo_button: bool = False
    # Its example is among the first that /help suggests.
    first_step: bool = False
    in_help: bool = True
    # The owner made it, with /save or in config.yaml.
    is_owners_own: bool = False
    # These are set at registration. `holder` is the class that it is a method of, if any.
    holder: type | None = None
    group: str = ""
    actor: str = ""

    @property
    def slash(self) -> str:
        return self.command.partition(" ")[0]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.function)

    def slash_arguments(self, rest: str) -> dict[str, Any]:
        if self.from_slash:
            return self.from_slash(rest)
        return dict(zip(self.parameters, [rest] if rest else [], strict=False))

    def missing(self, args: Mapping[str, Any]) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.required and args.get(name) is None]

    def checked(self, args: Mapping[str, Any], cwd: str, *, is_here: bool = True) -> dict[str, Any]:
        if unknown := args.keys() - self.parameters.keys():
            raise Refusal(f"{self.name} takes no {min(unknown)}; it takes: {', '.join(self.parameters) or 'nothing'}.")
        if missing := self.missing(args):
            raise Refusal(f"{self.name} needs {' and '.join(missing)}.")
        return {
            name: self.parameters[name].checked(value, cwd, is_here=is_here)
            for name, value in args.items()
            if value is not None
        }

    def typed(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Checked arguments as the function takes them. In a message, a path is text."""
        return {name: Path(value) if self.parameters[name].kind is Path else value for name, value in args.items()}

    def run(self, holders: Mapping[type, object], subject: object, args: Mapping[str, Any]) -> Reply | None:
        """`subject` is the Call or the Task, and `holders` the objects that have an actor's tools as methods."""
        if self.holder:
            return self.function(holders[self.holder], subject, **self.typed(args))
        return self.function(subject, **self.typed(args))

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
    owning_class = holder if isinstance(holder, type) else None
    return [replace(found, actor=actor, group=group, holder=owning_class) for found in declared]
