"""What the supervisor of the shells hands to one of them."""

from dataclasses import field

from actors.messages import ForCall
from supervisors.record import record

# A terminal cuts a longer line short.
LONGEST_ANSWER = 4000
STALE_ANSWER_AFTER = 120
# For an order that comes too late.
NOT_LISTENING = "Nothing is waiting for that answer, so I deleted it and sent it nowhere."
NOT_WAITING = "That prompt is no longer waiting."
NOT_QUEUED = "That command is no longer queued."
HAS_ENDED = "That has ended already."


@record
class RunCommand(ForCall):
    text: str = field(repr=False)
    # Shown above the output when it is not simply what the owner last typed.
    heading: str | None = None
    # It has been in a queue, so the chat shows it already.
    was_queued: bool = False
    in_background: bool = False
    # Exported for it, as data.
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    # The shell whose variables a new one for it starts with.
    like: str = ""
    # The owner typed it, so it belongs in the history.
    is_typed: bool = False
    # It stands for jobs that an earlier command left in the background.
    awaits_jobs: bool = False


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
class TypeInstead(ForCall):
    """Give a queued command to the program that is in front."""

    token: str


@record
class SendToBackground(ForCall):
    token: str


@record
class ShowOutput(ForCall):
    command: str
    as_file: bool


@record
class SetAside:
    """From a shell to its supervisor: its command is now a job, so the chat needs another shell like it."""

    shell: str


@record
class Retire:
    """Finish what there is, and then end."""


@record
class Ended:
    """From a shell to its supervisor."""

    shell: str
