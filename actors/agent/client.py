"""One streamed chat completion, and what its failures mean."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, Literal

import httpx

from actors.agent.connections import Connection
from actors.agent.providers import Endpoint
from actors.common.runtime.http import timeout, trouble
from actors.common.storage.serialising import Json
from actors.common.text.formatting import one_line

Kind = Literal["unreachable", "passing", "no tools", "too long", "final"]

# A local model may need this long to load.
SILENCE_SECONDS = 180
LONGEST_ANSWER = 200_000


class ModelError(Exception):
    def __init__(self, kind: Kind, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.kind, self.wait = kind, wait


def _failure(status: int, body: Any, wait: str = "") -> ModelError:
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else body
    detail = one_line(
        str(error.get("message") or error.get("detail") or "") if isinstance(error, dict) else str(error), 300
    )
    if status == 200:
        status = error["code"] if isinstance(error, dict) and isinstance(error.get("code"), int) else 502
    said = f"{detail} (HTTP {status})".strip()
    if status in (401, 403):
        return ModelError("final", f"the API key was refused (HTTP {status}). Check FRIDAY_LLM_API_KEY")
    if status == 402:
        return ModelError("final", f"the account has no credit: {said}")
    if status == 413 or re.search(
        r"(?i)context (length|size|window)|too many tokens|too long|reduce the length", detail
    ):
        return ModelError("too long", said)
    if status in (408, 409, 429) or "tool_use_failed" in str(error):
        return ModelError("passing", said, float(wait) if wait.replace(".", "", 1).isdecimal() else 0)
    if re.search(
        r"(?i)(support|requires|unrecognized|unknown).*\b(tool|function)|(tool|function).*(support|requires)", detail
    ):
        return ModelError("no tools", said)
    return ModelError("passing" if status >= 500 else "final", said)


def _body(response: httpx.Response) -> Any:
    response.read()
    try:
        return response.json()
    except ValueError:
        return re.sub(r"<[^<>]*>", " ", response.text[:2000])


def _events(response: httpx.Response) -> Iterator[Any]:
    if response.status_code != 200:
        raise _failure(response.status_code, _body(response), response.headers.get("retry-after", ""))
    if "event-stream" not in response.headers.get("content-type", ""):
        yield _body(response)
        return
    # Not iter_lines, which also breaks at characters that JSON may hold raw, such as U+2028.
    pending = b""
    for chunk in response.iter_bytes():
        *complete, pending = (pending + chunk).split(b"\n")
        for data in (line[5:].strip() for line in complete if line.startswith(b"data:")):
            yield {"choices": [{"finish_reason": "done"}]} if data == b"[DONE]" else json.loads(data or b"{}")


def _merge(into: Json, delta: Json) -> None:
    """Unknown fields are kept, because some providers want them back."""
    for name, value in delta.items():
        if name == "tool_calls":
            calls = into.setdefault(name, [])
            for part in value or ():
                # Some providers number no call, or number them all 0; a new id is always a new call.
                index, new_id = (
                    part.pop("index", None),
                    part.get("id") and all(part["id"] != c.get("id") for c in calls),
                )
                if new_id or not calls or (index or 0) >= len(calls):
                    calls.append({})
                _merge(calls[-1 if new_id or index is None else min(index, len(calls) - 1)], part)
        elif isinstance(value, dict) and name != "arguments":
            _merge(into.setdefault(name, {}), value)
        elif name == "content" and isinstance(value, list):
            _merge(into, {name: "".join(part.get("text", "") for part in value)})
        elif isinstance(value, list) or (isinstance(value, str) and name not in ("role", "id", "type", "name")):
            into[name] = into.get(name, type(value)()) + value
        elif value:
            into[name] = value


def complete(connection: Connection, endpoint: Endpoint, request: Json, on_text: Callable[[str], None]) -> Json:
    """The assistant's message. `on_text` gets the text so far."""
    message: Json = {"role": "assistant"}
    finished = ""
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
                    raise _failure(200, event)
                for choice in (event.get("choices") or ())[:1]:
                    _merge(message, choice.get("delta") or choice.get("message") or {})
                    finished = finished or choice.get("finish_reason") or ("done" if "message" in choice else "")
                if received > LONGEST_ANSWER or len(message.get("content", "")) > LONGEST_ANSWER:
                    raise ModelError("final", "the answer would not end")
                on_text(message.get("content", ""))
    except httpx.HTTPError as error:
        raise ModelError("unreachable", f"it cannot be reached ({trouble(error)})") from None
    except (ValueError, TypeError, AttributeError):
        raise ModelError("passing", "its answer made no sense") from None
    if not finished:
        raise ModelError("passing", "its answer was cut off")
    if finished == "length" and message.get("content"):
        message["content"] += "\n\n(Cut short at the model's length limit.)"
    if not message.get("tool_calls"):
        message.pop("tool_calls", None)
    return message


def list_models(http: httpx.Client, endpoint: Endpoint) -> list[str]:
    try:
        response = http.get(f"{endpoint.base_url}/models", headers=endpoint.headers)
        body = _body(response)
        if response.status_code != 200:
            raise _failure(response.status_code, body)
        return sorted(
            row["id"].removeprefix("models/") for row in (body if isinstance(body, list) else body["data"] or ())
        )
    except httpx.HTTPError as error:
        raise ModelError("unreachable", f"it cannot be reached ({trouble(error)})") from None
    except (LookupError, TypeError):
        raise ModelError("final", "its list of models made no sense") from None
