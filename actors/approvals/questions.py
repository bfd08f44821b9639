"""The one state machine for open questions: confirmations of calls, and the prompts of jobs and agents.

A question is posting until its chat confirms it, and then open until an answer, its time or a cancellation closes
it. One on Slack or Discord is on the board, which reports how it ended.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.prompts import CANCELLED, LOCKED, unanswered
from actors.common.storage.lock import Lock
from actors.common.text.answers import Hint, is_cancellation, read_answer, verdict_of
from actors.common.text.formatting import fail
from actors.common.text.prompt_texts import taps
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import (
    BOARD,
    NO_EFFECTS,
    NOTIFIER,
    ROUTER,
    TERMINAL,
    Answer,
    Button,
    Call,
    Choice,
    OpenQuestion,
    OpenQuestions,
    Outcome,
    Posted,
    Prompt,
    PromptEnded,
    Reply,
    Show,
    Turn,
)
from supervisors.timers import Timer

# A question that cannot be put in front of the owner this soon is given up.
DELIVER_WITHIN = 10
MOST_QUESTIONS = 200
MAY_BE_LATE_FOR = 10
_NOT_OPEN = "That question is no longer open."


class Stage(Enum):
    POSTING = auto()
    OPEN = auto()
    ON_BOARD = auto()


@dataclass(eq=False)
class Question:
    shown: OpenQuestion
    # The call that waits for it.
    call: Call
    # Its message, given the options that are ticked.
    render: Callable[[list[str]], Show]
    # Gets the outcome, and the turn that brought it about.
    then: Callable[[Outcome, Turn | None], None]
    stage: Stage = Stage.POSTING
    # A file with the whole of a long text. The question is put only once that has arrived.
    preface: Show | None = None
    timer: Timer | None = None
    # Timers stand still while the machine sleeps, so this is by the clock.
    expires_at: float = math.inf
    ticked: list[str] = field(default_factory=list)

    @property
    def prompt(self) -> Prompt:
        return self.shown.prompt


def button(label: str, prompt: Prompt, choice: int | str) -> Button:
    return Button(label, "answer_question", f"{prompt.id}:{choice}")


class Questions:
    def __init__(self, gate: FridayActor, lock: Lock) -> None:
        self._gate = gate
        self._lock = lock
        self._open: dict[str, Question] = {}
        # Why Telegram cannot be polled, while it cannot.
        self.offline = ""
        # When an agent's request was last withdrawn.
        self._withdrawn_at = -math.inf

    def __len__(self) -> int:
        return len(self._open)

    def where(self, fits: Callable[[Question], bool]) -> list[Question]:
        return list(filter(fits, self._open.values()))

    def open(self, question: Question) -> None:
        if len(self._open) >= MOST_QUESTIONS:
            question.then(Outcome("unreachable", reason=f"{MOST_QUESTIONS} questions are open already."), None)
            return
        self._open[question.prompt.id] = question
        if question.stage is Stage.ON_BOARD:
            self._gate.send(BOARD, question.prompt)
            return
        seconds = question.prompt.seconds
        question.expires_at = clock.now() + DELIVER_WITHIN + seconds
        question.timer = self._gate.later(min(DELIVER_WITHIN, max(seconds, 2)), lambda: self._unreachable(question))
        # Before it is shown, so that no answer can reach the router first.
        self.tell_router()
        self._post(question.preface or question.render([]))

    def _post(self, show: Show) -> None:
        self._gate.send(NOTIFIER, replace(show, receipt_to=self._gate.name, ring=True))

    def posted(self, posted: Posted) -> None:
        for question in self.where(lambda asked: asked.preface is not None and asked.preface.key == posted.key):
            if posted.message is None:
                self._unreachable(question)
            else:
                self._post(question.render([]))
        for question in self.where(lambda asked: asked.stage is Stage.POSTING and asked.shown.key == posted.key):
            if posted.message is None:
                self._unreachable(question)
                continue
            seconds = question.prompt.seconds
            question.stage = Stage.OPEN
            question.shown = replace(question.shown, message=posted.message)
            question.expires_at = min(question.expires_at, clock.now() + seconds)
            self._stop_timer(question)
            question.timer = self._gate.later(seconds, partial(self._time_out, question))
            self.tell_router()

    def close(self, question: Question, outcome: Outcome, by: Turn | None = None) -> None:
        if self._open.pop(question.prompt.id, None) is None:
            return
        if question.prompt.topic and question.prompt.approval and outcome.status in ("closed", "timeout"):
            self._withdrawn_at = clock.now()
        if question.stage is Stage.ON_BOARD:
            self._gate.send(BOARD, PromptEnded(question.prompt.id, outcome))
        else:
            self._stop_timer(question)
            self.tell_router()
        question.then(outcome, by)

    def close_all(self, outcome: Outcome, fits: Callable[[Question], bool]) -> bool:
        """Whether there were any."""
        chosen = self.where(fits)
        for question in chosen:
            self.close(question, outcome)
        return bool(chosen)

    def ended_elsewhere(self, report: PromptEnded) -> None:
        """On the board, or because its asker has gone."""
        if question := self._open.get(report.id):
            is_locked_out = question.prompt.approval and self._lock.state().locked
            self.close(question, Outcome("locked") if is_locked_out else report.outcome)

    def tell_router(self) -> None:
        in_chats = self.where(lambda question: question.stage is not Stage.ON_BOARD)
        self._gate.send(ROUTER, OpenQuestions(tuple(question.shown for question in in_chats)))

    def typed(self, answer: Answer) -> Reply:
        meant = [self._open[prompt_id] for prompt_id in answer.prompts if prompt_id in self._open]
        is_bare_yes = answer.turn.replied_to is None and verdict_of(answer.text) == "approve"
        if is_bare_yes and clock.now() - self._withdrawn_at < MAY_BE_LATE_FOR:
            return fail("Another request has just been withdrawn, so that yes approves nothing. Tap the one you mean.")
        reply = fail("That question was closed before your answer reached it.")
        for question in meant:
            cancels_confirmation = question.shown.is_confirmation and verdict_of(answer.text) == "cancel"
            try:
                if cancels_confirmation or is_cancellation(question.prompt, answer.text):
                    self.close(question, CANCELLED, answer.turn)
                    reply = Reply()
                else:
                    reply = self._accept(question, read_answer(question.prompt, answer.text), answer.turn)
            except Hint as hint:
                reply = fail(str(hint))
        return reply

    @tool(
        NO_EFFECTS,
        "Answer a question",
        while_locked=True,
        for_guests=True,
        without_remote_control=True,
        origins=BY_OWNER,
        button=True,
        audited=False,
    )
    def answer_question(self, call: Call, *, choice: str) -> Reply:
        prompt_id, _, which = choice.partition(":")
        question = self._open.get(prompt_id)
        if question is None or not question.shown.is_for(call.chat, call.turn):
            why = "That question is not yours to answer, or no longer open." if question else _NOT_OPEN
            return replace(fail(why), removes_buttons=question is None)
        options = taps(question.prompt)
        if which == "send":
            picked = tuple(option for option in options if option in question.ticked)
            return self._accept(question, (Choice(picked),), call.turn) if picked else fail("Tick at least one first.")
        if not (which.isdecimal() and int(which) < len(options)):
            return fail("That button does nothing.")
        if not question.prompt.queries[0].multi:
            return self._accept(question, (Choice((options[int(which)],)),), call.turn)
        question.ticked = sorted({*question.ticked} ^ {options[int(which)]})
        self._gate.send(NOTIFIER, question.render(question.ticked))
        return Reply()

    def _accept(self, question: Question, choices: tuple[Choice, ...], turn: Turn) -> Reply:
        if question.shown.chat != TERMINAL and self._lock.state().locked:
            return fail(f"🔒 {LOCKED}")
        if clock.now() > question.expires_at:
            self.close(question, unanswered(question.prompt))
        elif turn.overtaken_by and question.prompt.approval:
            self.close(question, CANCELLED)
        else:
            self.close(question, Outcome("answered", choices, str(turn.sender), turn.sender_name), turn)
        return Reply()

    def _time_out(self, question: Question) -> None:
        if self.offline and question.shown.chat != TERMINAL:
            self._unreachable(question)
        else:
            self.close(question, unanswered(question.prompt))

    def _unreachable(self, question: Question) -> None:
        self.close(question, Outcome("unreachable", reason=self.offline or "Telegram did not take the question."))

    @staticmethod
    def _stop_timer(question: Question) -> None:
        if question.timer:
            question.timer.cancel()
