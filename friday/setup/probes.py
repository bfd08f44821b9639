"""Trying a model provider for real, for set-up and the doctor."""

import contextlib
import os

import httpx

from actors.agent.client import list_models, try_out
from actors.agent.connections import Connection
from actors.agent.failures import Kind, ModelError
from actors.agent.providers import PROVIDERS, Endpoint, endpoint
from actors.common.runtime.http import new_client, proxy_to_model
from actors.common.text.redaction import Redactor
from friday.setup.dialogue import Mistake


class Unreachable(Exception):
    """Unlike a Mistake, no other key or model would mend it."""


def _mistake(target: Endpoint, error: ModelError) -> Mistake | Unreachable:
    cause = Redactor([target.api_key])(f"{target.provider}: {error}.")
    return Unreachable(cause) if error.kind is Kind.UNREACHABLE else Mistake(cause)


def _connection(proxy: str, target: Endpoint) -> Connection:
    return Connection(new_client(proxy_to_model(proxy, target.base_url)))


def models_of(proxy: str, target: Endpoint) -> list[str]:
    try:
        return list_models(_connection(proxy, target), target)
    except ModelError as error:
        raise _mistake(target, error) from None


def try_model(proxy: str, target: Endpoint) -> None:
    """Some providers list their models for any key, so only an answer proves one."""
    try:
        try_out(_connection(proxy, target), target)
    except ModelError as error:
        raise _mistake(target, error) from None


def local_ollama() -> str | None:
    """Its base URL, if it answers and has a model."""
    host = os.environ.get("OLLAMA_HOST", "").rstrip("/")
    port = "" if ":" in host.removeprefix("http://") else ":11434"
    scheme = "" if "://" in host else "http://"
    url = f"{scheme}{host}{port}/v1" if host else PROVIDERS["ollama"].base_url
    with contextlib.suppress(Mistake, Unreachable, httpx.InvalidURL):
        return url if models_of("", endpoint("ollama", url, "", "")) else None
    return None
