"""Ranking tools by the words that they share with a request."""

import re
from collections import Counter
from collections.abc import Iterable

from actors.common.toolkit.tool import Tool

_COMMON = "the and you for what how can with this that are from your please have tell show get its about does all"


def _stems(text: str) -> set[str]:
    words = re.findall(r"[a-z]{2,}", text.lower())
    return {
        word.removesuffix("s")[:5] for word in words if word not in _COMMON.split() and (len(word) > 2 or word == "ip")
    }


def nearest(tools: Iterable[Tool], request: str) -> list[Tool]:
    """The tools that share a word with the request, best first. Rare words count for more."""
    wanted = _stems(request[:2000])
    shared = [(tool, wanted & _stems(f"{tool.name} {tool.summary} {tool.example} {tool.command}")) for tool in tools]
    spread = Counter(stem for _, stems in shared for stem in stems)
    scored = [(sum(1 / spread[stem] for stem in stems), tool) for tool, stems in shared if stems]
    return [tool for _, tool in sorted(scored, key=lambda pair: -pair[0])]
