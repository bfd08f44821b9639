"""From spans to Discord's Markdown, in which all that was literal stays so."""

import itertools
import re
from collections.abc import Iterator, Sequence

from actors.common.text.formatting import discord_literal, units
from actors.common.text.splitting import split
from actors.messages import Span

# Discord takes 2,000 characters; the rest is room for a late mark.
DISCORD_LIMIT = 1950
_MARKS = {"b": "**", "i": "*", "s": "~~"}


def _rendered(span: Span) -> str:
    tags = dict(span.tags)
    if "pre" in tags:
        return "```\n" + span.text.strip("\n").replace("`", "`\u200b") + "\n```"
    if "code" in tags and "`" not in span.text:
        return f"`{span.text}`"
    before, text, after = re.fullmatch(r"(?s)(\s*)(.*?)(\s*)", span.text).groups()  # type: ignore[union-attr]
    marks = "".join(_MARKS.get(name, "") for name in tags) if text else ""
    link = f" ({discord_literal(tags['a'])})" if tags.get("a", text) != text else ""
    return f"{before}{marks}{discord_literal(text)}{marks[::-1]}{link}{after}"


def discord_pieces(spans: Sequence[Span], limit: int = DISCORD_LIMIT) -> Iterator[str]:
    for piece in split(spans, limit):
        runs = itertools.groupby(piece, lambda span: span.tags)
        text = "".join(_rendered(Span("".join(span.text for span in run), tags)) for tags, run in runs)
        # Escapes make a piece longer than its text.
        yield from (
            discord_pieces(piece, limit // 2) if units(text) > DISCORD_LIMIT and limit > 50 else [text[:DISCORD_LIMIT]]
        )
