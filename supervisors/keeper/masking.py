"""Masking known secrets in text."""

from __future__ import annotations

import re
from collections.abc import Iterable

MASK = "••••"
# Masking a shorter value wherever it stands would mangle ordinary text.
SHORTEST = 4
SHORTEST_AS_A_WORD = 3
# A program may colour each character that it echoes.
_ESCAPE = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
_ESCAPE_OR_CHARACTER = re.compile(r"\x1b(?:\[[0-9;?]{0,40}(?:[A-Za-z]|\Z)|\Z)|(.)", re.DOTALL)
_ROOM_FOR_A_CHARACTER = 40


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
        text = self._held + text
        if not self._secrets:
            self._held = ""
            return text
        text = masked(text, self._secrets)
        if "\x1b" in text:
            bare = re.sub(_ESCAPE, "", text)
            for secret in (secret for secret in self._secrets if len(secret) >= SHORTEST and secret in bare):
                text = re.sub(f"(?:{_ESCAPE})*".join(map(re.escape, secret)), MASK, text)
        cut = self._start_of_a_secret(text)
        self._held = text[cut:]
        return text[:cut]

    def _start_of_a_secret(self, text: str) -> int:
        """Where the text's end may begin one; else its length."""
        near_end = max(len(text) - max(map(len, self._secrets)) * _ROOM_FOR_A_CHARACTER, 0)
        shown = [found for found in _ESCAPE_OR_CHARACTER.finditer(text, near_end) if found[1]]
        ending = "".join(found[1] for found in shown)
        lengths = (
            length for secret in self._secrets for length in range(1, len(secret)) if ending.endswith(secret[:length])
        )
        longest = max(lengths, default=0)
        return shown[-longest].start() if longest else len(text)

    def flush(self) -> str:
        held = self._held
        self._held = ""
        return held
