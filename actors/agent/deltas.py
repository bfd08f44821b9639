"""Putting a message together from the pieces that it is streamed in."""

import json

from actors.common.storage.serialising import Json

# These come whole, however often they are repeated.
_WHOLE = ("role", "id", "type", "name", "format")


def _is_complete(call: Json) -> bool:
    arguments = call.get("function", {}).get("arguments", "")
    try:
        return isinstance(arguments, dict) or isinstance(json.loads(arguments), dict)
    except ValueError:
        return False


def _call_for(calls: list[Json], part: Json) -> Json:
    """Some providers number no call, or number them all 0, and give them no id or the same one."""
    index = part.get("index")
    numbered = [call for call in calls if index is None or call.get("index") == index]
    if numbered:
        has_new_id = part.get("id") and numbered[-1].get("id") not in (None, part["id"])
        begins_again = (part.get("function") or {}).get("name") and _is_complete(numbered[-1])
        if not (has_new_id or begins_again):
            return numbered[-1]
    calls.append({"index": index})
    return calls[-1]


def _detail_for(details: list[Json], part: Json) -> Json:
    """A signature holds only for the whole of the reasoning that it signs."""
    is_same = details and all(details[-1].get(name) == part.get(name) for name in ("type", "index"))
    if not is_same or "data" in part:
        details.append({"index": part["index"]} if "index" in part else {})
    return details[-1]


def merge(into: Json, delta: Json) -> None:
    """Unknown fields are kept, because some providers want them back."""
    for name, value in delta.items():
        if name in ("tool_calls", "reasoning_details"):
            holder_for = _call_for if name == "tool_calls" else _detail_for
            for part in value or ():
                merge(holder_for(into.setdefault(name, []), part), part)
        elif isinstance(value, dict) and name != "arguments":
            merge(into.setdefault(name, {}), value)
        elif name == "content" and isinstance(value, list):
            merge(into, {name: "".join(part.get("text", "") for part in value)})
        elif isinstance(value, list) or (isinstance(value, str) and name not in _WHOLE):
            into[name] = into.get(name, type(value)()) + value
        elif value:
            into[name] = value
