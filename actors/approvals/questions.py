"""Open confirmations: how they look, and which one an answer belongs to."""

import re
from dataclasses import dataclass, field, replace

from actors.common.runtime.site import Site
from actors.common.text.formatting import bold, clip, lines, plain, units
from actors.common.text.wording import worded
from actors.common.toolkit.tool import Tool
from actors.messages import Answer, Body, Button, Call, Keyboard, Origin, Span, new_id
from supervisors.timers import Timer

# A question that cannot be put in front of the owner this soon is denied.
DELIVER_WITHIN = 10
# A longer action is shown whole in messages of its own, so that the question stays one message to edit.
LONGEST_INLINE = 3000
# How much of each end of a value the question itself then keeps.
ENDS_KEPT = 200
CHANGED = "Things have changed since you were asked, so your yes did not count. This is what it would do now."

_SETS_THE_SCENE = re.compile(
    r"(?m)(?:^|[;&|])[ \t]*+(?:(?:cd|pushd|popd|source|export|\.|conda|workon|nvm)(?:\s|$)|\w+=)"
)
_ASKERS = {Origin.MODEL: "The model asks to do this:", Origin.SCHEDULE: "A schedule asks to do this:"}
OUTCOMES = {
    "approved": "✅ Approved",
    "denied": "❌ Denied. Nothing was run.",
    "cancelled": "🚫 Cancelled. Nothing was run.",
    "no answer": "⌛ No answer in time. Nothing was run.",
    "offline": "❌ Denied, because I could not reach you to ask. Nothing was run.",
    "locked": "🔒 Denied by the lock. Nothing was run.",
    "impossible": "⚠️ Approved, but it can no longer be done. Nothing was run.",
    "restart": "⚠️ FRIDAY restarted before you answered. Nothing was run.",
}


@dataclass
class Question:
    call: Call
    site: Site
    action: Body
    timer: Timer
    # Timers stand still while the machine sleeps, so this is by the clock.
    expires_at: float
    # In its buttons. A call that is asked about again gets another, so that a second tap approves nothing new.
    token: str = field(default_factory=new_id)
    # The id of its chat message, once the notifier has confirmed it.
    message: int | None = None
    # Answers that overtook that confirmation.
    early: list[Answer] = field(default_factory=list)


def key_for(call_id: str) -> str:
    return f"ask.{call_id}"


def action_of(tool: Tool, call: Call) -> Body:
    plan = call.plan
    rows: tuple[Body | str, ...] = (
        worded(tool.template(call.args), **call.args),
        *plan.facts,
        plan.remark,
        plan.warning,
    )
    return lines(*(row for row in rows if row))


def is_long(action: Body) -> bool:
    return units(plain(action).expandtabs()) > LONGEST_INLINE


def _abridged(action: Body) -> Body:
    """Both ends of each value, so that neither a long start nor a long end pushes the other out of sight."""
    if not is_long(action):
        return action
    kept: Body = ()
    for part in action:
        if isinstance(part, Span) and len(part.text) > 3 * ENDS_KEPT:
            gap = f" ⟨… {len(part.text) - 2 * ENDS_KEPT:,} characters …⟩ "
            part = replace(part, text=part.text[:ENDS_KEPT] + gap + part.text[-ENDS_KEPT:])
        if is_long((*kept, part)):
            return (*kept, "…")
        kept += (part,)
    return kept


def question_body(call: Call, action: Body, reason: str | None) -> Body:
    rows: list[Body | str | Span] = []
    if call.turn.heard:
        rows += [f"🎤 {clip(call.turn.heard, 300)}", ""]
    rows += [bold(f"🔐 {_ASKERS.get(call.origin, 'Shall I do this?')}"), _abridged(action)]
    if is_long(action):
        rows.append(f"This is only a part. All {len(plain(action)):,} characters are shown above.")
    if reason:
        rows.append(clip(reason, 600))
    return lines(*rows)


def question_buttons(question: Question) -> Keyboard:
    labels = {"approve": "✅ Approve", "deny": "❌ Deny"}
    return (tuple(Button(label, "decide", f"{question.token}:{verdict}") for verdict, label in labels.items()),)


def outcome_body(action: Body, outcome: str) -> Body:
    return lines(OUTCOMES[outcome], _abridged(action))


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
        both_typed = call.tool == question.call.tool == "shell"
        if both_typed and unseen and _SETS_THE_SCENE.search(question.call.args["command"]):
            return "An earlier command that this may rely on is still waiting for your answer."
    return None
