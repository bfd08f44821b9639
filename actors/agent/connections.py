"""Connections to providers. Each carries one request at a time, so that /cancel can hang up on just that one."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import field

import httpx

from actors.common.runtime.http import Hangup, new_client, proxy_to_model
from supervisors.record import record


@record
class Connection:
    client: httpx.Client
    hangup: Hangup = field(default_factory=Hangup)


class Connections:
    def __init__(self, proxy: str) -> None:
        self._proxy = proxy
        self._idle: defaultdict[str, list[Connection]] = defaultdict(list)

    @contextlib.contextmanager
    def to(self, base_url: str) -> Iterator[Connection]:
        """One that served its request is kept open for the next."""
        try:
            connection = self._idle[base_url].pop()
        except IndexError:
            connection = Connection(new_client(proxy_to_model(self._proxy, base_url)))
        try:
            yield connection
        except BaseException:
            connection.client.close()
            raise
        self._idle[base_url].append(connection)

    def close(self) -> None:
        for connections in list(self._idle.values()):
            for connection in connections:
                connection.client.close()
