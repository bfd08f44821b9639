"""From a body to clean spans, and from spans to Telegram's HTML."""

import html
import itertools
import re
from collections.abc import Callable, Sequence

from actors.messages import Body, Markdown, Span

# Telegram turns control characters into spaces, and refuses half a surrogate pair.
_UNSENDABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def flatten(body: Body, redact: Callable[[str], str]) -> list[Span]:
    spans: list[Span] = []
    for part in body:
        if isinstance(part, Markdown):
            from actors.notifier.markdown import to_spans

            spans += to_spans(redact(part.text), part.vouched_links)
        else:
            spans.append(Span(part) if isinstance(part, str) else part)
    merged = []
    for tags, group in itertools.groupby((span for span in spans if span.text), lambda span: span.tags):
        text = _UNSENDABLE.sub(lambda found: "�" if found[0] > "\x7f" else "", "".join(span.text for span in group))
        merged.append(Span(redact(text).expandtabs(), tuple((name, redact(value)) for name, value in tags)))
    return merged


def _opening(name: str, value: str) -> str:
    quoted = html.escape(value, quote=False).replace('"', "&quot;")
    if name == "a":
        return f'<a href="{quoted}">'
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
        out.append(html.escape(span.text, quote=False))
    return "".join(out)


def without_markup(rendered: str) -> str:
    """The text of what `to_html` made."""
    return html.unescape(re.sub(r"<[^<>]*>", "", rendered))
