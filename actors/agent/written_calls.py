"""Tool calls that a model has written into its text, in the forms that models are trained on."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from actors.common.storage.serialising import Json

_TAGGED = re.compile(
    r"""(?s)<(?:invoke name=["']|function=)(?P<name>[\w-]+)["']?>(?P<inner>.*?)(?:</(?:invoke|function)>|$)"""
)
_PARAMETER = re.compile(r"""(?s)<parameter(?: name=["']|=)([\w-]+)["']?[^<>]*>\n?(.*?)\n?</parameter>""")
_WRAPPERS = re.compile(r"</?(?:\w+:)?(?:tool_calls?|function_calls)>|\[TOOL_CALLS\]|```(?:json)?\s*```")
_JSON_START = re.compile(
    r"""(?m)(?:^|<tool_call>|\[TOOL_CALLS\])[ \t\[]*(?=\{\s*"(?:tool|name|type|arguments)")|(?<=\}), *(?=\{"name")"""
)
# Where a call may begin, so that one is not shown while it is being written.
CALL_BEGINS = re.compile(r"""(?m)<(?:\w+:)?(?:tool|function|invoke)|\[TOOL_CALLS|^\s*(?:```json\s*)?\{\s*(?:"|$)""")


class Written(NamedTuple):
    name: str
    # None when what the model wrote is no JSON object.
    args: Json | None
    start: int
    end: int


def as_object(value: Any) -> Json | None:
    try:
        parsed = json.loads(value or "{}") if isinstance(value, str | None) else value
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _parameter(text: str) -> object:
    """Tags have no types, and a tool takes a number as text too."""
    return json.loads(text) if text[:1] == "[" and as_object(f'{{"list": {text}}}') else text


def _tagged(text: str) -> Iterator[Written]:
    for found in _TAGGED.finditer(text):
        parameters = {name: _parameter(value) for name, value in _PARAMETER.findall(found["inner"])}
        yield Written(found["name"], parameters or as_object(found["inner"].strip()), *found.span())


def _in_json(text: str, known: Collection[str], *, native: bool) -> Iterator[Written]:
    end = 0
    for found in (found for found in _JSON_START.finditer(text) if found.end() >= end):
        is_marked = "tool_call" in text[: found.end()].lower() or (
            not native and text.startswith('{"tool"', found.end())
        )
        try:
            call, end = json.JSONDecoder().raw_decode(text, found.end())
        except (ValueError, RecursionError):
            if is_marked:
                yield Written("a tool", None, found.start(), len(text))
                return
            continue
        name = call.get("tool") or call.get("name")
        args = next((call[field] for field in ("args", "arguments", "parameters") if field in call), None)
        # An answer may show JSON that only happens to have a name.
        if isinstance(name, str) and (is_marked or (name in known and (args is not None or len(call) == 1))):
            yield Written(name, as_object(args), found.start(), end)


def calls_in(text: str, known: Collection[str], *, native: bool) -> tuple[list[Written], str]:
    """And the text without them."""
    calls = list(_tagged(text)) or list(_in_json(text, known, native=native))
    for call in reversed(calls):
        text = text[: call.start] + text[call.end :].removeprefix("]")
    return calls, _WRAPPERS.sub("", text).strip() if calls else text
