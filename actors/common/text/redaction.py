"""Masking secrets in whatever leaves the process or is kept."""

from collections.abc import Hashable, Iterable

from actors.common.text.credentials import credentials_in
from supervisors.keeper.masking import MASK, SHORTEST, SHORTEST_AS_A_WORD, masked


def _longest_first(secrets: Iterable[str]) -> list[str]:
    return sorted(set(secrets), key=len, reverse=True)


class Redactor:
    """Three strengths: `own` masks FRIDAY's secrets, a call hidden answers too, and `strictly` any credential."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._own = _longest_first(secret for secret in secrets if len(secret) >= SHORTEST)
        self._answers: dict[Hashable, tuple[str, ...]] = {}

    def add(self, secrets: Iterable[str]) -> None:
        self._own = _longest_first([*self._own, *(secret for secret in secrets if len(secret) >= SHORTEST)])

    def hide(self, shell: Hashable, answer: str) -> None:
        """Mask what was typed at a password prompt, until `forget` is called for that shell."""
        if len(answer.strip()) >= SHORTEST_AS_A_WORD:
            self._answers[shell] = (*self._answers.get(shell, ()), answer.strip())

    def forget(self, shell: Hashable) -> None:
        self._answers.pop(shell, None)

    def own(self, text: str) -> str:
        """For whole messages, where masking a password such as "exit" in FRIDAY's own words would give it away."""
        for secret in self._own:
            text = text.replace(secret, MASK)
        return text

    def __call__(self, text: str, *, keep_width: bool = False) -> str:
        answers = (answer for given in list(self._answers.values()) for answer in given)
        return masked(text, [*self._own, *answers], keep_width=keep_width)

    def strictly(self, text: str) -> str:
        """For the model's provider, the history, the audit and the logs."""
        text = self(text)
        pieces, at = [], 0
        for start, end in sorted(credentials_in(text)):
            if start >= at:
                pieces += [text[at:start], _mask_for(text[start:end])]
            at = max(at, end)
        return "".join([*pieces, text[at:]])

    def found_in(self, content: bytes) -> bool:
        return any(secret.encode() in content for secret in self._own)


def _mask_for(secret: str) -> str:
    """Quotes and line ends stay, so that JSON is still JSON."""
    inner = secret.strip("\\\"'\r\n")
    return secret.replace(inner, MASK, 1) if inner else secret
