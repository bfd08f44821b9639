"""Asking the owner about a call."""

import time
from collections.abc import Callable
from dataclasses import replace

from actors.approvals.confirmation_texts import Decision, is_long, outcome_body, question_body
from actors.approvals.questions import Question, Questions, button
from actors.approvals.remote_prompts import RemotePrompts
from actors.common.runtime import prompts
from actors.common.runtime.actor import FridayActor
from actors.common.text.fences import fenced
from actors.common.text.formatting import plain
from actors.common.text.prompt_texts import LONGEST_SHOWN
from actors.messages import NOTIFIER, Body, Call, Keyboard, OpenQuestion, Origin, Outcome, Query, Show, Turn, approval
from supervisors.record import record


@record
class Ruled:
    decision: Decision
    # Who decided, if that was on another channel; and the turn that did.
    who: str = ""
    by: Turn | None = None
    # What the owner wants instead.
    reason: str = ""


Decided = Callable[[Ruled], None]

_ONE_BY_ONE = "One by one"
_DECISIONS = {
    "timeout": Decision.NO_ANSWER,
    "unreachable": Decision.OFFLINE,
    "locked": Decision.LOCKED,
    "closed": Decision.CANCELLED,
    "withdrawn": Decision.WITHDRAWN,
}


def _key(call_id: str) -> str:
    return f"ask.{call_id}"


def _decision(outcome: Outcome) -> Decision:
    if outcome.choices and outcome.choices[0].picked == (_ONE_BY_ONE,):
        return Decision.ONE_BY_ONE
    return Decision.APPROVED if prompts.is_approved(outcome) else _DECISIONS.get(outcome.status, Decision.DENIED)


class Confirmations:
    def __init__(self, gate: FridayActor, questions: Questions, remote: RemotePrompts) -> None:
        self._gate = gate
        self._questions = questions
        self._remote = remote

    def ask(
        self, call: Call, action: Body, reason: str | None, yes: str, decided: Decided, *, is_several: bool = False
    ) -> None:
        """Each asking has buttons of its own, so that a second tap approves nothing new."""
        prompt = approval("", self._gate.settings.approval_seconds)
        buttons: Keyboard = ((button(f"✅ {yes}", prompt, 0), button("❌ Deny", prompt, 1)),)
        if is_several:
            prompt = replace(prompt, queries=(Query("", (*prompt.queries[0].options, _ONE_BY_ONE)),))
            buttons += ((button(_ONE_BY_ONE, prompt, 2),),)
        body = question_body(call, action, reason)
        show = Show(call.chat, body, _key(call.id), "open", call.turn, buttons, awaits="decision")
        if is_long(action):
            self._gate.send(NOTIFIER, Show(call.chat, action, turn=call.turn))
        shown = OpenQuestion(prompt, call.chat, show.key, True, time.time(), takes_reasons=call.origin is Origin.MODEL)

        def closed(outcome: Outcome, by: Turn | None) -> None:
            decided(Ruled(_decision(outcome), by=by, reason=outcome.choices[0].text if outcome.choices else ""))

        self._questions.open(Question(shown, call, lambda _: show, closed))

    def ask_where_jobs_do(self, call: Call, action: Body, reason: str | None, decided: Decided) -> bool:
        """Nobody is in the chat when a schedule runs. False if jobs ask there anyway, or this is too long for them."""
        text = f"A schedule asks to do this:\n{fenced(plain(action))}\n{reason or ''}"
        if not prompts.asks_elsewhere(self._gate.settings, self._gate.store) or len(text) > LONGEST_SHOWN - 100:
            return False
        self._remote.ask(approval(text, 0), call, lambda outcome: decided(Ruled(_decision(outcome), outcome.user)))
        return True

    def show_outcome(self, chat: str, call_id: str, action: Body, decision: Decision) -> None:
        self._gate.send(NOTIFIER, Show(chat, outcome_body(action, decision), _key(call_id)))

    def withdraw_models(self, chat: str) -> None:
        """Approving one of the model's questions later would run what the owner may just have corrected."""
        self._questions.close_all(
            Outcome("withdrawn"),
            lambda asked: asked.shown.takes_reasons and asked.call.chat == chat and asked.call.watched,
        )

    def unseen_before(self, call: Call) -> list[Call]:
        """The calls of its chat whose questions the owner had not seen when they sent this one."""

        def is_unseen(question: Question) -> bool:
            message = question.shown.message
            return message is None or (call.turn.message or 0) < message

        here = self._questions.where(lambda asked: asked.shown.is_confirmation and asked.call.chat == call.chat)
        return [question.call for question in here if is_unseen(question)]
