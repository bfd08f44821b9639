"""/model."""

from dataclasses import replace

from actors.agent import usage
from actors.agent.client import list_models, try_out
from actors.agent.failures import Kind, ModelError
from actors.agent.model import Models, chosen_endpoints, model_key
from actors.agent.providers import Endpoint, endpoints
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, code, lines, say
from actors.common.text.spelling import near_matches
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import CHANGES_RECORDS, Body, Reply, Span, Status

MODELS_SHOWN = 40
_QUIRKS = {
    Kind.TOOLS_WITHOUT_REASONING: "It uses tools only with its reasoning off.",
    Kind.NEEDS_CAP: "Its answers are capped, for lack of credit.",
    Kind.TOO_LONG: "It refused a long request, so I send less for now.",
}


class Choosing:
    def __init__(self, models: Models) -> None:
        self._models = models

    def _abilities(self, task: Task, endpoint: Endpoint) -> list[str]:
        attempt, quirks = self._models.attempt_with(endpoint), self._models.abilities.quirks(endpoint)
        rows = [f"Context: {self._models.window_of(endpoint):,} tokens", usage.in_words(task.shared)]
        rows += [] if attempt.native else ["It has no tool calls of its own, so it writes them as text."]
        rows += [] if attempt.sees else ["It cannot see pictures."]
        rows += [text for quirk, text in _QUIRKS.items() if quirk in quirks]
        return [*rows, "Choosing it again makes me try afresh."] if quirks.keys() - {Kind.NO_USAGE} else rows

    def _answers(self, task: Task, endpoint: Endpoint) -> bool:
        try:
            with (
                self._models.connections.to(endpoint.base_url) as connection,
                task.interruptible(connection.hangup.now),
            ):
                try_out(connection, endpoint)
        except ModelError:
            return False
        return True

    def _switch(self, task: Task, wanted: Endpoint, offered: list[str]) -> Reply:
        """An alias is not listed, so only an answer tells whether there is such a model."""
        name = wanted.model
        if offered and name not in offered and not self._answers(task, wanted):
            near = [model for model in offered if name.lower() in model.lower()] or near_matches(name, offered)
            return Reply(
                lines(f"{wanted.provider} has no model named {name}.", *map(code, near[:MODELS_SHOWN])), Status.FAILED
            )
        task.store.set(model_key(endpoints(task.settings)[0]), name, keep=True)
        self._models.abilities.forget(wanted)
        return say("Now using ", code(name), ".")

    @tool(
        CHANGES_RECORDS,
        "Show the model and today's tokens, or switch to another",
        command="model [name]",
        origins=BY_OWNER,
    )
    def model(self, task: Task, *, name: str = "") -> Reply:
        current, *fallback = chosen_endpoints(task)
        try:
            with self._models.connections.to(current.base_url) as connection:
                offered, trouble = list_models(connection, current), []
        except ModelError as error:
            offered, trouble = [], [f"I could not list its models: {error}."]
        if name:
            return self._switch(task, replace(current, model=name), offered)
        rows: list[Body | Span | str] = [(bold(current.model or "No model chosen"), f" on {current.provider}")]
        rows += [f"Fallback: {other.model} on {other.provider}" for other in fallback]
        rows += [*self._abilities(task, current), *trouble]
        if offered:
            rows += ["", "/model <name> switches to one of:", *map(code, offered[:MODELS_SHOWN])]
        if len(offered) > MODELS_SHOWN:
            rows.append(f"… and {len(offered) - MODELS_SHOWN} more; /model <part of a name> finds them.")
        return Reply(lines(*rows))
