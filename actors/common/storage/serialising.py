"""Messages and records as JSON."""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

Json = dict[str, Any]


def to_builtins(value: object) -> Any:
    """The hook is for a call's read-only arguments."""
    return msgspec.to_builtins(value, enc_hook=dict)


def to_json(value: object) -> str:
    # The standard library's encoder, since text from a file's name may hold half a surrogate pair.
    return json.dumps(to_builtins(value))


def from_json(text: str, kind: type[T]) -> T:
    return msgspec.convert(json.loads(text), kind)
