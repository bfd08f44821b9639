"""Reading what is published as to ntfy. Nothing that it points to is fetched, and its actions are ignored."""

import json
import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from actors.channel.inbound.request import HttpRequest, Rejected
from actors.common.text.notices import Notice
from actors.common.text.priorities import CHOICES, USUAL, priority_of

# The tags that ntfy's docs and clients use most. Any other is shown by its name.
_EMOJI = {
    "warning": "⚠️",
    "rotating_light": "🚨",
    "triangular_flag_on_post": "🚩",
    "skull": "💀",
    "no_entry": "⛔",
    "x": "❌",
    "heavy_check_mark": "✔️",
    "white_check_mark": "✅",
    "+1": "👍",
    "-1": "👎",
    "tada": "🎉",
    "partying_face": "🥳",
    "loudspeaker": "📢",
    "red_circle": "🔴",
    "green_circle": "🟢",
    "computer": "💻",
    "cd": "💿",
    "floppy_disk": "💾",
}
# ntfy's, and then those of Slack, Discord and Apprise.
TEXT_FIELDS = ("message", "text", "content", "body", "msg")
# Where Slack and Discord keep the rest of a message, and the names of the texts in there.
_RICH_FIELDS = ("embeds", "attachments", "blocks")
_RICH_TEXTS = ("pretext", "title", "name", "description", "text", "value")
DEEPEST = 6
MOST_TAGS = 20


def _priority(request: HttpRequest, fields: dict[str, Any]) -> int:
    # A proxy may add HTTP's own Priority header, such as "u=3, i".
    given = [each for each in request.options("priority", "prio", "p") if not re.match(r"u=\d|i$", each)]
    typed = str(fields.get("priority") or next(iter(given), USUAL))
    if priority := priority_of(typed):
        return priority
    raise Rejected(HTTPStatus.BAD_REQUEST, f"A priority is {CHOICES}.")


def _tags(request: HttpRequest, fields: dict[str, Any]) -> list[str]:
    listed = fields.get("tags") or []
    given = [*(listed if isinstance(listed, list) else [listed]), *request.options("tags", "tag", "ta")]
    tags = (tag.strip() for each in given for tag in str(each).split(","))
    return list(dict.fromkeys(filter(None, tags)))[:MOST_TAGS]


def _text_of(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _rich_texts(value: object, depth: int = 0) -> Iterator[str]:
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, part in parts if depth < DEEPEST else ():
        if isinstance(part, str) and name in _RICH_TEXTS:
            yield part
        yield from _rich_texts(part, depth + 1)


def text_in(fields: dict[str, Any]) -> str:
    first = next((_text_of(fields[name]) for name in TEXT_FIELDS if fields.get(name)), "")
    rest = _rich_texts([fields.get(name) for name in _RICH_FIELDS])
    return "\n".join(filter(None, (first, *rest)))


def notice_from(request: HttpRequest, text: str, fields: dict[str, Any]) -> Notice:
    """`text` is the body if that is the message, and `fields` are the body's if it is JSON."""
    text = (text_in(fields) or text).strip() or request.option("message", "m").replace("\\n", "\n")
    title = _text_of(fields.get("title")) or request.option("title", "t")
    tags = _tags(request, fields)
    marks = "".join(_EMOJI.get(tag, "") for tag in tags)
    if title:
        title = f"{marks} {title}".strip()
    else:
        text = f"{marks} {text}".strip()
    links = (_text_of(fields.get(name)) or request.option(name) for name in ("click", "attach"))
    is_markdown = fields.get("markdown") is True or request.option("markdown", "md").lower() in ("1", "yes", "true")
    return Notice(
        text,
        title,
        priority=_priority(request, fields),
        tags=tuple(tag for tag in tags if tag not in _EMOJI),
        link="\n".join(link for link in links if re.fullmatch(r"https?://\S+", link)),
        is_markdown=is_markdown or request.header("content-type").startswith("text/markdown"),
    )
