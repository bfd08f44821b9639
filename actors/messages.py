"""Every message that crosses folders, and the names that actors are reached by."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Literal

TELEGRAM = "channel.telegram"
DISCORD = "channel.discord"
BOARD = "channel.board"
CONTROL = "channel.control"
ROUTER = "router"
GATE = "approvals"
SHELL = "shell"
TOOLS = "tools"
AGENT = "agent"
RAG = "rag"
STT = "stt"
WEB = "web"
SCHEDULER = "scheduler"
NOTIFIER = "notifier"

# A chat is "telegram:<id>", "telegram:<id>/<topic>", or this. Discord's webhook goes by its actor's name.
TERMINAL = "terminal"


def telegram_chat(chat_id: int, topic: int | None = None) -> str:
    return f"telegram:{chat_id}/{topic}" if topic else f"telegram:{chat_id}"


def new_id() -> str:
    return os.urandom(6).hex()


# What is said


@dataclass(frozen=True)
class Span:
    """Literal text under formatting tags, outermost first. A tag is its HTML name and a link or language."""

    text: str
    tags: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Markdown:
    text: str


# A plain string is literal text: only what is wrapped in Markdown is ever parsed.
Body = tuple[str | Span | Markdown, ...]


@dataclass(frozen=True)
class Button:
    """A press calls the tool with `choice`. Together they must fit Telegram's 64 bytes."""

    label: str
    tool: str
    choice: str


Keyboard = tuple[tuple[Button, ...], ...]


@dataclass(frozen=True)
class Attachment:
    """A file to send. One in the spool folder is removed once it is delivered."""

    path: str
    name: str
    photo: bool = False
    voice: bool = False


# Inbound


class Origin(StrEnum):
    TYPED = "typed"
    BUTTON = "button"
    VOICE = "voice"
    MODEL = "model"
    SCHEDULE = "schedule"
    # One part of FRIDAY asks another for help with a call that the gate has passed already.
    PART = "part"
    # A local program, through the control socket.
    SCRIPT = "script"


@dataclass(frozen=True)
class Turn:
    """One thing that the owner sent. Message ids rise within a chat; `sent_at` is on this machine's clock."""

    id: str = field(default_factory=new_id)
    message: int | None = None
    sent_at: float = field(default_factory=time.time)
    # The record of whether it was handled before has been lost.
    maybe_repeated: bool = False
    # For a press, the message that the button was on.
    pressed: int | None = None
    # For a voice note, the transcript, which is shown with the answer.
    heard: str = field(default="", repr=False)
    sender: int | None = None
    sender_name: str = ""
    # The sender may answer remote questions here, and do nothing else.
    guest: bool = False


@dataclass(frozen=True)
class Entity:
    """Formatting that the owner's client made of typed markers. Positions count code points."""

    kind: str
    start: int
    end: int


@dataclass(frozen=True)
class Upload:
    """A file that came with a message. `name` is the sender's word, never a path; `ref` lets its wire fetch it."""

    ref: str
    name: str
    size: int
    kind: Literal["document", "photo", "voice", "audio", "video"] = "document"
    seconds: int = 0


def kind_of_file(name: str) -> Literal["audio", "document"]:
    return "audio" if name.lower().endswith((".ogg", ".oga", ".opus", ".wav", ".mp3", ".m4a", ".flac")) else "document"


@dataclass(frozen=True)
class Incoming:
    chat: str
    turn: Turn
    text: str = field(repr=False)
    origin: Origin = Origin.TYPED
    entities: tuple[Entity, ...] = ()
    # What it replies to: Telegram knows the message, the terminal its key.
    replied_to: int | None = None
    replied_to_key: str | None = None
    forwarded: bool = False
    # The language of the sender's app.
    language: str = ""
    uploads: tuple[Upload, ...] = ()


@dataclass(frozen=True)
class Pressed:
    chat: str
    turn: Turn
    data: str


@dataclass(frozen=True)
class Answer:
    """What may answer a question. The gate returns it as Unclaimed if it is for none that is open in that chat.

    Besides a yes or no it can be other `text`, or a `request` that the rules understand.
    """

    incoming: Incoming
    verdict: Literal["approve", "deny", "cancel", "text", "request"]
    # Something else in the chat is waiting for an answer too, so only a reply can be meant for a job.
    contested: bool = False

    @property
    def chat(self) -> str:
        return self.incoming.chat

    @property
    def turn(self) -> Turn:
        return self.incoming.turn


@dataclass(frozen=True)
class Unclaimed(Answer):
    pass


# Work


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
    # Text from outside is in the context of the model that made this call.
    tainted: bool = False
    # Someone is waiting in the chat, so progress is worth showing.
    watched: bool = True
    # Set by the gate alone.
    approved: bool = False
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
    action: str
    text: str = field(repr=False)
    outside: bool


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


