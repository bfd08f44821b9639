"""How a confirmation reads."""

from dataclasses import replace
from enum import StrEnum

from actors.common.machine.labels import label_of
from actors.common.text.formatting import bold, clip, lines, paragraphs, plain, units
from actors.common.text.wording import worded
from actors.common.toolkit.tool import Tool
from actors.messages import Body, Call, Origin, Span

# A longer action is shown whole in messages of its own, so that the question stays one message to edit.
LONGEST_INLINE = 3000
# How much of each end of a value the question itself then keeps.
ENDS_KEPT = 200
CHANGED = "Things have changed since you were asked, so your yes did not count. This is what it would do now."
_ASKERS = {Origin.MODEL: "The model asks to do this:", Origin.SCHEDULE: "A schedule asks to do this:"}


class Decision(StrEnum):
    """As the audit has it."""

    ALLOWED = "allowed"
    ASKED = "asked"
    APPROVED = "approved"
    DENIED = "denied"
    CANCELLED = "cancelled"
    # The owner wrote to the model instead of answering.
    WITHDRAWN = "withdrawn"
    NO_ANSWER = "no answer"
    OFFLINE = "offline"
    LOCKED = "locked"
    FORBIDDEN = "forbidden"
    REFUSED = "refused"
    RESTART = "restart"
    # Of several calls that were shown together: each is to be asked about.
    ONE_BY_ONE = "one by one"


OUTCOMES = {
    Decision.APPROVED: "✅ Approved",
    Decision.DENIED: "❌ Denied. Nothing was run.",
    Decision.CANCELLED: "🚫 Cancelled. Nothing was run.",
    Decision.WITHDRAWN: "↪️ Withdrawn, for the message that followed. Nothing was run.",
    Decision.NO_ANSWER: "⌛ No answer in time. Nothing was run.",
    Decision.OFFLINE: "❌ Denied, because I could not reach you to ask. Nothing was run.",
    Decision.LOCKED: "🔒 Denied by the lock. Nothing was run.",
    Decision.REFUSED: "⚠️ Approved, but it can no longer be done. Nothing was run.",
    Decision.RESTART: "⚠️ FRIDAY restarted before you answered. Nothing was run.",
}


def action_of(tool: Tool, call: Call) -> Body:
    plan = call.plan
    rows: tuple[Body | str, ...] = (
        label_of(call),
        worded(tool.template(call.args), **call.args),
        *plan.facts,
        plan.remark,
        plan.warning,
    )
    return lines(*(row for row in rows if row))


def numbered(actions: list[Body]) -> Body:
    return paragraphs(*((bold(f"{number}."), "\n", *action) for number, action in enumerate(actions, 1)))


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


def outcome_body(action: Body, outcome: Decision) -> Body:
    return lines(OUTCOMES[outcome], _abridged(action))
