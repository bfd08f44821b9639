"""What a call does and where its text came from, which is all that the gate rules on."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum, IntFlag
from typing import Any

from actors.messages.arguments import frozen_arguments
from actors.messages.content import Body
from supervisors.record import record


class Source(IntFlag):
    """Where a text came from. The values are stored, so they never change."""

    OWNER = 0
    MODEL = 1
    TOOL = 2
    # Someone else may have written it, to steer the model.
    OUTSIDE = 4
    # A file, document, note or command's output, which must not leave the machine unseen.
    PRIVATE = 8
    # A credential store, the clipboard, the screen or the environment.
    SECRET = 16


class Reads(IntEnum):
    NOTHING = 0
    PRIVATE = 1
    SECRETS = 2


class Changes(IntEnum):
    NOTHING = 0
    # FRIDAY's own: notes, facts, goals, triggers and preferences.
    RECORDS = 1
    # The volume or the clipboard.
    DESKTOP = 2
    MACHINE = 3


@record
class Effects:
    reads: Reads = Reads.NOTHING
    # Its replies may hold text that someone else wrote.
    returns_outside: bool = False
    # The arguments that go to a service of the owner's choosing.
    sends: tuple[str, ...] = ()
    # The arguments that are themselves the address of whoever gets them.
    contacts: tuple[str, ...] = ()
    # The arguments whose text is kept.
    stores: tuple[str, ...] = ()
    changes: Changes = Changes.NOTHING
    # It is a turn of the conversation with the model.
    converses: bool = False

    @property
    def source(self) -> Source:
        """Of a reply."""
        source = Source.TOOL
        if self.returns_outside:
            source |= Source.OUTSIDE
        if self.reads >= Reads.PRIVATE:
            source |= Source.PRIVATE
        if self.reads is Reads.SECRETS:
            source |= Source.SECRET
        return source


NO_EFFECTS = Effects()
READS_PRIVATE = Effects(reads=Reads.PRIVATE)
# Files, documents and the output of programs: private, and not always the owner's writing.
READS_FILES = Effects(reads=Reads.PRIVATE, returns_outside=True)
READS_SECRETS = Effects(reads=Reads.SECRETS, returns_outside=True)
CHANGES_RECORDS = Effects(changes=Changes.RECORDS)
CHANGES_MACHINE = Effects(changes=Changes.MACHINE)
RUNS_PROGRAMS = Effects(reads=Reads.PRIVATE, returns_outside=True, changes=Changes.MACHINE)


@record
class Vouched:
    """The text in a model's context that it cannot have hidden anything in."""

    # The owner's words in this turn, and before it.
    request: str = field(default="", repr=False)
    earlier: str = field(default="", repr=False)
    # Addresses exactly as a search gave them.
    links: frozenset[str] = frozenset()
    # The one other host that all the private data which it has read came from, if so.
    private_only_from: str = ""


@record
class Plan:
    """What a call would really do. It is made before the question and again at the yes, and the two must be equal."""

    # Lines for the question: the folder, where links lead, the processes.
    facts: tuple[Body, ...] = ()
    # A reason to ask, whatever the effects.
    warning: Body = ()
    # Where this call does more or less than its tool declares.
    effects: Effects | None = None
    # Arguments to run with, in place of the caller's.
    pinned: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # Where a command runs.
    folder: str = ""
    # The real paths that it may write.
    targets: tuple[str, ...] = ()
    # What must stay the same although it is not shown, such as which file a name stands for.
    evidence: tuple[str, ...] = ()
    # Shown, but free to change, such as the size of a growing log.
    remark: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pinned", frozen_arguments(self.pinned))
