"""What the supervisor of the shells hands to one of them."""

from dataclasses import field

from actors.messages import ForCall
from actors.messages.record import record


@record
class RunCommand(ForCall):
    text: str = field(repr=False)
    # Shown above the output when it is not simply what the owner last typed.
    heading: str | None = None
    # It has been in a queue, so the chat shows it already.
    was_queued: bool = False


@record
class TypeAnswer(ForCall):
    # The key of the prompt's message.
    prompt: str
    text: str = field(repr=False)
    # The owner's app may have altered the text, and this is what was probably typed, if that can be told.
    altered: bool
    repaired: str = field(repr=False)


@record
class PressKey(ForCall):
    token: str
    key: str


@record
class MoveOut(ForCall):
    """Give up a queued command, for a second shell."""

    token: str


@record
class Retire:
    """Finish what there is, and then end."""


@record
class Ended:
    """From a shell to its supervisor."""

    shell: str
