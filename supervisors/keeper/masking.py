"""Masking known secrets in text."""

from __future__ import annotations

import re
from collections.abc import Iterable

MASK = "••••"
# Masking a shorter value wherever it stands would mangle ordinary text.
SHORTEST = 4
SHORTEST_AS_A_WORD = 3


def masked(text: str, secrets: Iterable[str], *, keep_width: bool = False) -> str:
    for secret in sorted(set(secrets), key=len, reverse=True):
        mask = "•" * len(secret) if keep_width else MASK
        if len(secret) >= SHORTEST:
            text = text.replace(secret, mask)
        elif secret in text:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", mask, text)
    return text


class MaskedStream:
    """Holds back an end that may be the start of a secret, until more comes or the stream falls quiet."""

    def __init__(self, secrets: list[str]) -> None:
        self._secrets = secrets
        self._held = ""

    def feed(self, text: str) -> str:
        text = masked(self._held + text, self._secrets)
        starts = (secret[:length] for secret in self._secrets for length in range(1, len(secret)))
        self._held = max((start for start in starts if text.endswith(start)), key=len, default="")
        return text[: len(text) - len(self._held)]

    def flush(self) -> str:
        held = self._held
        self._held = ""
        return held
