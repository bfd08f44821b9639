"""Work: calls of tools, and what comes of them."""

from collections.abc import Mapping
from dataclasses import field
from enum import StrEnum
from typing import Any

from actors.messages.arguments import frozen_arguments
from actors.messages.chat import Origin, Turn, Upload
from actors.messages.content import Attachment, Body, Bookmark, Keyboard
from actors.messages.conversation import Step, Subject, Suggestion
from actors.messages.effects import Plan, Source, Vouched
from actors.messages.names import NOTIFIER, new_id
from supervisors.record import record


@record
class Batch:
    """Calls that a model asked for together."""

    id: str
    # Those that follow this one and change the machine.
    later: tuple[Step, ...]


@record
class Call:
    tool: str
    args: Mapping[str, Any] = field(repr=False)
    origin: Origin
    chat: str
    turn: Turn
    reply_to: str = NOTIFIER
    id: str = field(default_factory=new_id)
    # The call that made this one, and that it is cancelled with.
    parent: str | None = None
    # A reason for the gate to ask even though it otherwise would not. A caller can add caution, never remove it.
    extra_caution: str | None = None
    # The owner's message may hold a password or PIN, and is deleted unless the reply says to keep it.
    secret: bool = False
    # Where its arguments came from. For a model's call, that is all that the model has read.
    source: Source = Source.OWNER
    vouched: Vouched = field(default_factory=Vouched)
    # Someone is waiting in the chat, so progress is worth showing.
    watched: bool = True
    uploads: tuple[Upload, ...] = ()
    # Where it acts: another host's name, or "" for this machine. With None, the gate puts in the chat's host.
    host: str | None = None
    # The owner may have another machine in mind, so even this one is named.
    names_host: bool = False
    # It comes from what the owner's words seem to mean.
    is_guess: bool = False
    batch: Batch | None = None
    # These are set by the gate. Relative paths start in `cwd`, where the chat's shell was.
    cwd: str = ""
    approved: bool = False
    plan: Plan = field(default_factory=Plan)

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", frozen_arguments(self.args))

    @property
    def may_steer(self) -> bool:
        """It is the owner's plain words to the model, which a turn under way can take in."""
        has_more = self.uploads or self.source or self.args.get("forwarded") or self.turn.quoted
        return self.tool == "converse" and self.watched and not has_more


@record
class ForCall:
    """The base of messages by which an actor hands a call on to one of its children."""

    call: Call


class Status(StrEnum):
    DONE = "done"
    FAILED = "failed"
    # Denied, locked out or dropped: nothing of it happened.
    NOT_RUN = "not run"
    CANCELLED = "cancelled"
    # The actor that had it was replaced.
    INTERRUPTED = "interrupted"
    UNKNOWN_HOST = "host key unknown"
    MODEL_FAILED = "the model failed"
    REPLY_LOST = "reply lost"


@record
class Reply:
    """With no body and no files, the turn ends in silence."""

    body: Body = ()
    status: Status = Status.DONE
    buttons: Keyboard = ()
    files: tuple[Attachment, ...] = ()
    # A few words for the audit, such as "exit 2", where the status says too little.
    detail: str = ""
    # The live message that this reply replaces, if not the turn's own.
    key: str | None = None
    # Leave what the turn has shown so far, and send this below it.
    as_new_message: bool = False
    # Send it anew, in place of what the turn has shown, so that the phone rings.
    rings: bool = False
    keep_message: bool = False
    # It is a command's, and holds no more than the exit status.
    printed_nothing: bool = False
    bookmark: Bookmark | None = None
    # The buttons of the message that was pressed have had their use.
    removes_buttons: bool = False
    # What a model is told instead of the body; empty if it need not be told.
    for_model: str | None = field(default=None, repr=False)
    # For a model to look at. One that is not among the files is removed by whoever gets the reply.
    pictures: tuple[Attachment, ...] = ()
    # It only says that the request went into a turn that is under way.
    is_passed_on: bool = False
    # How it was worked out, to stand under an answer that a model writes from it.
    footnote: str = ""
    # Addresses exactly as a search gave them, which a model may fetch unasked.
    links: tuple[str, ...] = ()
    # Those on a page. Its author can read a secret from which ones are followed, so they count for less.
    page_links: tuple[str, ...] = ()
    # Where its text came from, beyond what the tool declares.
    source: Source = Source.OWNER
    # The other host that it came from, if any.
    host: str = ""
    # The words of a command as paths, wildcards and all, which its output may have come from.
    named_paths: tuple[str, ...] = ()
    # What the owner said: in answer to the tool's question, or in a voice note.
    owners_words: str = field(default="", repr=False)
    # The body is a question, and the owner's next plain message fills this argument of the call.
    asks_for: str | None = None
    # What that argument holds so far, which the answer is added to.
    so_far: str = ""
    # They become buttons.
    suggestions: tuple[Suggestion, ...] = ()
    # What it is about or lists, in the order shown.
    subjects: tuple[Subject, ...] = ()
    # It takes the place of the message whose button was pressed.
    replaces_pressed: bool = False

    @property
    def ok(self) -> bool:
        return self.status is Status.DONE

    @property
    def outcome(self) -> str:
        return self.detail or self.status


def status_of(ok: bool) -> Status:
    return Status.DONE if ok else Status.FAILED


@record
class Result:
    call: Call
    reply: Reply

    @property
    def turn(self) -> Turn:
        return self.call.turn


@record
class Response:
    """Ends a turn that needed no tool. With `secret`, the owner's message is deleted."""

    chat: str
    turn: Turn
    reply: Reply
    secret: bool = False


@record
class Cancel:
    """For the actor that is working on this call or request."""

    id: str


@record
class LeftLine:
    """A call no longer runs in turn with its tool's others. It is cancelled by itself, or with its new line."""

    id: str
    new_line: str = ""
    # It is now a background job, which is stopped only when it is picked.
    in_background: bool = False


@record
class Adopted:
    """A command is running that the gate has not passed in its present life."""

    call: Call
    in_background: bool
    # It runs in a shell of its own, not in turn with the chat's commands.
    is_apart: bool
    started_at: float


@record
class LastLine:
    """Of the output of a running command."""

    id: str
    text: str = field(repr=False)


@record
class Scheduled:
    """A trigger's prompt, for the router to make a call of. `event` is what set it off: text from outside."""

    call_id: str
    chat: str
    turn: Turn
    text: str
    event: str
    reply_to: str
    source: Source
    host: str = ""
