"""Masking secrets in whatever leaves the process."""

import re
from collections.abc import Iterable

MASK = "••••"
# Masking a shorter value would mangle ordinary text.
SHORTEST = 4
_BOT_TOKEN = re.compile(r"\d{6,12}(?::|%3A)[\w-]{34,}", re.ASCII)
_NAMED_SECRET = re.compile(
    r"""(?ix)
    ( (?: password | passwd | secret | token | api[_-]?key ) \w{0,20} [=:] \s?
      | --(?: password | token | secret | api-key ) \s | \s (?: -u | --user ) \s [^\s:]{1,100} :
      | \b (?: mysql\w* | mariadb | sshpass ) \b [^\n|;]{0,200}? \s -p \s?
      | \b echo \s (?= [^|\n]{1,200} \| \s* sudo \s -S )
      | bearer \s | ://[^\s/:@]{1,100}: (?=[^\s/@]{1,200}@) )
    ( "[^"]*" | '[^']*' | [^\s"'@]+ )
    """
)


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = sorted({secret for secret in secrets if len(secret) >= SHORTEST}, key=len, reverse=True)

    def including(self, secret: str) -> "Redactor":
        return Redactor([*self._secrets, secret])

    def __call__(self, text: str, *, keep_width: bool = False) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "•" * len(secret) if keep_width else MASK)
        return text

    def found_in(self, content: bytes) -> bool:
        return any(secret.encode() in content for secret in self._secrets)

    def strictly(self, text: str) -> str:
        """For records that are kept: also mask what merely looks like a credential."""
        return _NAMED_SECRET.sub(rf"\1{MASK}", _BOT_TOKEN.sub(MASK, self(text)))
