"""Where the poller gets its updates."""

from typing import Any, Protocol

from actors.channel.telegram.botapi import BotApi
from actors.common.runtime.http import Hangup, new_client
from actors.common.settings import Settings
from supervisors.timers import Timers


class Source(Protocol):
    """Where updates come from. One thread polls it."""

    def poll(self, method: str, fields: dict[str, Any], seconds: float) -> Any: ...
    def clock_offset(self) -> float: ...
    def hang_up(self) -> None:
        """From another thread: end the poll in flight, and any after it."""

    def close(self) -> None: ...


class LongPoll:
    def __init__(self, settings: Settings, timers: Timers) -> None:
        # A client of its own, so that hanging up on a poll cannot cut a reply short.
        self._client, self._timers, self._hangup = new_client(settings.proxy), timers, Hangup()
        self._api = BotApi(settings, self._client)
        self.clock_offset, self.hang_up, self.close = self._api.clock_offset, self._hangup.now, self._client.close

    def poll(self, method: str, fields: dict[str, Any], seconds: float) -> Any:
        # A read timeout alone would not end an answer that trickles.
        deadline = self._timers.after(seconds + 1, lambda: self._hangup.now(for_good=False))
        try:
            return self._api.call(method, fields, seconds=seconds, extensions=self._hangup.extensions)
        finally:
            deadline.cancel()
