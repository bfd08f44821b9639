"""What a keeper reports of a shell. It may be on another host, so each event is checked."""

import typing
from typing import Annotated, Literal

import msgspec

from supervisors.keeper.probe import Wait

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
_Words = Annotated[str, msgspec.Meta(max_length=5000)]
# What typing does to the output so far: it stays, or becomes a page, perhaps with its last line on the next one too.
Paging = Literal["same", "new", "keep_line"]


class _Event(msgspec.Struct, tag_field="is", kw_only=True, frozen=True):
    # Its place in the shell's log; 0 for an answer to attaching.
    number: _Count = 0


class OfCommand(_Event, frozen=True):
    command: str


class Printed(OfCommand, tag="output", frozen=True):
    text: str
    # How many characters came before it.
    at: _Count
    raw: bool


class Stray(OfCommand, tag="stray", frozen=True):
    """What background jobs printed before the command."""

    text: str


class Waiting(OfCommand, tag="waiting", frozen=True):
    wait: Wait | None
    raw: bool
    program: Annotated[str, msgspec.Meta(max_length=64)]


class Typed(OfCommand, tag="typed", frozen=True):
    ticket: str
    accepted: bool
    page: Paging


class Resized(OfCommand, tag="resized", frozen=True):
    columns: Annotated[int, msgspec.Meta(ge=20, le=200)]


class Finished(OfCommand, tag="finished", frozen=True):
    status: _Count
    folder: _Words
    # Why it did not run.
    text: _Words = ""
    # How many it has left in the background.
    jobs: _Count = 0


class Started(_Event, tag="started", frozen=True):
    pid: _Count


class Replaced(_Event, tag="replaced", frozen=True):
    """Comes before the Finished of a command that it ended."""

    cause: _Words
    folder: _Words
    was_killed: bool
    # The command that had begun in it, if any.
    ended: str


class JobsCounted(_Event, tag="jobs", frozen=True):
    """How many processes it has in the background, between commands."""

    jobs: _Count


class Warned(_Event, tag="warned", frozen=True):
    text: _Words


class FolderLost(_Event, tag="folder_lost", frozen=True):
    """The shell cannot enter its folder. It runs nothing more."""

    folder: _Words
    cause: _Words


class Expired(_Event, tag="expired", frozen=True):
    """It was ended while nobody claimed it, and only its log is left."""


class Attached(_Event, tag="attached", frozen=True):
    """All that was missed has been sent. `commands` are the latest that reached it."""

    commands: list[str]
    pid: _Count | None
    ticket: int = 0
    jobs: _Count = 0


class Unknown(_Event, tag="unknown", frozen=True):
    """The keeper has no such shell."""

    ticket: int = 0


CommandEvent = Printed | Stray | Waiting | Typed | Resized | Finished
Event = CommandEvent | Started | JobsCounted | Replaced | Warned | FolderLost | Expired | Attached | Unknown
KINDS = {kind.__struct_config__.tag for kind in typing.get_args(Event)}
