"""Building replies out of literal text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from actors.messages import Body, Button, Keyboard, Reply, Span, Status

# Letters and marks that are drawn as nothing. The selector that makes a character an emoji is left alone.
_BLANK = "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0000-\U000e0fff]"


def bold(text: str) -> Span:
    return Span(text, (("b", ""),))


def italic(text: str) -> Span:
    return Span(text, (("i", ""),))


def code(text: str) -> Span:
    return Span(text, (("code", ""),))


def pre(text: str) -> Span:
    return Span(text, (("pre", ""),))


def folded(text: str) -> Span:
    """Shown as its first lines until it is tapped."""
    return Span(text, (("blockquote", "expandable"),))


def say(*body: str | Span) -> Reply:
    return Reply(body)


def fail(*body: str | Span, status: Status = Status.FAILED, detail: str = "") -> Reply:
    return Reply(body, status, detail=detail)


def _joined(parts: Iterable[Body | str | Span], separator: str) -> Body:
    body: list[str | Span] = []
    for part in parts:
        body += [*part, separator] if isinstance(part, tuple) else [part, separator]
    return tuple(body[:-1])


def lines(*rows: Body | str | Span | None) -> Body:
    """Join rows with line breaks. None, an empty body and a span without text are left out; "" is a blank line."""
    return _joined((row for row in rows if row is not None and row != () and getattr(row, "text", True)), "\n")


def paragraphs(*blocks: Body | str | Span | None) -> Body:
    """Join blocks with blank lines, and leave out those that are empty."""
    return _joined((block for block in blocks if block and getattr(block, "text", True)), "\n\n")


def in_rows(buttons: Sequence[Button], width: int) -> Keyboard:
    return tuple(tuple(buttons[at : at + width]) for at in range(0, len(buttons), width))


def cited(quotes: Iterable[tuple[str, str]]) -> Body:
    return paragraphs(*((text, "\n", italic(f"— {source}")) for text, source in quotes))


def plain(body: Body) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in body)


def speakable(body: Body, limit: int = 1500) -> str:
    """Without listings, addresses, markup and pictures, and ending with a sentence."""
    prose = tuple(
        part
        for part in body
        if not (isinstance(part, Span) and {("pre", ""), ("blockquote", "expandable")} & set(part.tags))
    )
    text = re.sub(
        r"(?s)```.*?```|\(?https?://\S+|[*_`#|\[\]\u2500-\u27bf\ufe0f\U0001f000-\U0001ffff]", "", plain(prose)
    ).strip()
    return text if len(text) <= limit else text[:limit].rpartition(". ")[0] or text[:limit]


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int) -> str:
    return clip(" ".join(text.split()), limit)


def visible(text: str) -> str:
    """Spell out characters that would hide or reorder what the owner is shown."""

    def spell(match: re.Match[str]) -> str:
        hidden = unicodedata.category(match[0]) in ("Cc", "Cf", "Cs", "Zl", "Zp", "Zs") or re.match(_BLANK, match[0])
        return f"⟨U+{ord(match[0]):04X}⟩" if hidden else match[0]

    return re.sub(r"[^\n\t -~]", spell, text)


def units(text: str) -> int:
    """Length as Telegram measures it, in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def discord_literal(text: str) -> str:
    """Escape what Discord would read as formatting or a mention."""
    escaped = re.sub(r"(?m)([\\*_~`|<>\[\]]|^[#-])", r"\\\1", text)
    return re.sub(r"@(?=everyone|here)", "@\u200b", escaped)


def addresses_in(text: str) -> set[str]:
    """Each word with and without the punctuation around it. Few of them are addresses, and the rest do no harm."""
    words = text.split()
    return {*words, *(word.strip("<>()[]\"'“”‘’.,;:!?") for word in words)}
