"""Whether a call runs, asks first or is refused. That follows from declared effects, never from a tool's name."""

from typing import Literal

from actors.approvals.own_words import is_given, made_of
from actors.common.runtime.actor import Mode
from actors.common.text.quantities import duration
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import TERMINAL, Call, Changes, Effects, Origin, Reads, Source
from supervisors.record import record

STALE_AFTER = 120
GUESSED = "That is my reading of your words."


@record
class Ruling:
    decision: Literal["run", "ask", "locked", "forbidden", "overtaken"]
    reason: str | None = None


def is_remote(call: Call) -> bool:
    return call.chat != TERMINAL and call.origin not in (Origin.SCHEDULE, Origin.PART, Origin.SCRIPT)


def may_reach(tool: Tool, call: Call, mode: Mode) -> bool:
    if call.turn.guest:
        return tool.for_guests
    return mode != "questions" or tool.without_remote_control


def effects_of(tool: Tool, call: Call) -> Effects:
    return call.plan.effects or tool.effects


def rule_on(tool: Tool, call: Call, *, locked: bool, now: float) -> Ruling:
    if call.origin not in tool.origins:
        return Ruling("forbidden")
    if locked and is_remote(call) and not tool.while_locked:
        return Ruling("locked")
    if _is_overtaken(tool, call):
        return Ruling("overtaken")
    effects = effects_of(tool, call)
    reason = call.extra_caution or (tool.warning(**call.args) if tool.warning else None)
    if call.is_guess and (effects.changes or effects.stores):
        reason = reason or GUESSED
    if effects.changes is Changes.MACHINE:
        # A password cannot be shown in a question, so the tool that takes it judges its age.
        reason = reason or (None if tool.secret else _doubt_of_age(call, now))
        if call.origin not in tool.approved_by:
            return Ruling("ask", reason)
    elif Source.MODEL in call.source:
        reason = reason or _doubt_of_model(tool, call)
    return Ruling("ask", reason) if reason or call.plan.warning else Ruling("run")


def would_tell_host(tool: Tool, call: Call) -> bool:
    """Whether a model's arguments might carry private data to another host. Even making a plan would send them.

    A host learns nothing new if all the private data that the model has read is that host's own.
    """
    if not call.host or tool.reach is not Reach.ANY_HOST or call.host == call.vouched.private_only_from:
        return False
    texts = tuple(
        name for name, value in call.args.items() if isinstance(value, str) and not tool.parameters[name].choices
    )
    return Source.MODEL | Source.PRIVATE in call.source and _of_its_making(call, texts)


def stored_source(tool: Tool, call: Call) -> Source:
    """Text that a model only passed on is still the owner's."""
    stores = effects_of(tool, call).stores
    return Source.OWNER if stores and call.source and not _of_its_making(call, stores) else call.source


def _is_overtaken(tool: Tool, call: Call) -> bool:
    """/lock stops what it would have refused. /cancel stops what acts or takes time, and lets a note be saved."""
    if call.turn.overtaken_by == "lock":
        return not tool.while_locked
    effects = tool.effects
    acts = effects.changes >= Changes.DESKTOP or effects.converses or effects.sends or effects.contacts
    return call.turn.overtaken_by == "cancel" and bool(acts)


def _doubt_of_age(call: Call, now: float) -> str | None:
    if call.origin is not Origin.TYPED:
        return None
    if call.turn.maybe_repeated:
        return "My records were lost, so I may have run this already."
    age = now - call.turn.sent_at
    return f"You sent this {duration(age)} ago." if age > STALE_AFTER else None


def _doubt_of_model(tool: Tool, call: Call) -> str | None:
    effects = effects_of(tool, call)
    steered, knows_private = Source.OUTSIDE in call.source, Source.PRIVATE in call.source
    strange_address = any(not is_given(call.args[name], call.vouched) for name in effects.contacts)
    if effects.reads is Reads.SECRETS:
        return "This may hold secrets, and what the model reads goes to its provider."
    if knows_private and (strange_address or _of_its_making(call, effects.sends) or would_tell_host(tool, call)):
        read = "private data and text from outside" if steered else "private data"
        return f"The model has read {read}, and this text of its own would leave the machine."
    changes_unbidden = effects.changes is not Changes.NOTHING and not _was_requested(tool, call)
    if steered and (strange_address or changes_unbidden):
        return "The model has read text from outside, which may have put it up to this."
    if changes_unbidden and effects.changes is Changes.DESKTOP:
        return "That is the model's choice, and not in your words."
    return None


def _of_its_making(call: Call, names: tuple[str, ...]) -> bool:
    owners = f"{call.vouched.request}\n{call.vouched.earlier}"
    return any(not made_of(str(call.args[name]), owners) for name in names if call.args.get(name))


def _was_requested(tool: Tool, call: Call) -> bool:
    """What is kept may come from earlier in the conversation; what to do, and to which, must come from this turn."""
    stores = effects_of(tool, call).stores
    chosen = {name: value for name, value in call.args.items() if value != tool.parameters[name].default}
    said_now = all(made_of(str(value), call.vouched.request) for name, value in chosen.items() if name not in stores)
    return bool(chosen) and said_now and not _of_its_making(call, stores)
