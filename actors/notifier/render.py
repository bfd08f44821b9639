"""From a body to clean spans."""

import itertools
import re
from collections.abc import Callable

from actors.messages import Body, Span

# Telegram turns control characters into spaces, and refuses half a surrogate pair.
_UNSENDABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def _text_of(part: str | Span) -> str:
    return part if isinstance(part, str) else part.text


def _tags_of(part: str | Span) -> tuple[tuple[str, str], ...]:
    return () if isinstance(part, str) else part.tags


def flatten(body: Body, redact: Callable[[str], str]) -> list[Span]:
    spans: list[str | Span] = []
    for part in body:
        if isinstance(part, Span) and part.is_markdown:
            from actors.common.text.markdown import to_spans

            spans += to_spans(redact(part.text), part.vouched_links)
        else:
            spans.append(part)
    merged = []
    for tags, group in itertools.groupby(filter(_text_of, spans), _tags_of):
        text = _UNSENDABLE.sub(lambda found: "�" if found[0] > "\x7f" else "", "".join(map(_text_of, group)))
        merged.append(Span(redact(text).expandtabs(), tuple((name, redact(value)) for name, value in tags)))
    return merged
