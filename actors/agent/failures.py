"""What a provider's error means, and so what to try next."""

import re
from enum import Enum, auto
from typing import Any

from actors.common.text.formatting import one_line


class Kind(Enum):
    UNREACHABLE = auto()
    PASSING = auto()
    FINAL = auto()
    TOO_LONG = auto()
    # The provider checks calls itself, and has refused one: of a tool that was only named, or with wrong arguments.
    UNLISTED_TOOL = auto()
    BAD_CALL = auto()
    # It refuses the way that a tool is described.
    BAD_SCHEMA = auto()
    # Each of these is a quirk of the model or its server, which later requests allow for.
    NO_TOOLS = auto()
    NO_PICTURES = auto()
    NO_USAGE = auto()
    TOOLS_WITHOUT_REASONING = auto()
    NEEDS_CAP = auto()


class ModelError(Exception):
    def __init__(self, kind: Kind, message: str, wait: float = 0, tool: str = "") -> None:
        super().__init__(message)
        self.kind, self.wait, self.tool = kind, wait, tool


_REFUSES = r"support|unknown|unrecognized|not permitted|not allowed|extra input|invalid"
# The first that fits the provider's words counts.
_SIGNS = (
    (Kind.TOOLS_WITHOUT_REASONING, r"reasoning_effort"),
    (Kind.NO_USAGE, r"stream_options|include_usage"),
    (
        Kind.TOO_LONG,
        r"context[ _](?:length|size|window|limit)|too many tokens|(?<!took )too long|(?<!image )too large"
        r"|reduce the length"
        r"|(?:more than|exceeds?) (?:the )?(?:model's )?max\w* (?:number of |input |context )?tokens",
    ),
    (Kind.BAD_CALL, r"tool_use_failed|tool call validation|failed to call a function"),
    (
        Kind.NO_PICTURES,
        rf"(?=.*(?:image|vision|multi-?modal|mmproj))(?=.*(?:{_REFUSES}|not a ))|content\W* must be a string",
    ),
    (Kind.NO_TOOLS, r"(support|requires|unrecognized|unknown).*\b(tool|function)|(tool|function).*(support|requires)"),
)


def _detail(error: Any) -> str:
    if not isinstance(error, dict):
        return one_line(str(error), 300)
    # OpenRouter has the real cause there.
    raw = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    return one_line(": ".join(str(part) for part in (error.get("message") or error.get("detail"), raw) if part), 400)


def _wait(header: str, error: Any) -> float:
    """Google and Groq give it in the body."""
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    found = re.search(r"(?i)(?:retryDelay\W+|(?:retry|try again) in )(?:(\d+)m(?!s))?(\d+(?:\.\d+)?)(ms|s)", str(error))
    return 60 * int(found[1] or 0) + float(found[2]) / (1000 if found[3] == "ms" else 1) if found else 0


def failure(status: int, body: Any, retry_after: str = "") -> ModelError:
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else body
    if status == 200:
        status = error["code"] if isinstance(error, dict) and isinstance(error.get("code"), int) else 502
    detail = _detail(error)
    said = f"{detail} (HTTP {status})".strip()
    if status == 401 or (status == 403 and re.search(r"(?i)^$|api.?key|credential|unauthori", detail)):
        return ModelError(Kind.FINAL, f"the API key was refused (HTTP {status}). Check FRIDAY_LLM_API_KEY")
    if status == 402:
        return ModelError(
            Kind.NEEDS_CAP if "max_tokens" in detail else Kind.FINAL, f"the account has no credit: {said}"
        )
    if status == 413 or (status == 429 and "too large" in detail):
        return ModelError(Kind.TOO_LONG, said)
    if status in (408, 409, 429, 503, 504):
        return ModelError(Kind.PASSING, said, _wait(retry_after, error))
    if unlisted := re.search(r"call tool '([\w-]+)' which was not in request", detail):
        return ModelError(Kind.UNLISTED_TOOL, said, tool=unlisted[1])
    if schema := re.search(r"(?i)schema for (?:function|tool) '([\w-]+)'", detail):
        return ModelError(Kind.BAD_SCHEMA, said, tool=schema[1])
    words = f"{detail} {error.get('code') if isinstance(error, dict) else ''}"
    otherwise = Kind.PASSING if status >= 500 else Kind.FINAL
    return ModelError(next((kind for kind, sign in _SIGNS if re.search(sign, words, re.IGNORECASE)), otherwise), said)
