"""Telegram's HTML mode, as strict as Telegram."""

import html
import re

TAGS = {"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "a", "code", "pre", "blockquote", "tg-spoiler"}
TOKEN = re.compile(r'<(/?)([a-z-]+)((?: [a-z]+="[^"<>]*"| expandable)*)>|(&(?:lt|gt|amp|quot|#\d+);)|([^<&]+)')


def parse_html(markup):
    """The text and its entities as (tag, text, attributes). Raises ValueError for what Telegram refuses."""
    text, opened, entities, at = "", [], [], 0
    while at < len(markup):
        token = TOKEN.match(markup, at)
        if not token:
            raise ValueError(f"unexpected character at offset {at}")
        at = token.end()
        closing, tag, attributes, escape, literal = token.groups()
        if tag is None:
            text += literal or html.unescape(escape)
        elif tag not in TAGS:
            raise ValueError(f'unsupported start tag "{tag}"')
        elif not closing:
            opened.append((tag, len(text), attributes.strip()))
        elif not opened or opened[-1][0] != tag:
            raise ValueError(f'unmatched end tag "{tag}"')
        else:
            _, start, attributes = opened.pop()
            entities.append((tag, text[start:], html.unescape(attributes)))
    if opened:
        raise ValueError(f'can\'t find end tag corresponding to start tag "{opened[-1][0]}"')
    return text, entities
