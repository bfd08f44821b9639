"""What a reply leaves for the next message to refer to."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from actors.messages.arguments import frozen_arguments
from actors.messages.content import Button
from actors.messages.names import new_id
from supervisors.record import record

# In place of a tool's name, in the data of a suggestion's button.
PICK = "pick"


@record
class Step:
    """A call that is yet to be made."""

    tool: str
    args: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # The host that the request names, or "all".
    host: str | None = None
    # It comes from what the words seem to mean, so it changes nothing without a tap.
    is_guess: bool = False
    # The arguments that are still the owner's word for something, each with what to look among.
    names: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", frozen_arguments(self.args))


@record
class Suggestion:
    """What the owner may have meant. The router keeps it, since it would not fit in a button."""

    label: str = field(repr=False)
    steps: tuple[Step, ...]
    id: str = field(default_factory=new_id)

    @property
    def button(self) -> Button:
        return Button(self.label, PICK, self.id)


SubjectKind = Literal[
    "reminder", "rung", "note", "trigger", "goal", "item", "file", "process", "service", "container", "page", "number"
]


@record
class Subject:
    """What "it" or "the second one" can stand for. One that has "rung" is a reminder that has just come."""

    kind: SubjectKind
    # Its number, path, name or address.
    value: str = field(repr=False)
    label: str = field(default="", repr=False)
