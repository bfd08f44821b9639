"""The tools of remote questions. They run on the gate, and its desk."""

from dataclasses import replace
from typing import TYPE_CHECKING

from actors.common.runtime import prompts
from actors.common.runtime.site import Site
from actors.common.text.formatting import code, say
from actors.common.toolkit.tool import BY_OWNER, Refusal, tool
from actors.messages import CHANGES_RECORDS, NO_EFFECTS, Call, Effects, Origin, Outcome, Plan, Prompt, Query, Reply

if TYPE_CHECKING:
    from actors.approvals.actor import GateActor

_UNANSWERED = "Nobody answered. Take the most conservative option and say that you did, or stop here."


def _plan_asking(site: Site, **_: object) -> Plan:
    """Others may read the channel where jobs ask. A schedule has nowhere else to ask even for leave."""
    place = prompts.channel_of(site.settings, site.store)
    if place in ("", site.settings.home_chat) or site.call.origin is Origin.SCHEDULE:
        return Plan(effects=NO_EFFECTS)
    return Plan(facts=((f"It is posted on {place.partition(':')[0].title()}, where jobs ask.",),))


def _ask(gate: "GateActor", call: Call, prompt: Prompt) -> None:
    def report(outcome: Outcome) -> None:
        said = (
            f"The owner answered: {outcome.choices[0].said}"
            if outcome.status == "answered"
            else f"{prompts.ending(outcome)} {_UNANSWERED}"
        )
        result = (
            f"{'approved' if prompts.is_approved(outcome) else 'denied'}"
            if prompt.approval and outcome.user
            else outcome.status
        )
        reply = Reply((said,), outcome=f"{result} by {outcome.user}" if outcome.user else result, data=outcome)
        gate.finish(call, replace(reply, owners_words=" ".join(choice.said for choice in outcome.choices)))

    gate.desk.ask(prompt, call, report)


@tool(
    NO_EFFECTS,
    "Put a script's question to the owner",
    action="Ask {prompt}",
    while_locked=True,
    origins=frozenset({Origin.SCRIPT}),
)
def ask_owner(gate: "GateActor", call: Call, *, prompt: Prompt) -> None:
    _ask(gate, call, prompt)


@tool(
    Effects(sends=("question", "options")),
    "Ask the owner to decide something, and wait for the answer",
    prepare=_plan_asking,
    action=lambda options=None, **_: "Ask {question}, offering {options}" if options else "Ask {question}",
    origins=frozenset({Origin.MODEL, Origin.SCHEDULE}),
)
def ask_user(
    gate: "GateActor", call: Call, *, question: str, options: list[str] | None = None, multi: bool = False
) -> None:
    _ask(gate, call, Prompt((Query(question, tuple(map(str, options or ())), multi),)))


@tool(NO_EFFECTS, "Answer a job's question", while_locked=True, origins=BY_OWNER, button=True, audited=False)
def answer_question(gate: "GateActor", call: Call, *, choice: str) -> Reply:
    return gate.desk.pressed(call, choice)


@tool(
    CHANGES_RECORDS,
    "Where jobs ask you their questions",
    command="remote [status|disconnect]",
    origins=BY_OWNER,
    secret=True,
)
def remote(gate: "GateActor", call: Call, *, action: str = "status") -> Reply:
    """Anything but a known word may be a token, so that message is deleted."""
    how = (
        "To connect Slack, Discord or another chat, run ",
        code("friday remote"),
        " on the machine. Tokens are never typed here.",
    )
    if action.lower() == "disconnect":
        place = prompts.channel_of(gate.settings, gate.store)
        if place in ("", gate.settings.home_chat):
            return Reply(("No other channel is connected.",), ok=False, keep_message=True)
        prompts.disconnect(gate.settings, gate.store)
        gate.desk.end_all(
            Outcome("unreachable", reason="The owner disconnected this channel."), lambda opened: opened.place == place
        )
    elif action.lower() not in ("status", "slack", "discord", "telegram"):
        raise Refusal("I deleted that, in case it held a token. Tokens go into friday remote, on the machine.")
    return replace(say(prompts.status_text(gate.settings, gate.store), "\n\n", *how), keep_message=True)