@dataclass(frozen=True)
class ZoneChanged:
    pass


# Remote questions


@dataclass(frozen=True)
class Query:
    text: str
    options: tuple[str, ...] = ()
    multi: bool = False
    default: str | None = None


@dataclass(frozen=True)
class Prompt:
    """One message that asks one or more questions. With no `seconds` it waits as long as the settings say."""

    queries: tuple[Query, ...]
    seconds: float = 0
    approval: bool = False
    id: str = field(default_factory=new_id)


def approval(text: str, seconds: float) -> Prompt:
    return Prompt((Query(text, ("Approve", "Deny")),), seconds, approval=True)


def prompt_from(fields: Mapping[str, Any]) -> Prompt:
    queries = tuple(Query(**{**query, "options": tuple(query["options"])}) for query in fields["queries"])
    return approval(queries[0].text, fields["seconds"]) if fields["approval"] else Prompt(queries, fields["seconds"])


@dataclass(frozen=True)
class Choice:
    """Options, or free text, or neither."""

    picked: tuple[str, ...] = ()
    text: str = field(default="", repr=False)
    default: bool = False

    @property
    def said(self) -> str:
        return self.text or ", ".join(self.picked)


@dataclass(frozen=True)
class Outcome:
    status: Literal["answered", "default", "timeout", "unreachable", "locked", "closed"]
    choices: tuple[Choice, ...] = ()
    user: str = ""
    name: str = ""
    reason: str = ""


def outcome_from(fields: Mapping[str, Any]) -> Outcome:
    choices = tuple(Choice(tuple(c["picked"]), c["text"], c["default"]) for c in fields["choices"])
    return Outcome(fields["status"], choices, fields["user"], fields["name"], fields["reason"])


@dataclass(frozen=True)
class PromptEnded:
    id: str
    outcome: Outcome


# To the notifier


@dataclass(frozen=True)
class Published:
    """There may be events waiting in the store."""


@dataclass(frozen=True)
class Working:
    """The turn is being worked on, perhaps again because of the turn named in `after`.

    If that takes a while it gets a placeholder, under `key` or else the turn's id.
    """

    chat: str
    turn: Turn
    after: str | None = None
    key: str | None = None


@dataclass(frozen=True)
class Show:
    """Put a message in the chat. Those with the same key are one message, edited in place.

    A `preview` may be skipped for a later one. An `open` message is delivered for certain and may change again;
    a `final` one closes its key.
    """

    chat: str
    body: Body
    key: str = field(default_factory=new_id)
    stage: Literal["preview", "open", "final"] = "final"
    turn: Turn | None = None
    buttons: Keyboard = ()
    files: tuple[Attachment, ...] = ()
    # The turn now waits, for the owner or in a queue, so it gets no typing indicator.
    awaits: Literal["input", "secret", "decision", "turn"] | None = None
    # An edit makes no sound: send a new message instead, and delete the old one.
    ring: bool = False
    # The actor to send Posted to.
    receipt_to: str | None = None


@dataclass(frozen=True)
class Posted:
    """`message` is None when the chat cannot be reached."""

    key: str
    message: int | None


# Between the notifier and the wires


@dataclass(frozen=True)
class Deliver:
    """One API call. `message` is what to edit, disarm or delete; `row` is the outbox row, if it has one."""

    chat: str
    op: Literal["text", "file", "disarm", "delete", "typing"]
    text: str = field(default="", repr=False)
    html: bool = True
    buttons: Keyboard = ()
    file: Attachment | None = None
    message: int | None = None
    quote: int | None = None
    key: str | None = None
    row: int | None = None
    # For an event: when it was due, and whether it rings even in quiet hours.
    due: float | None = None
    loud: bool = False
    silent: bool = False


@dataclass(frozen=True)
class Delivered:
    """What became of a Deliver. `offline` is worth retrying; `refused` is not. The chat gets nothing for `seconds`."""

    request: Deliver
    outcome: Literal["done", "wait", "offline", "markup", "gone", "refused"]
    message: int | None = None
    seconds: float = 0
    reason: str = ""


@dataclass(frozen=True)
class Online:
    """The wire works again, so what is queued need not wait out its backoff."""


@dataclass(frozen=True)
class Offline:
    cause: str


@dataclass(frozen=True)
class Settled:
    """A turn has something to show, so the next one of a backlog may start."""

    turn_id: str


TurnState = Literal["working", "waiting", "done", "failed"]


@dataclass(frozen=True)
class Print:
    """For the terminal, which needs no outbox: a Show to display, or a change in a turn's state."""

    turn: Turn | None
    state: TurnState | None = None
    show: Show | None = None
    spans: tuple[Span, ...] = ()
    after: str | None = None
