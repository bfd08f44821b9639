"""How many messages a sender may cause, and how much it may send."""

from collections import deque

# At most so many messages in so many seconds. What comes beyond that is gathered.
BURST, STREAM = (5, 5), (30, 600)
# Of urgent ones, so many more in so many seconds.
URGENT = (3, 60)
# Seconds. What was gathered goes after a pause or a longest wait, and in a lasting flood at intervals.
PAUSE, LONGEST_WAIT, FLOOD_GAP = 1, 5, 60
MOST_REQUESTS_A_MINUTE = 5000
MOST_BYTES_A_MINUTE = 64 << 20
MOST_FILES_A_MINUTE = 30


class Pace:
    """One sender's, on a clock that never goes back."""

    def __init__(self) -> None:
        self._told_at: deque[float] = deque(maxlen=STREAM[0])
        self._urgent_at: deque[float] = deque(maxlen=URGENT[0])
        self._first_gathered_at: float | None = None
        self._last_gathered_at = 0.0
        self._minute = self._requests = self._bytes = self._files = 0

    def admits(self, now: float, size: int, *, is_file: bool) -> bool:
        if self._minute != (minute := int(now // 60)):
            self._minute = minute
            self._requests = self._bytes = self._files = 0
        if self._requests >= MOST_REQUESTS_A_MINUTE or self._bytes + size > MOST_BYTES_A_MINUTE:
            return False
        if is_file and self._files >= MOST_FILES_A_MINUTE:
            return False
        self._requests += 1
        self._bytes += size
        self._files += is_file
        return True

    def _has_reached(self, limit: tuple[int, int], now: float) -> bool:
        messages, seconds = limit
        return len(self._told_at) >= messages and now - self._told_at[-messages] < seconds

    def may_go_alone(self, now: float) -> bool:
        return self._first_gathered_at is None and not (self._has_reached(BURST, now) or self._has_reached(STREAM, now))

    def lets_urgent_pass(self, now: float) -> bool:
        """True counts as one that has passed."""
        if len(self._urgent_at) == URGENT[0] and now - self._urgent_at[0] < URGENT[1]:
            return False
        self._urgent_at.append(now)
        return True

    def note_gathered(self, now: float) -> None:
        self._last_gathered_at = now
        if self._first_gathered_at is None:
            self._first_gathered_at = now

    def note_told(self, now: float) -> None:
        self._told_at.append(now)
        self._first_gathered_at = None

    def digest_due(self, now: float) -> float | None:
        if self._first_gathered_at is None:
            return None
        if self._has_reached(STREAM, now):
            return self._told_at[-1] + FLOOD_GAP
        return min(self._last_gathered_at + PAUSE, self._first_gathered_at + LONGEST_WAIT)
