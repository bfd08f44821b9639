"""Keeping triggers from flooding the chat. Both keep their state in a dictionary that can be saved."""

from typing import Any

LONGEST_WAIT = 3600


class Latch:
    """An alert is raised once, and lowered only after calm. Each quick relapse doubles the calm that it takes."""

    FIRST_CALM = 30

    def __init__(self, state: dict[str, Any], rise_after: float = 0) -> None:
        self._state, self._rise_after = state, rise_after

    @classmethod
    def raised_at(cls, now: float) -> dict[str, Any]:
        return {"raised": True, "calm": cls.FIRST_CALM, "changed_at": now}

    @property
    def raised(self) -> bool:
        return bool(self._state.get("raised"))

    def update(self, bad: bool, now: float) -> bool:
        """True if that raised or lowered it."""
        state = self._state
        if bad == self.raised:
            state.pop("since", None)
            return False
        state["since"] = min(state.get("since", now), now)
        if now - state["since"] < (self._rise_after if bad else state["calm"]):
            return False
        if bad:
            relapse = "calm" in state and now - state["changed_at"] < LONGEST_WAIT
            state["calm"] = min(2 * state["calm"], LONGEST_WAIT) if relapse else self.FIRST_CALM
        state |= {"raised": bad, "changed_at": now}
        del state["since"]
        return True


class Cooldown:
    """The first news goes at once. While more keeps coming, the gap between reports doubles."""

    FIRST_GAP, LONGEST_GAP = 5, 900

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state

    def allows(self, now: float) -> bool:
        """True counts as a report made."""
        gap, since = self._state.get("gap", 0), abs(now - self._state.get("told_at", 0))
        if since < gap:
            return False
        busy = gap and since < max(2 * gap, 60)
        self._state |= {"gap": min(2 * gap, self.LONGEST_GAP) if busy else self.FIRST_GAP, "told_at": now}
        return True
