"""What the owner sends."""

import time
from dataclasses import field, replace
from enum import StrEnum
from typing import Literal

from actors.messages.names import new_id
from supervisors.record import record


class Origin(StrEnum):
    TYPED = "typed"
    BUTTON = "button"
    VOICE = "voice"
    MODEL = "model"
    SCHEDULE = "schedule"
    # A tool that the gate has passed calls another.
    PART = "part"
    # A local program, through the control socket.
    SCRIPT = "script"


@record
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
    # The message that it replies to, and that message's text if the wire gives it.
    replied_to: int | None = None
    # Without a reply, it is what was forwarded along with this.
    quoted: str = field(default="", repr=False)
    # The part of it that the owner highlighted.
    excerpt: str = field(default="", repr=False)
    # What the owner sent after it, before it could be started.
    overtaken_by: Literal["cancel", "lock"] | None = None


PART_MARK = "+"


def part_of(turn: Turn) -> Turn:
    """For one of several answers to a turn, which does not end it."""
    return replace(turn, id=f"{turn.id}{PART_MARK}{new_id()}")


@record
class Entity:
    """Formatting that the owner's client made of typed markers. Positions count code points."""

    kind: str
    start: int
    end: int
    # Of linked words.
    url: str = ""


@record
class Upload:
    """A file that came with a message. `name` is the sender's word, never a path; `ref` lets its wire fetch it."""

    ref: str
    name: str
    size: int
    kind: Literal["document", "photo", "voice", "audio", "video"] = "document"
    seconds: int = 0


PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp")


def kind_of_file(name: str) -> Literal["audio", "document"]:
    return "audio" if name.lower().endswith((".ogg", ".oga", ".opus", ".wav", ".mp3", ".m4a", ".flac")) else "document"


@record
class Incoming:
    chat: str
    turn: Turn
    text: str = field(repr=False)
    origin: Origin = Origin.TYPED
    entities: tuple[Entity, ...] = ()
    # The terminal knows what a message replies to by its key.
    replied_to_key: str | None = None
    forwarded: bool = False
    # An edit never runs by itself.
    edited: bool = False
    # The language of the sender's app.
    language: str = ""
    uploads: tuple[Upload, ...] = ()
    # The files of the message that it replies to.
    quoted_uploads: tuple[Upload, ...] = ()
    # Latitude and longitude.
    location: tuple[float, float] | None = None
    # A forward came right behind it.
    has_forward_behind: bool = False


@record
class Pressed:
    chat: str
    turn: Turn
    data: str
