"""What the owner of some state tells the others."""

from dataclasses import field
from typing import Literal

from actors.messages.calls import Call, Status
from actors.messages.conversation import Subject, Suggestion
from actors.messages.effects import Source
from supervisors.record import record


@record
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


@record
class AskedFor:
    """A call lacks an argument, which the owner's next plain message may give."""

    call: Call
    argument: str
    so_far: str = ""


@record
class Suggested:
    """A reply to this call offers these as buttons."""

    call: Call
    suggestions: tuple[Suggestion, ...]


@record
class Concluded:
    """A call of the owner's has ended."""

    call: Call
    status: Status
    subjects: tuple[Subject, ...] = ()
    # How the reply begins, by which an answer to it is recognised.
    opening: str = field(default="", repr=False)


@record
class Abandoned:
    """The gate was replaced while it asked about this call."""

    id: str


@record
class Told:
    """FRIDAY has said this unasked."""

    chat: str
    text: str = field(repr=False)
    subjects: tuple[Subject, ...]
    source: Source
    named_paths: tuple[str, ...]


@record
class Prompting:
    """Whether the command in one shell takes input, and in which message."""

    chat: str
    shell: str
    listening: bool = False
    # It may be listening and yet await nothing that can be told, as behind sudo.
    awaits: Literal["input", "secret"] | None = None
    key: str | None = None
    message: int | None = None
    # The id of its call; empty once it has ended.
    command: str = ""
    # It stands for another machine or terminal, as ssh does.
    is_relayed: bool = False
    # It was running before a restart, and how it stands is not known yet.
    is_catching_up: bool = False


@record
class PasswordWatched:
    """The router will now take the next message for a password, even after a crash. So the prompt may be shown."""

    shell: str


@record
class PasswordSettled:
    """The owner has given the password, or cancelled the command that wanted it."""

    chat: str


@record
class InPane:
    """The chat's plain messages go to the tmux pane whose screen begins with `heading`, if there is one."""

    chat: str
    heading: str
    wants_password: bool


@record
class LeavePane:
    chat: str


@record
class Moved:
    """The chat's shell is in another folder. An empty one is the home folder."""

    chat: str
    folder: str
    host: str = ""


@record
class ShellsOwnJobs:
    """How many processes the owner has put in the background of a chat's shell, with &."""

    chat: str
    host: str
    amount: int


@record
class Superseded:
    """The owner has edited this message, so what it asked for must not start."""

    chat: str
    message: int | None


@record
class Connect:
    """A host's link is wanted."""

    host: str


@record
class HostRemoved:
    host: str


@record
class Editing:
    """A file was sent to the chat for the owner to change."""

    chat: str
    host: str
    # Empty once that is over.
    path: str
    until: float = 0


@record
class Documents:
    """Whether a chat has documents in its conversation, or is about to."""

    chat: str
    present: bool


@record
class CatchUp:
    """The router was replaced. Tell it again what it needs to know, and then send CaughtUp."""


@record
class CaughtUp:
    actor: str


@record
class StoppedEarly:
    """A /cancel that is on its way to the gate has ended something already."""

    chat: str


@record
class Locked:
    pass


@record
class Reset:
    chat: str


@record
class ZoneChanged:
    pass


@record
class TriggersChanged:
    pass


@record
class HeardFrom:
    """A heartbeat has been recorded."""

    heartbeat: str
    # Its sender has asked for a check to be made.
    is_new: bool = False


@record
class CatalogueChanged:
    pass


@record
class Speak:
    """A reply that is to be spoken too, if the chat wants that."""

    chat: str
    text: str = field(repr=False)
