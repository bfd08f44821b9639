"""Asking a model, with retries and a fallback."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from actors.agent.client import ModelError, complete, list_models
from actors.agent.connections import Connections
from actors.agent.dialects import visible_text
from actors.agent.providers import Endpoint, endpoints
from actors.common.runtime.retry import backoff, retry
from actors.common.runtime.task import Task
from actors.common.storage.serialising import Json
from actors.common.toolkit.refusal import Refusal
from actors.messages import Status, markdown
from actors.messages.record import record

ATTEMPTS = 3
LONGEST_WAIT = 20
LONGEST_WAIT_WITH_FALLBACK = 2
# A cautious figure, which holds for code and for scripts that take three bytes a character.
BYTES_PER_TOKEN = 3
NO_MODEL = "No model is set. Run `friday init` to add one."


@record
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


class _Trial:
    """The attempts with one endpoint, each of which may learn from the failure of the last."""

    def __init__(self, task: Task, endpoint: Endpoint, longest_wait: float) -> None:
        self._task = task
        self._endpoint = endpoint
        self._longest_wait = longest_wait
        self._room = room_of(endpoint)
        self._no_tools_key = f"no-tools:{endpoint.base_url}:{endpoint.model}"

    def attempt(
        self, connections: Connections, build: Callable[[Attempt], Json], on_text: Callable[[str], None]
    ) -> tuple[Json, Attempt]:
        task = self._task
        attempt = Attempt(_named(task, self._endpoint), task.store.get(self._no_tools_key) is None, self._room)
        request = _masked(task, build(attempt))
        with connections.to(self._endpoint.base_url) as connection, task.interruptible(connection.hangup.now):
            return complete(connection, attempt.endpoint, request, on_text), attempt

    def wait_after(self, error: ModelError, failures: int) -> float | None:
        if error.kind == "final" or failures == ATTEMPTS or error.wait > self._longest_wait:
            return None
        if error.kind == "no tools":
            self._task.store.set(self._no_tools_key, "")
            return 0
        if error.kind == "too long":
            self._room //= 2
            return 0
        return error.wait or backoff(failures, 0.3, LONGEST_WAIT, factor=3)


def ask_model(
    task: Task, connections: Connections, build: Callable[[Attempt], Json], *, stream: bool = True
) -> tuple[Json, Attempt]:
    """`build` makes the request afresh for each attempt, since the model and its room may differ."""

    def on_text(content: str) -> None:
        text = visible_text(content) if stream else ""
        if text and not text.startswith(("{", "```json", "<tool")):
            task.progress(markdown(text[-3500:]), " ▍")

    failures = []
    choices = chosen_endpoints(task)
    for endpoint in choices:
        trial = _Trial(task, endpoint, LONGEST_WAIT if endpoint is choices[-1] else LONGEST_WAIT_WITH_FALLBACK)
        try:
            return retry(partial(trial.attempt, connections, build, on_text), ModelError, trial.wait_after, task.pause)
        except ModelError as error:
            failures.append(f"{endpoint.provider}: {error}.")
    raise Refusal("⚠️ The model failed. " + " Then ".join(failures), Status.MODEL_FAILED)
