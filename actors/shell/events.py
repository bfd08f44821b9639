"""What a session reports."""

from collections.abc import Callable
from dataclasses import dataclass, field

from actors.shell.capture import Output
from actors.shell.probe import Wait


@dataclass(frozen=True)
class Progress:
    text: str = field(default="", repr=False)
    last_line: str = field(default="", repr=False)
    wait: Wait | None = None
    on_screen: bool = False


@dataclass(frozen=True)
class Page:
    """The output so far is complete; what follows belongs in a new message."""

    output: Output


@dataclass(frozen=True)
class Typed:
    accepted: bool
    then: Callable[[bool], None]


@dataclass(frozen=True)
class Finished:
    output: Output
    status: int


@dataclass(frozen=True)
class Replaced:
    """Comes before the Finished of a command that it ended."""

    cause: str
    cwd: str
    was_killed: bool


@dataclass(frozen=True)
class Warned:
    text: str


@dataclass(frozen=True)
class FolderLost:
    """The shell cannot enter its folder. It runs nothing more."""

    folder: str
    cause: str


SessionEvent = FolderLost | Progress | Page | Typed | Finished | Replaced | Warned
