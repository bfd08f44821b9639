"""Open confirmations: how they look, and which one an answer belongs to."""

import re
from dataclasses import dataclass, field

from actors.common.text import bold, clip, pre, units, visible
from actors.messages import Answer, Body, Button, Call, Keyboard, Origin
from supervisors.timers import Timer

# A question that cannot be put in front of the owner this soon is denied.
DELIVER_WITHIN = 10
# A longer action is shown whole in messages of its own, so that the question stays one message to edit.
LONGEST_INLINE = 3000

_SETS_THE_SCENE = re.compile(r"(?m)(?:^|[;&|])\s*(?:(?:cd|pushd|popd|source|export|\.|conda|workon|nvm)(?:\s|$)|\w+=)")
_ASKERS = {Origin.MODEL: "The model asks to do this:", Origin.SCHEDULE: "A schedule asks to do this:"}
OUTCOMES = {
    "approved": "✅ Approved",
    "denied": "❌ Denied. Nothing was run.",
    "cancelled": "🚫 Cancelled. Nothing was run.",
    "no answer": "⌛ No answer in time. Nothing was run.",
    "offline": "❌ Denied, because I could not reach you to ask. Nothing was run.",
    "locked": "🔒 Denied by the lock. Nothing was run.",
    "restart": "⚠️ FRIDAY restarted before you answered. Nothing was run.",
}


@dataclass
class Question:
    call: Call
    action: str
    timer: Timer
    # The id of its chat message, once the notifier has confirmed it.
    message: int | None = None
    # Answers that overtook that confirmation.
    early: list[Answer] = field(default_factory=list)


def key_for(call_id: str) -> str:
    return f"ask.{call_id}"


def is_long(action: str) -> bool:
    return units(visible(action).expandtabs()) > LONGEST_INLINE


def _excerpt(action: str) -> Body:
    if is_long(action):
        return (pre(clip(visible(action), 200)), f"\nAll {len(action):,} characters are shown above.")
    return (pre(visible(action)),)


def question_body(call: Call, action: str, reason: str | None) -> Body:
    heading = bold(f"🔐 {_ASKERS.get(call.origin, 'Shall I do this?')}")
    heard = [f"🎤 {clip(call.turn.heard, 300)}\n\n"] * bool(call.turn.heard)
    return (*heard, heading, "\n", *_excerpt(action), *([f"\n{clip(reason, 600)}"] if reason else []))


def question_buttons(call: Call) -> Keyboard:
    labels = {"approve": "✅ Approve", "deny": "❌ Deny", "cancel": "🚫 Cancel"}
    return (tuple(Button(label, "decide", f"{call.id}:{verdict}") for verdict, label in labels.items()),)


def outcome_body(action: str, outcome: str) -> Body:
    return (OUTCOMES[outcome], "\n", pre(clip(visible(action), 1000)))


def meant_by(answer: Answer, questions: list[Question]) -> list[Question]:
    """The open questions of its chat that a typed answer may be about."""
    incoming = answer.incoming
    if incoming.replied_to is not None:
        return [question for question in questions if question.message == incoming.replied_to]
    return [question for question in questions if key_for(question.call.id) == incoming.replied_to_key] or questions


def is_older(answer: Answer, question: Question) -> bool:
    """Message ids rise within a chat, which no wrong clock can change."""
    return question.message is None or (answer.turn.message or 0) < question.message


def depends_on_open(call: Call, questions: list[Question]) -> str | None:
    """A reason to ask about a command that was typed after a `cd`, or the like, which has not run."""
    for question in questions:
        unseen = question.message is None or (call.turn.message or 0) < question.message
        if call.tool == question.call.tool == "shell" and unseen and _SETS_THE_SCENE.search(question.action):
            return "An earlier command that this may rely on is still waiting for your answer."
    return None
