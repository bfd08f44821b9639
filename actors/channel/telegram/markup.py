"""From spans to Telegram's HTML."""

import re
from collections.abc import Sequence
from xml.sax.saxutils import escape, unescape

from actors.messages import Span


def _opening(name: str, value: str) -> str:
    quoted = escape(value, {'"': "&quot;"})
    if name == "a":
        return f'<a href="{quoted}">'
    if name == "blockquote" and value:
        return "<blockquote expandable>"
    return f'<pre><code class="language-{quoted}">' if name == "pre" and value else f"<{name}>"


def _closing(name: str, value: str) -> str:
    return "</code></pre>" if name == "pre" and value else f"</{name}>"


def to_html(spans: Sequence[Span]) -> str:
    out: list[str] = []
    open_tags: list[tuple[str, str]] = []
    for span in (*spans, Span("")):
        while tuple(open_tags) != span.tags[: len(open_tags)]:
            out.append(_closing(*open_tags.pop()))
        for tag in span.tags[len(open_tags) :]:
            open_tags.append(tag)
            out.append(_opening(*tag))
        out.append(escape(span.text))
    return "".join(out)


def without_markup(rendered: str) -> str:
    """The text of what `to_html` made."""
    return unescape(re.sub(r"<[^<>]*>", "", rendered))
