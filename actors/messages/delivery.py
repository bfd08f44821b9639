"""To the notifier, and between it and the wires."""

from dataclasses import field
from typing import Literal

from actors.messages.chat import Turn
from actors.messages.content import Attachment, Body, Bookmark, Keyboard, Span
from actors.messages.names import new_id
from supervisors.record import record

PLACEHOLDER = "💭"
# An edit makes no sound, and after this many seconds the owner has put the phone away.
RING_AFTER = 10


@record
class Published:
    """There may be events waiting in the store."""

    # A key, for the control socket to get Posted under once they have all been delivered.
    on_delivery: str = ""


@record
class Working:
    """The turn is being worked on, perhaps again because of the turn named in `after`.

    If that takes a while it gets a placeholder, under `key` or else the turn's id.
    """

    chat: str
    turn: Turn
    after: str | None = None
    key: str | None = None


@record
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
    # It only holds a place, and is not worth keeping if its turn is interrupted.
    is_placeholder: bool = False
    bookmark: Bookmark | None = None


@record
class Posted:
    """`message` is None when the chat cannot be reached."""

    key: str
    message: int | None


@record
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
    # The message to delete may hold a password.
    secret: bool = False
    # It was meant for a chat that is closed.
    redirected: bool = False
    # As in the Show that a preview stands for.
    receipt_to: str | None = None
    is_placeholder: bool = False


@record
class Delivered:
    """What became of a Deliver. The chat gets nothing for `seconds`.

    `offline` is worth retrying, `closed` is worth sending to another chat, and `refused` is neither.
    """

    request: Deliver
    outcome: Literal["done", "wait", "offline", "markup", "gone", "closed", "refused"]
    message: int | None = None
    seconds: float = 0
    reason: str = ""


@record
class Online:
    """The wire works again, so what is queued need not wait out its backoff."""


@record
class Offline:
    cause: str


@record
class Settled:
    """A turn has something to show, so the next one of a backlog may start."""

    turn_id: str


TurnState = Literal["working", "waiting", "done", "failed"]


@record
class Print:
    """For the terminal, which needs no outbox: a Show to display, or a change in a turn's state."""

    turn: Turn | None
    state: TurnState | None = None
    show: Show | None = None
    spans: tuple[Span, ...] = ()
    after: str | None = None
