"""The senders' tokens, of which only hashes are kept."""

import hashlib
import hmac
import re
import secrets

from actors.common.storage.heartbeats import NAME
from actors.common.storage.store import Store
from actors.common.toolkit.refusal import Refusal

# That of ntfy's tokens, by which some clients tell one from a password.
PREFIX = "tk_"
MOST_TOKENS = 200


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, now: float) -> str:
        if not re.fullmatch(NAME, name):
            raise Refusal("A sender's name is one word of up to 64 letters, digits, dots and dashes.")
        # Over 64 bytes, HMAC takes a key's SHA-256 in its place. So the hash can check what the token has signed.
        token = PREFIX + secrets.token_hex(32)

        def write() -> None:
            known = dict(self.made())
            if name.lower() in known:
                raise Refusal(f"{name} has a token already. To replace it, first run: friday token revoke {name}")
            if len(known) >= MOST_TOKENS:
                raise Refusal(f"There are {MOST_TOKENS} tokens, which is the limit.")
            self._store.execute("INSERT INTO tokens VALUES (?, ?, ?)", (name.lower(), _digest(token), now))

        self._store.transact(write, keep=True)
        return token

    def revoke(self, name: str) -> None:
        if not self._store.execute("DELETE FROM tokens WHERE name = ? RETURNING name", (name.lower(),), keep=True):
            raise Refusal(f"{name} has no token. See: friday token list")

    def made(self) -> list[tuple[str, float]]:
        return [(row["name"], row["made_at"]) for row in self._store.execute("SELECT * FROM tokens ORDER BY name")]

    def _digests(self) -> dict[str, bytes]:
        return {row["name"]: row["digest"] for row in self._store.execute("SELECT name, digest FROM tokens")}

    def holder_of(self, offered: list[str]) -> str | None:
        digests, given = self._digests(), list(map(_digest, offered))
        return next((name for name in digests if any(hmac.compare_digest(digests[name], each) for each in given)), None)

    def signer_of(self, body: bytes, signature: str) -> str | None:
        """As GitHub signs: "sha256=", and the body's HMAC with the token for a key."""
        for name, digest in self._digests().items():
            expected = f"sha256={hmac.new(digest, body, 'sha256').hexdigest()}"
            if hmac.compare_digest(expected.encode(), signature.encode(errors="replace")):
                return name
        return None
