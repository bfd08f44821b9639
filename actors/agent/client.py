"""One streamed chat completion."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import httpx

from actors.agent.connections import Connection
from actors.agent.deltas import merge
from actors.agent.failures import Kind, ModelError, failure
from actors.agent.providers import Endpoint
from actors.common.runtime.http import timeout, trouble
from actors.common.storage.serialising import Json

# A local model may need this long to load, and Ollama itself waits as long.
SILENCE_SECONDS = 300
LONGEST_ANSWER = 200_000


class Completion(NamedTuple):
    message: Json
    # As the provider counts them, if it says.
    usage: Json
    is_cut_short: bool


def _body(response: httpx.Response) -> Any:
    response.read()
    try:
        return response.json()
    except ValueError:
        return re.sub(r"<[^<>]*>", " ", response.text[:2000])


def _events(response: httpx.Response) -> Iterator[Any]:
    if response.status_code != 200:
        raise failure(response.status_code, _body(response), response.headers.get("retry-after", ""))
    if "event-stream" not in response.headers.get("content-type", ""):
        yield _body(response)
        return
    # Not iter_lines, which also breaks at characters that JSON may hold raw, such as U+2028.
    pending = b""
    for chunk in response.iter_bytes():
        *complete, pending = (pending + chunk).split(b"\n")
        for data in (line[5:].strip() for line in complete if line.startswith(b"data:")):
            yield {"choices": [{"finish_reason": "done"}]} if data == b"[DONE]" else json.loads(data or b"{}")


def complete(connection: Connection, endpoint: Endpoint, request: Json, on_text: Callable[[str], None]) -> Completion:
    """`on_text` gets the text so far."""
    message: Json = {"role": "assistant"}
    finished = ""
    usage: Any = {}
    body = json.dumps({"model": endpoint.model, "stream": True, **request}, separators=(",", ":"), ensure_ascii=False)
    try:
        with connection.client.stream(
            "POST",
            f"{endpoint.base_url}/chat/completions",
            content=body.encode(errors="replace"),
            headers={**endpoint.headers, "Content-Type": "application/json"},
            timeout=timeout(SILENCE_SECONDS),
            extensions=connection.hangup.extensions,
        ) as response:
            for received, event in enumerate(_events(response)):
                if not isinstance(event, dict) or event.get("error"):
                    raise failure(200, event)
                usage = event.get("usage") or (event.get("x_groq") or {}).get("usage") or usage
                for choice in (event.get("choices") or ())[:1]:
                    merge(message, choice.get("delta") or choice.get("message") or {})
                    finished = finished or choice.get("finish_reason") or ("done" if "message" in choice else "")
                if received > LONGEST_ANSWER or len(message.get("content", "")) > LONGEST_ANSWER:
                    raise ModelError(Kind.FINAL, "the answer would not end")
                on_text(message.get("content", ""))
    except httpx.ReadTimeout:
        raise ModelError(Kind.FINAL, f"it said nothing for {SILENCE_SECONDS // 60} minutes") from None
    except httpx.HTTPError as error:
        raise ModelError(Kind.UNREACHABLE, f"it cannot be reached ({trouble(error)})") from None
    except (ValueError, TypeError, AttributeError):
        raise ModelError(Kind.PASSING, "its answer made no sense") from None
    if not finished:
        raise ModelError(Kind.PASSING, "its answer was cut off")
    if not message.get("tool_calls"):
        message.pop("tool_calls", None)
    return Completion(message, usage if isinstance(usage, dict) else {}, finished == "length")


def try_out(connection: Connection, endpoint: Endpoint) -> None:
    request = {"messages": [{"role": "user", "content": "Reply with the one word OK."}]}
    try:
        complete(connection, endpoint, request, lambda _: None)
    except ModelError as error:
        if error.kind is not Kind.NEEDS_CAP:
            raise
        complete(connection, endpoint, {**request, "max_tokens": 50}, lambda _: None)


def described_models(connection: Connection, endpoint: Endpoint) -> dict[str, Json]:
    """What the server says of each, by name."""
    # Anthropic gives twenty unless asked for more.
    query = {"limit": 1000} if endpoint.provider == "anthropic" else None
    try:
        response = connection.client.get(
            f"{endpoint.base_url}/models",
            params=query,
            headers=endpoint.headers,
            extensions=connection.hangup.extensions,
        )
        body = _body(response)
        if response.status_code != 200:
            raise failure(response.status_code, body)
        rows = body if isinstance(body, list) else body["data"] or ()
        return {row["id"].removeprefix("models/"): row for row in rows}
    except httpx.HTTPError as error:
        raise ModelError(Kind.UNREACHABLE, f"it cannot be reached ({trouble(error)})") from None
    except (LookupError, TypeError, AttributeError):
        raise ModelError(Kind.FINAL, "its list of models made no sense") from None


def list_models(connection: Connection, endpoint: Endpoint) -> list[str]:
    return sorted(described_models(connection, endpoint))
