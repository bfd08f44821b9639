"""Asking a model, with retries and a fallback."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from actors.agent import usage
from actors.agent.abilities import Abilities
from actors.agent.client import Completion, complete, list_models
from actors.agent.connections import Connections
from actors.agent.failures import Kind, ModelError
from actors.agent.providers import Endpoint, endpoints
from actors.agent.reasoning import visible_text
from actors.common.runtime.retry import backoff, retry
from actors.common.runtime.task import Task
from actors.common.storage.serialising import Json
from actors.common.storage.store import Store
from actors.common.toolkit.refusal import Refusal
from actors.messages import Status
from supervisors.record import record

ATTEMPTS, MOST_ADJUSTMENTS = 3, 6
# Seconds. Free tiers count by the minute.
LONGEST_WAIT, LONGEST_WAIT_WITH_FALLBACK, WORTH_TELLING = 65, 2, 3
# A cautious figure, which holds for code and for scripts that take three bytes a character.
BYTES_PER_TOKEN = 3
# Tokens. A request that filled a larger window would cost more than any answer on a phone is worth.
LARGEST_WINDOW = 200_000
CAPPED_ANSWER = 2000
NO_MODEL = "No model is set. Run `friday init` to add one."
_QUIRKS = (Kind.NO_TOOLS, Kind.NO_PICTURES, Kind.NO_USAGE, Kind.TOOLS_WITHOUT_REASONING, Kind.NEEDS_CAP)


@record
class Attempt:
    endpoint: Endpoint
    native: bool
    sees: bool
    # The bytes that the request may take, leaving room for the answer.
    room: int
    # The provider's last refusal of a call that the model made, if any.
    refused_call: ModelError | None = None


@record
class Asking:
    """`build` makes the request afresh for each attempt, since the model and its room may differ."""

    build: Callable[[Attempt], Json]
    # These get the answer so far, and word of a wait.
    on_text: Callable[[str], None] = lambda _: None
    on_wait: Callable[[str], None] = lambda _: None


def chosen_endpoints(task: Task) -> list[Endpoint]:
    found = endpoints(task.settings)
    if not task.settings.has_model:
        raise Refusal(NO_MODEL)
    return [replace(found[0], model=task.store.get(model_key(found[0])) or found[0].model), *found[1:]]


def model_key(endpoint: Endpoint) -> str:
    """A choice made with /model holds until the settings name another server or model."""
    return f"model:{endpoint.base_url}:{endpoint.model}"


def size_of(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))


def _named(connections: Connections, endpoint: Endpoint) -> Endpoint:
    if endpoint.model:
        return endpoint
    with connections.to(endpoint.base_url) as connection:
        offered = list_models(connection, endpoint)
    if len(offered) != 1:
        raise ModelError(Kind.FINAL, "no model is chosen. /model lists them")
    return replace(endpoint, model=offered[0])


def _for_the_wire(task: Task, message: Json) -> Json:
    """Every message passes here, so nothing reaches the provider unmasked."""
    sent = {**message, "content": task.shared.redact.strictly(message["content"])}
    if pictures := sent.pop("pictures", ()):
        parts = ({"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{each}"}} for each in pictures)
        sent["content"] = [{"type": "text", "text": sent["content"]}, *parts]
    return sent


class Models:
    def __init__(self, store: Store, proxy: str) -> None:
        self.connections = Connections(proxy)
        self.abilities = Abilities(store, self.connections)

    def window_of(self, endpoint: Endpoint) -> int:
        """In tokens."""
        stated = None if endpoint.is_context_fixed else self.abilities.stated(endpoint).window
        return min(stated, LARGEST_WINDOW) if stated else endpoint.context_tokens

    def attempt_with(self, endpoint: Endpoint) -> Attempt:
        stated, quirks = self.abilities.stated(endpoint), self.abilities.quirks(endpoint)
        room = self.window_of(endpoint) * BYTES_PER_TOKEN * 3 // 4
        return Attempt(
            endpoint,
            native=stated.has_tools is not False and Kind.NO_TOOLS not in quirks,
            sees=stated.sees is not False and Kind.NO_PICTURES not in quirks,
            room=min(room, quirks.get(Kind.TOO_LONG, room)),
        )

    def room(self, task: Task) -> int:
        return self.attempt_with(chosen_endpoints(task)[0]).room

    def ask(self, task: Task, asking: Asking) -> tuple[Completion, Attempt]:
        failures = []
        choices = chosen_endpoints(task)
        for endpoint in choices:
            longest_wait = LONGEST_WAIT if endpoint is choices[-1] else LONGEST_WAIT_WITH_FALLBACK
            trial = _Trial(self, task, endpoint, asking)
            try:
                return retry(trial.attempt, ModelError, partial(trial.wait_after, longest_wait), task.pause)
            except ModelError as error:
                failures.append(f"{endpoint.provider}: {error}.")
        raise Refusal("⚠️ The model failed. " + " Then ".join(failures), Status.MODEL_FAILED)

    def compose(self, task: Task, asking: Asking) -> str:
        return visible_text(self.ask(task, asking)[0].message.get("content", ""))


class _Trial:
    """The attempts with one endpoint, each of which may learn from the failure of the last."""

    def __init__(self, models: Models, task: Task, endpoint: Endpoint, asking: Asking) -> None:
        self._models, self._task, self._endpoint, self._asking = models, task, endpoint, asking
        self._refused_calls: list[ModelError] = []
        self._adjustments = self._bytes_sent = 0
        self._had_pictures = False

    def _options(self, request: Json) -> Json:
        abilities = self._models.abilities
        quirks, options = abilities.quirks(self._endpoint), dict(abilities.stated(self._endpoint).sampling)
        if Kind.NO_USAGE not in quirks:
            options["stream_options"] = {"include_usage": True}
        if Kind.TOOLS_WITHOUT_REASONING in quirks and "tools" in request:
            options["reasoning_effort"] = "none"
        if Kind.NEEDS_CAP in quirks:
            options["max_tokens"] = CAPPED_ANSWER
        return options

    def attempt(self) -> tuple[Completion, Attempt]:
        task, named = self._task, _named(self._models.connections, self._endpoint)
        attempt = replace(self._models.attempt_with(self._endpoint), endpoint=named)
        if self._refused_calls:
            # A model that cannot get past the provider's checks may still write its calls as text.
            is_native = attempt.native and sum(each.kind is Kind.BAD_CALL for each in self._refused_calls) < 2
            attempt = replace(attempt, native=is_native, refused_call=self._refused_calls[-1])
        request = self._asking.build(attempt)
        self._had_pictures = any(message.get("pictures") for message in request["messages"])
        self._bytes_sent = size_of([request.get("tools"), [message["content"] for message in request["messages"]]])
        request |= {
            "messages": [_for_the_wire(task, message) for message in request["messages"]],
            **self._options(request),
        }
        with self._models.connections.to(named.base_url) as connection, task.interruptible(connection.hangup.now):
            completion = complete(connection, named, request, self._asking.on_text)
        usage.record(task.shared, completion.usage, self._bytes_sent, size_of(completion.message))
        return completion, attempt

    def _adjust(self, error: ModelError) -> bool:
        """Whether the next request will differ in a way that may help."""
        abilities, endpoint = self._models.abilities, self._endpoint
        if error.kind is Kind.TOO_LONG:
            abilities.learn(
                endpoint, error.kind, min(self._bytes_sent, self._models.attempt_with(endpoint).room) * 2 // 3
            )
        elif error.kind in (Kind.UNLISTED_TOOL, Kind.BAD_CALL, Kind.BAD_SCHEMA):
            self._refused_calls.append(error)
        elif (
            error.kind not in _QUIRKS
            or error.kind in abilities.quirks(endpoint)
            or (error.kind is Kind.NO_PICTURES and not self._had_pictures)
        ):
            return False
        else:
            abilities.learn(endpoint, error.kind)
        return True

    def wait_after(self, longest: float, error: ModelError, failures: int) -> float | None:
        if self._adjustments < MOST_ADJUSTMENTS and self._adjust(error):
            self._adjustments += 1
            return 0
        failures -= self._adjustments
        if error.kind not in (Kind.PASSING, Kind.UNREACHABLE) or failures >= ATTEMPTS or error.wait > longest:
            return None
        if error.wait >= WORTH_TELLING:
            self._asking.on_wait(f"⏳ {self._endpoint.provider} asks me to wait {error.wait:.0f} s.")
        return error.wait or backoff(failures, 0.3, longest, factor=3)
