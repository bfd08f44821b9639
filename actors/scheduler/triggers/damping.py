"""Keeping triggers from flooding the chat."""

from typing import Any


class Cooldown:
    """The first news goes at once. While more keeps coming, the gap between reports doubles."""

    FIRST_GAP, LONGEST_GAP = 5, 900

    def __init__(self, state: dict[str, Any]) -> None:
        """`state` can be saved."""
        self._state = state

    def allows(self, now: float) -> bool:
        """True counts as a report made."""
        gap, since = self._state.get("gap", 0), abs(now - self._state.get("told_at", 0))
        if since < gap:
            return False
        busy = gap and since < max(2 * gap, 60)
        self._state |= {"gap": min(2 * gap, self.LONGEST_GAP) if busy else self.FIRST_GAP, "told_at": now}
        return True
