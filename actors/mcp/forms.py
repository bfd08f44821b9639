"""A server's form, put to the owner as remote questions."""

from typing import Any

from actors.common.runtime.task import Task
from actors.common.storage.serialising import Json
from actors.common.text.answers import verdict_of
from actors.common.text.formatting import one_line
from actors.common.text.prompt_texts import MOST_OPTIONS
from actors.messages import Origin, Source

# Of a longer form, only what is required is asked.
SHORT_FORM, MOST_FIELDS, TRIES = 3, 10, 3
_SKIP = "Skip"


def _choices(field: Json) -> dict[str, Any]:
    """By their labels."""
    if field.get("type") == "boolean":
        return {"Yes": True, "No": False}
    listed = field.get("items", field)
    titled = {
        each.get("title") or each["const"]: each["const"]
        for each in listed.get("oneOf") or listed.get("anyOf") or ()
        if "const" in each
    }
    values = listed.get("enum", ())
    choices = titled or dict(zip(listed.get("enumNames") or values, values, strict=False))
    return {one_line(str(label), 60): value for label, value in choices.items()}


def _value(field: Json, said: str) -> Any:
    """Raises ValueError or KeyError if it does not fit."""
    choices = _choices(field)
    if field.get("type") == "boolean" and said not in choices:
        return {"approve": True, "deny": False}[verdict_of(said) or ""]
    if field.get("type") == "array":
        return [choices[label] for label in said.split(", ")]
    if choices:
        return choices[said]
    if field.get("type") not in ("integer", "number"):
        return said
    number = int(said) if field["type"] == "integer" else float(said)
    if not field.get("minimum", number) <= number <= field.get("maximum", number):
        raise ValueError(said)
    return number


def _answer(task: Task, question: str, field: Json, *, is_required: bool) -> tuple[bool, Any]:
    """Whether it was answered, and the value, which is None if it was skipped."""
    options = [*list(_choices(field))[: MOST_OPTIONS - 1], *([] if is_required else [_SKIP])]
    origin = Origin.SCHEDULE if task.call.origin is Origin.SCHEDULE else Origin.MODEL
    for attempt in range(TRIES):
        args = {"question": ("That does not fit. " if attempt else "") + question, "options": options}
        said = task.ask(
            "ask_user", args | {"multi": field.get("type") == "array"}, origin, source=Source.OUTSIDE
        ).owners_words
        try:
            return bool(said), None if not said or (said == _SKIP and not is_required) else _value(field, said)
        except (ValueError, KeyError):
            continue
    return False, None


def filled_in(task: Task, server: str, form: Json) -> Json | None:
    """None declines it."""
    opening = f"The MCP server {server} asks: {one_line(form['message'], 600)}"
    fields, required = form["schema"].get("properties", {}), form["schema"].get("required", ())
    wanted = {name: field for name, field in fields.items() if name in required or len(fields) <= SHORT_FORM}
    if not wanted:
        return {} if _answer(task, opening, {"type": "boolean"}, is_required=True)[1] else None
    content = {}
    for name, field in list(wanted.items())[:MOST_FIELDS]:
        label = ": ".join(filter(None, (field.get("title") or name, field.get("description"))))
        is_answered, value = _answer(task, f"{opening}\n{one_line(label, 300)}", field, is_required=name in required)
        if not is_answered:
            return None
        if value is not None:
            content[name] = value
    return content
