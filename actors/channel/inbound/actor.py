"""The listener's actor: it owns the server, and sends what was gathered. Its parts load only if it is started."""

import threading
from typing import TYPE_CHECKING

from actors.common.runtime.actor import FridayActor, Shared
from actors.messages import NOTIFIER, Published
from supervisors.actor import Link
from supervisors.timers import Timer

if TYPE_CHECKING:
    from actors.channel.inbound.server import Server

TIDY_EVERY = 3600
RETRY_AFTER = 30


class InboundActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        from actors.channel.inbound.gathering import Gatherer

        super().__init__(link, shared)
        self._gatherer = Gatherer(shared)
        self._server: Server | None = None
        self._serving: threading.Thread | None = None
        self._digest_timer: Timer | None = None

    def open(self) -> None:
        from actors.channel.inbound.application import Application
        from actors.channel.inbound.server import Server

        try:
            self._server = Server(self.settings.listen, Application(self, self._gatherer, self._on_taken))
        except OSError as error:
            raise OSError(f"I cannot listen on {self.settings.listen}: {error.strerror}") from None
        self._serving = self.beside(self._server.run)
        self._plan_digest()
        self._tidy()

    def close(self) -> None:
        if self._server and self._serving:
            self._server.stop()
            self._serving.join(1)

    def detail(self) -> str | None:
        return f"listening on {self.settings.listen}" if self._server else None

    def _on_taken(self) -> None:
        """From the server's threads."""
        self.send(NOTIFIER, Published())
        self.soon(self._plan_digest)

    def _plan_digest(self) -> None:
        if self._digest_timer:
            self._digest_timer.cancel()
        seconds = self._gatherer.seconds_to_next_digest()
        self._digest_timer = None if seconds is None else self.later(seconds, self._send_digests)

    def _send_digests(self) -> None:
        try:
            self._gatherer.publish_digests()
        except OSError as error:
            self.log.warning("no room for a digest", reason=error.strerror)
            self._digest_timer = self.later(RETRY_AFTER, self._send_digests)
        else:
            self._plan_digest()
        self.send(NOTIFIER, Published())

    def _tidy(self) -> None:
        self._gatherer.forget_old_sightings()
        self.later(TIDY_EVERY, self._tidy)
