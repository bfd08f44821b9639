"""Cutting spans into messages. Formatting belongs to the spans, so every piece stands on its own."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator

from actors.common.text.formatting import units
from actors.messages import Span

TELEGRAM_LIMIT = 4096
# Telegram ignores entities past the hundredth, and refuses over 32 KB of text and markup together.
_MOST_TAGS = 95
_MOST_LINK_BYTES = 8000

_PARAGRAPH = re.compile(r"\n\n")
_LINE = re.compile(r"\n")
_SENTENCE = re.compile(r"""[.!?…]["'”’)\]]*\s|[。！？]""")
_WORD = re.compile(r"\s")


def split(spans: Iterable[Span], limit: int = TELEGRAM_LIMIT) -> Iterator[list[Span]]:
    # Short spans keep each step from copying all that is left of a huge one.
    left = deque(Span(s.text[at : at + limit], s.tags) for s in spans for at in range(0, len(s.text), limit))
    while left:
        window, whole = _window(left, limit)
        piece = _take(left, len(window) if whole else _best_cut(window))
        if any(span.text.strip() for span in piece):
            yield piece


def _window(spans: deque[Span], limit: int) -> tuple[str, bool]:
    """As much text as one message may hold, and whether that is all."""
    text, tags, link_bytes = "", 0, 0
    for span in spans:
        tags += len(span.tags)
        link_bytes += sum(len(value) + 4 * value.count("&") for _, value in span.tags)
        if text and (tags > _MOST_TAGS or link_bytes > _MOST_LINK_BYTES):
            return text, False
        text += span.text
        if units(text) > limit:
            return text.encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore"), False
    return text, True


def _best_cut(window: str) -> int:
    for boundary, earliest in ((_PARAGRAPH, 0.85), (_LINE, 0.7), (_SENTENCE, 0.3), (_LINE, 0.3), (_WORD, 0.5)):
        if ends := [found.end() for found in boundary.finditer(window, int(len(window) * earliest))]:
            return ends[-1]
    # No boundary at all: at least keep a letter with its accents, and a joined emoji whole.
    for cut in range(len(window) - 1, max(len(window) - 20, 0), -1):
        if unicodedata.category(window[cut]) not in ("Mn", "Mc", "Sk", "Cf") and window[cut - 1] != "\u200d":
            return cut
    return len(window)


def _take(spans: deque[Span], length: int) -> list[Span]:
    piece = []
    while length:
        span = spans.popleft()
        if len(span.text) > length:
            spans.appendleft(Span(span.text[length:], span.tags))
        piece.append(Span(span.text[:length], span.tags))
        length -= len(piece[-1].text)
    return piece
