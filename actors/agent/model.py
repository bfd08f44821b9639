"""Asking a model, with retries and a fallback."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from actors.agent.client import Json, ModelError, complete, list_models
from actors.agent.dialects import visible_text
from actors.agent.providers import Endpoint, endpoints
from actors.common.runtime.task import Task
from actors.common.toolkit.tool import Refusal
from actors.messages import Markdown

ATTEMPTS = 3
LONGEST_WAIT = 20
# A cautious figure, which holds for code and for scripts that take three bytes a character.
BYTES_PER_TOKEN = 3
NO_MODEL = "No model is set. Run `friday init` to add one."


@dataclass(frozen=True)
class Attempt:
    endpoint: Endpoint
    native: bool
    # The bytes that the request may take, leaving room for the answer.
    room: int


def chosen_endpoints(task: Task) -> list[Endpoint]:
    found = endpoints(task.settings)
    if not task.settings.has_model:
        raise Refusal(NO_MODEL)
    return [replace(found[0], model=task.store.get(model_key(found[0])) or found[0].model), *found[1:]]


def room_of(endpoint: Endpoint) -> int:
    return endpoint.context_tokens * BYTES_PER_TOKEN * 3 // 4


def model_key(endpoint: Endpoint) -> str:
    """A choice made with /model holds until the settings name another server or model."""
    return f"model:{endpoint.base_url}:{endpoint.model}"


def _named(task: Task, endpoint: Endpoint) -> Endpoint:
    if endpoint.model:
        return endpoint
    offered = list_models(task.shared.http, endpoint)
    if len(offered) != 1:
        raise ModelError("final", "no model is chosen. /model lists them")
    return replace(endpoint, model=offered[0])


def _masked(task: Task, request: Json) -> Json:
    """Every request passes here, so nothing reaches the provider unmasked."""
    mask = task.shared.redact.strictly
    return {
        **request,
        "messages": [{**message, "content": mask(message["content"])} for message in request["messages"]],
    }


def ask_model(task: Task, build: Callable[[Attempt], Json], *, stream: bool = True) -> tuple[Json, Attempt]:
    """`build` makes the request afresh for each attempt, since the model and its room may differ."""

    def on_text(content: str) -> None:
        text = visible_text(content) if stream else ""
        if text and not text.startswith(("{", "```json", "<tool")):
            task.progress(Markdown(text[-3500:]), " ▍")

    failures, choices = [], chosen_endpoints(task)
    for endpoint in choices:
        room = room_of(endpoint)
        plain_key = f"no-tools:{endpoint.base_url}:{endpoint.model}"
        for number in range(ATTEMPTS):
            task.check()
            try:
                attempt = Attempt(_named(task, endpoint), task.store.get(plain_key) is None, room)
                return complete(
                    task.shared.http, attempt.endpoint, _masked(task, build(attempt)), on_text, task.interruptible
                ), attempt
            except ModelError as error:
                has_fallback = endpoint is not choices[-1]
                if (
                    error.kind == "final"
                    or number == ATTEMPTS - 1
                    or error.wait > (2 if has_fallback else LONGEST_WAIT)
                ):
                    failures.append(f"{endpoint.provider}: {error}.")
                    break
                if error.kind == "no tools":
                    task.store.set(plain_key, "")
                elif error.kind == "too long":
                    room //= 2
                else:
                    task.pause(error.wait or 0.3 * 3**number)
    raise Refusal("⚠️ The model failed. " + " Then ".join(failures))
