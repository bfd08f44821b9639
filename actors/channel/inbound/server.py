"""waitress, with the limits that it lacks: on a request's whole time, and on what a stranger may upload."""

import copy
import logging
import socket
import time
from typing import Any

from waitress import wasyncore
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer

from actors.channel.inbound.application import Application
from actors.channel.inbound.request import HttpRequest

MOST_CONNECTIONS = 100
LARGEST_BODY, LARGEST_BODY_WITHOUT_TOKEN, LARGEST_HEADERS = 16 << 20, 1 << 20, 32 << 10
# Seconds for a connection to be silent, for a request to arrive, and for either while others wait for a place.
LONGEST_SILENCE, LONGEST_READING, LONGEST_WHEN_FULL = 10, 30, 2


class Server(TcpWSGIServer):
    def __init__(self, address: str, application: Application) -> None:
        """Raises an OSError if it cannot listen there."""
        host, _, port = address.rpartition(":")
        family, kind, protocol, _, place = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(place, family=family)
        # Its messages name addresses, which may hold tokens.
        logging.getLogger("waitress").setLevel(logging.CRITICAL)
        limits = Adjustments(
            threads=4,
            ident="",
            # The listener and the loop's own pipe count too.
            connection_limit=MOST_CONNECTIONS + 2,
            channel_timeout=LONGEST_SILENCE,
            cleanup_interval=1,
            max_request_body_size=LARGEST_BODY + 1,
            max_request_header_size=LARGEST_HEADERS,
            inbuf_overflow=64 << 10,
            recv_bytes=64 << 10,
            asyncore_use_poll=True,
        )
        self.channel_class = _channel_class(application)
        self._sockets: dict[int, Any] = {}
        info = (family, kind, protocol, place)
        super().__init__(application, self._sockets, _sock=listener, adj=limits, sockinfo=info, bind_socket=False)

    def maintenance(self, now: float) -> None:
        super().maintenance(now)
        longest = LONGEST_WHEN_FULL if len(self.active_channels) >= MOST_CONNECTIONS else LONGEST_READING
        for channel in list(self.active_channels.values()):
            waiting_since = channel.request.began_at if channel.request else channel.last_activity
            if not channel.requests and now - waiting_since > longest:
                channel.handle_close()

    def stop(self) -> None:
        """From any thread. `run` then returns."""
        self.task_dispatcher.shutdown(timeout=1)
        self.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))


def _channel_class(application: Application) -> type[HTTPChannel]:
    class Parser(HTTPRequestParser):
        adj: Adjustments

        def __init__(self, adj: Adjustments) -> None:
            super().__init__(adj)
            self.began_at = time.time()

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            may_be_large = self.chunked or self.content_length > LARGEST_BODY_WITHOUT_TOKEN
            if may_be_large and not application.has_token(HttpRequest("", self.path, self.query, self.headers)):
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = LARGEST_BODY_WITHOUT_TOKEN + 1

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
