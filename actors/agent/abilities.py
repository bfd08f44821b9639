"""What a model can do: as its server states it, and as its refusals have shown."""

import contextlib
import json
import re
import time
from dataclasses import field
from typing import Any

import httpx

from actors.agent.client import described_models
from actors.agent.connections import Connection, Connections
from actors.agent.failures import Kind, ModelError
from actors.agent.providers import Endpoint
from actors.common.storage.serialising import Json
from actors.common.storage.store import Store
from supervisors.record import record

# Seconds. A server may be given another model, and a provider may mend a quirk.
STATED_FOR, LEARNED_FOR = 900, 86400
_PATIENCE = 3
_WINDOW_FIELDS = ("context_length", "context_window", "max_context_length", "max_model_len", "max_input_tokens")
# Ollama's own, for a model that sets none. Its compatible API would use 1.0 for both.
_OLLAMA_SAMPLING = {"temperature": 0.8, "top_p": 0.9}


@record
class Stated:
    """None is what the server does not say."""

    window: int | None = None
    has_tools: bool | None = None
    sees: bool | None = None
    sampling: Json = field(default_factory=dict)


def _at(data: Any, *path: str) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def _holds(listed: Any, item: str) -> bool | None:
    return item in listed if isinstance(listed, list) else None


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def _native(connection: Connection, endpoint: Endpoint, path: str, body: Json | None = None) -> Any:
    """From a local server's own API, which lies beside the compatible one."""
    url = endpoint.base_url.removesuffix("/v1") + path
    with contextlib.suppress(httpx.HTTPError, ValueError):
        options: Json = {"headers": endpoint.headers, "timeout": _PATIENCE, "extensions": connection.hangup.extensions}
        return connection.client.request("POST" if body else "GET", url, json=body, **options).json()
    return None


def _of_ollama(connection: Connection, endpoint: Endpoint) -> Stated:
    shown = _native(connection, endpoint, "/api/show", {"model": endpoint.model})
    parameters = dict(re.findall(r"(?m)^(\w+) +(\d+(?:\.\d+)?)$", str(_at(shown, "parameters") or "")))
    # The window depends on the video memory, so only a loaded model has one.
    loaded = _at(_native(connection, endpoint, "/api/ps"), "models") or ()
    windows = (
        _at(each, "context_length")
        for each in loaded
        if _at(each, "name") in (endpoint.model, f"{endpoint.model}:latest")
    )
    able = _at(shown, "capabilities")
    sampling = {name: float(parameters.get(name, usual)) for name, usual in _OLLAMA_SAMPLING.items()}
    return Stated(next(windows, None), _holds(able, "tools"), _holds(able, "vision"), sampling)


def _ask_server(connection: Connection, endpoint: Endpoint) -> Stated:
    if endpoint.provider == "ollama":
        return _of_ollama(connection, endpoint)
    try:
        rows = described_models(connection, endpoint)
    except ModelError:
        return Stated()
    # llama.cpp answers to any name.
    row = rows.get(endpoint.model) or next((each for each in rows.values() if each.get("owned_by") == "llamacpp"), {})
    props = _native(connection, endpoint, "/props") if row.get("owned_by") == "llamacpp" else None
    windows = (
        _at(props, "default_generation_settings", "n_ctx"),
        _at(row, "meta", "n_ctx"),
        *map(row.get, _WINDOW_FIELDS),
    )
    return Stated(
        next((window for window in windows if isinstance(window, int) and window > 0), None),
        _first(_at(props, "chat_template_caps", "supports_tools"), _holds(row.get("supported_parameters"), "tools")),
        _first(
            _at(props, "modalities", "vision"),
            _at(row, "capabilities", "vision"),
            _holds(_at(row, "architecture", "input_modalities"), "image"),
        ),
    )


class Abilities:
    def __init__(self, store: Store, connections: Connections) -> None:
        self._store, self._connections = store, connections
        self._stated: dict[tuple[str, str], tuple[float, Stated]] = {}

    def stated(self, endpoint: Endpoint) -> Stated:
        key, now = (endpoint.base_url, endpoint.model), time.monotonic()
        if key not in self._stated or now - self._stated[key][0] > STATED_FOR:
            with self._connections.to(endpoint.base_url) as connection:
                self._stated[key] = (now, _ask_server(connection, endpoint))
        return self._stated[key][1]

    def _key(self, endpoint: Endpoint) -> str:
        return f"quirks:{endpoint.base_url}:{endpoint.model}"

    def _kept(self, endpoint: Endpoint) -> dict[str, list[float]]:
        kept = json.loads(self._store.get(self._key(endpoint)) or "{}")
        return {name: entry for name, entry in kept.items() if time.time() - entry[0] < LEARNED_FOR}

    def quirks(self, endpoint: Endpoint) -> dict[Kind, int]:
        """With TOO_LONG goes the number of bytes to try instead."""
        return {Kind[name]: int(value) for name, (_, value) in self._kept(endpoint).items()}

    def learn(self, endpoint: Endpoint, quirk: Kind, value: int = 0) -> None:
        self._store.set(self._key(endpoint), json.dumps({**self._kept(endpoint), quirk.name: [time.time(), value]}))

    def forget(self, endpoint: Endpoint) -> None:
        self._store.set(self._key(endpoint), None)
        self._stated.pop((endpoint.base_url, endpoint.model), None)
