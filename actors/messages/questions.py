"""Questions for the owner from the gate, jobs and agents."""

from dataclasses import field
from typing import Literal

from actors.messages.chat import Turn
from actors.messages.names import new_id
from supervisors.record import record


@record
class Query:
    text: str
    options: tuple[str, ...] = ()
    multi: bool = False
    default: str | None = None


@record
class Prompt:
    """One message that asks one or more questions. With no `seconds` it waits as long as the settings say."""

    queries: tuple[Query, ...]
    seconds: float = 0
    approval: bool = False
    id: str = field(default_factory=new_id)
    # The program and its folder, in its own words.
    asker: str = ""
    # A report says how an agent's work stands, and only a reply to it counts. A notice takes no answer.
    kind: Literal["question", "report", "notice"] = "question"
    # What a coding agent's hook asks about, by which a later event can settle it.
    topic: str = ""

    @property
    def ends_with_lock(self) -> bool:
        """Other questions wait for the lock to open. A hook's would hold its agent all that time."""
        return self.approval or (bool(self.topic) and self.kind != "notice")


def approval(text: str, seconds: float) -> Prompt:
    return Prompt((Query(text, ("Approve", "Deny")),), seconds, approval=True)


@record
class SettledAtDesk:
    """The hooks' prompts whose topics begin like this need no answer any more."""

    topic: str


@record
class Choice:
    """Options, or free text, or neither."""

    picked: tuple[str, ...] = ()
    text: str = field(default="", repr=False)
    default: bool = False

    @property
    def said(self) -> str:
        return self.text or ", ".join(self.picked)


@record
class Outcome:
    status: Literal["answered", "default", "timeout", "unreachable", "locked", "closed", "withdrawn"]
    choices: tuple[Choice, ...] = ()
    user: str = ""
    name: str = ""
    reason: str = ""


@record
class PromptEnded:
    id: str
    outcome: Outcome


@record
class AskOwner:
    """From a script. `reply_to` gets PromptEnded, or PromptRefused if it could never be asked."""

    prompt: Prompt
    reply_to: str


@record
class PromptRefused:
    id: str
    reason: str


@record
class OpenQuestion:
    """What the router must know of a question to tell whether a message answers it."""

    prompt: Prompt
    chat: str
    key: str
    # Of a call, rather than a question from a job or an agent.
    is_confirmation: bool
    asked_at: float
    # None until the chat has confirmed that it is there.
    message: int | None = None
    # The users who may answer, if not just the owner.
    answerers: tuple[str, ...] = ()
    # A model asked, so a no may say what to do instead.
    takes_reasons: bool = False

    def is_for(self, chat: str, turn: Turn) -> bool:
        if self.is_confirmation:
            return chat == self.chat and not turn.guest
        may_answer = not self.answerers or str(turn.sender) in self.answerers
        return may_answer and self.chat in (chat, chat.partition("/")[0])


@record
class OpenQuestions:
    questions: tuple[OpenQuestion, ...]


@record
class Answer:
    """A typed answer, and the ids of the prompts that it is for."""

    chat: str
    turn: Turn
    text: str = field(repr=False)
    prompts: tuple[str, ...]
