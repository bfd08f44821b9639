"""Reading the file of `friday ask --questions`."""

import json
from typing import Any

import yaml

from actors.common.text.decoding import encoding_of
from actors.messages import Query
from friday.failure import EXIT_USAGE, Failure

LARGEST = 100_000
_KEYS = ("question", "options", "multi", "default")


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError("has a list or mapping where text belongs; put text that holds a colon in quotes")
    return value if isinstance(value, str) else json.dumps(value)


def _query(entry: Any) -> Query:
    entry = entry if isinstance(entry, dict) else {"question": entry}
    options, default, multi = (
        entry.get("options") or [],
        entry.get("default"),
        _text(entry.get("multi") or False).lower(),
    )
    if (
        entry.keys() - set(_KEYS)
        or "question" not in entry
        or not isinstance(options, list)
        or multi not in ("true", "yes", "false", "no")
    ):
        raise ValueError("needs `question`, and may have a list of `options`, `multi` (true or false) and `default`")
    default = (
        ",".join(map(_text, default))
        if isinstance(default, list)
        else None
        if default in (None, "")
        else _text(default)
    )
    return Query(_text(entry["question"]), tuple(map(_text, options)), multi in ("true", "yes"), default)


def read_questions(content: bytes) -> tuple[Query, ...]:
    if len(content) > LARGEST:
        raise Failure(f"A file of questions can be at most {LARGEST:,} bytes.", EXIT_USAGE)
    text = content.decode(encoding_of(content) or "utf-8", "replace")
    try:
        # The base loader leaves "no" and "1.10" as they were typed.
        listed = json.loads(text) if text.lstrip().startswith(("[", "{")) else yaml.load(text, yaml.BaseLoader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise Failure(f"The questions are neither JSON nor YAML: {error}", EXIT_USAGE) from None
    listed = listed.get("questions", [listed]) if isinstance(listed, dict) else listed
    if not isinstance(listed, list):
        raise Failure("The questions must be a list; in YAML, begin each with a dash.", EXIT_USAGE)
    queries: list[Query] = []
    try:
        for entry in listed:
            queries.append(_query(entry))
    except ValueError as error:
        raise Failure(f"Question {len(queries) + 1} {error}.", EXIT_USAGE) from None
    return tuple(queries)
