"""Work: calls of tools, and what comes of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from actors.messages.chat import Origin, Turn, Upload
from actors.messages.content import Attachment, Body, Keyboard
from actors.messages.effects import Plan, Source, Vouched
from actors.messages.names import NOTIFIER, new_id


@dataclass(frozen=True)
class Call:
    tool: str
    args: Mapping[str, Any] = field(repr=False)
    origin: Origin
    chat: str
    turn: Turn
    reply_to: str = NOTIFIER
    id: str = field(default_factory=new_id)
    # A reason for the gate to ask even though it otherwise would not. A caller can add caution, never remove it.
    doubt: str | None = None
    # The owner's message may hold a password or PIN, and is deleted unless the reply says to keep it.
    secret: bool = False
    # Where its arguments came from. For a model's call, that is all that the model has read.
    source: Source = Source.OWNER
    vouched: Vouched = field(default_factory=Vouched)
    # Someone is waiting in the chat, so progress is worth showing.
    watched: bool = True
    # Set by the gate alone.
    approved: bool = False
    plan: Plan = field(default_factory=Plan)
    uploads: tuple[Upload, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", MappingProxyType(dict(self.args)))


@dataclass(frozen=True)
class Reply:
    """With no body and no files, the turn ends in silence."""

    body: Body = ()
    ok: bool = True
    buttons: Keyboard = ()
    files: tuple[Attachment, ...] = ()
    # A few words for the audit, such as "exit 2".
    outcome: str = ""
    # The live message that this reply replaces, if not the turn's own.
    key: str | None = None
    # Send as a new message, and leave what the turn has shown so far.
    apart: bool = False
    keep_message: bool = False
    # The buttons of the message that was pressed have had their use.
    spent: bool = False
    # What a model is told instead of the body; empty if it need not be told.
    told: str | None = field(default=None, repr=False)
    # Addresses exactly as a search gave them, which a model may fetch unasked.
    links: tuple[str, ...] = ()
    # Those on a page. Its author can read a secret from which ones are followed, so they count for less.
    page_links: tuple[str, ...] = ()
    # Where its text came from, beyond what the tool declares.
    source: Source = Source.OWNER
    # The words of a command as paths, wildcards and all, which its output may have come from.
    named_paths: tuple[str, ...] = ()
    # What the owner said in answer to the tool's question.
    owners_words: str = field(default="", repr=False)
    # For a caller that is a part of FRIDAY.
    data: Any = field(default=None, repr=False)
    # The body is a question, and the owner's next plain message fills this argument of the call.
    asks_for: str | None = None
    # What that argument holds so far, which the answer is added to.
    so_far: str = ""


@dataclass(frozen=True)
class Result:
    call: Call
    reply: Reply

    @property
    def turn(self) -> Turn:
        return self.call.turn


@dataclass(frozen=True)
class Seen:
    """What the owner was just shown, so that the model can be asked about it."""

    chat: str
    # Of the message that shows it.
    key: str
    action: str
    outcome: str
    text: str = field(repr=False)
    source: Source
    links: tuple[str, ...] = ()
    named_paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cancel:
    chat: str


@dataclass(frozen=True)
class Locked:
    pass


@dataclass(frozen=True)
class Prompting:
    """Whether a command in this chat is waiting for input."""

    chat: str
    waiting: bool


@dataclass(frozen=True)
class Reset:
    chat: str


@dataclass(frozen=True)
class Scheduled:
    """A trigger's prompt, for the router. `event` is what set it off: text from outside."""

    chat: str
    turn: Turn
    text: str
    event: str
    reply_to: str
    source: Source


@dataclass(frozen=True)
class ZoneChanged:
    pass
