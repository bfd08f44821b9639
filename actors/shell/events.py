"""What a session reports."""

from collections.abc import Callable
from dataclasses import field

from actors.messages.record import record
from actors.shell.capture import Output
from supervisors.keeper.probe import Wait


@record
class Progress:
    text: str = field(default="", repr=False)
    last_line: str = field(default="", repr=False)
    wait: Wait | None = None
    on_screen: bool = False


@record
class Page:
    """The output so far is complete; what follows belongs in a new message."""

    output: Output


@record
class Typed:
    accepted: bool
    then: Callable[[bool], None]


@record
class Finished:
    output: Output
    status: int


@record
class Replaced:
    """Comes before the Finished of a command that it ended."""

    cause: str
    cwd: str
    was_killed: bool


@record
class Warned:
    text: str


@record
class FolderLost:
    """The shell cannot enter its folder. It runs nothing more."""

    folder: str
    cause: str


SessionEvent = FolderLost | Progress | Page | Typed | Finished | Replaced | Warned
