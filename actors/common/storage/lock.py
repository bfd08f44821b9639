"""The remote lock and its PIN, each in a file of its own so that no fault of the database can open it."""

import contextlib
import hashlib
import hmac
import json
import os
import time
from dataclasses import asdict, replace
from pathlib import Path

from actors.common.storage.files import write_private
from actors.common.text.formatting import code
from actors.messages import Body
from supervisors.record import record

SHORTEST_PIN = 4
FIRST_WAIT, LONGEST_WAIT = 5, 86400


@record
class LockState:
    locked: bool = False
    changed_at: float = 0
    wrong_guesses: int = 0
    next_guess_at: float = 0


def pin_fault(pin: str) -> str | None:
    return f"A PIN needs at least {SHORTEST_PIN} characters." if len(pin) < SHORTEST_PIN else None


def _scrypt(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(errors="replace"), salt=salt, n=2**15, r=8, p=1, maxmem=2**26)


class Lock:
    """Reads its file each time, so `friday unlock` needs no running service."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._path, self._pin_path = data_dir / "lock.json", data_dir / "pin.json"
        # What a full disk refused, and when.
        self._unsaved: tuple[LockState, float] | None = None

    def state(self) -> LockState:
        stored = self._read()
        if self._unsaved and stored.changed_at <= self._unsaved[1] and os.path.lexists(self._path):
            return self._unsaved[0]
        return stored

    def set(self, locked: bool) -> None:
        self._save(replace(self.state(), locked=True) if locked else LockState())

    def count_guess(self) -> float:
        """Count a guess as wrong before it is checked, so that a crash buys no free one. Returns the wait it earns."""
        state = self.state()
        wait = float(min(FIRST_WAIT * 4 ** min(state.wrong_guesses, 10), LONGEST_WAIT))
        self._save(replace(state, wrong_guesses=state.wrong_guesses + 1, next_guess_at=time.time() + wait))
        return wait

    def has_pin(self) -> bool:
        return self._pin_path.exists()

    def how_to_open(self) -> Body:
        if self.has_pin():
            return ("Send ", code("/unlock <pin>"), " to open it.")
        return ("No PIN is set, so only ", code("friday unlock"), " on the machine opens it.")

    def set_pin(self, pin: str) -> None:
        salt = os.urandom(16)
        write_private(self._pin_path, json.dumps({"salt": salt.hex(), "scrypt": _scrypt(pin, salt).hex()}).encode())

    def is_pin(self, guess: str) -> bool:
        try:
            stored = json.loads(self._pin_path.read_bytes())
            return hmac.compare_digest(_scrypt(guess, bytes.fromhex(stored["salt"])).hex(), stored["scrypt"])
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def _read(self) -> LockState:
        if not os.access(self._path, os.F_OK, follow_symlinks=False):
            return LockState(locked=not os.access(self._data_dir, os.X_OK))
        try:
            stored = json.loads(self._path.read_bytes())
            times = float(stored["changed_at"]), float(stored["next_guess_at"])
            return LockState(stored["locked"] is not False, times[0], int(stored["wrong_guesses"]), times[1])
        except (OSError, ValueError, KeyError, TypeError):
            return LockState(locked=os.path.lexists(self._path))

    def _save(self, state: LockState) -> None:
        state = replace(state, changed_at=time.time())
        try:
            write_private(self._path, json.dumps(asdict(state)).encode())
            self._unsaved = None
        except OSError:
            # A full disk still has room for an empty file, which reads as locked, and for none, which reads as open.
            self._unsaved = (state, state.changed_at)
            if not state.locked:
                self._path.unlink(missing_ok=True)
            elif not self._read().locked:
                with contextlib.suppress(OSError):
                    self._path.write_bytes(b"")
                if not self._read().locked:
                    raise
