"""HTTP clients that share one proxy setting, one TLS context and one way to connect."""

import contextlib
import functools
import re
import socket
import ssl
import threading
import urllib.request
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit

import httpcore
import httpx

from actors.common.toolkit.refusal import Refusal
from supervisors.side_work import waiting

CONNECT_SECONDS = 3.0
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Unavailable(Refusal):
    def __init__(self, service: str, http_status: int) -> None:
        super().__init__(f"{service} answered with an error (HTTP {http_status}).")
        self.http_status = http_status


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


class Connector(httpcore.SyncBackend):
    """Gives each address a few seconds, and tries the family that last worked first: IPv6 often stalls."""

    def __init__(self, vet: Callable[[str, str, int], None] | None = None) -> None:
        """`vet` is given the host, address and port before each connection, and raises to forbid it."""
        self.vet = vet
        self._family: int | None = None

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError(f"cannot resolve {host}") from error
        # Alternate the families, so that a dead one costs one attempt rather than one per address.
        first = self._family or found[0][0]
        ranks: dict[int, int] = {}
        order = []
        for family, _, _, _, address in found:
            ranks[family] = ranks.get(family, 0) + 1
            order.append((ranks[family], family != first, family, str(address[0])))
        for *_, family, ip in sorted(order)[:4]:
            if self.vet:
                self.vet(host, ip, port)
            try:
                stream = super().connect_tcp(ip, port, timeout, local_address, socket_options)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
            else:
                self._family = family
                return stream
        raise failure


_loading_certificates = threading.Lock()
_trusting_context = functools.cache(httpx.create_ssl_context)


def tls_context() -> ssl.SSLContext:
    """The first call takes long, and lets other threads run meanwhile."""
    with _loading_certificates:
        return _trusting_context()


class Transport(httpx.BaseTransport):
    """Sends each request by the configured proxy, or else as the usual proxy variables say."""

    def __init__(self, proxy: str, connector: Connector) -> None:
        self._proxy, self._connector = proxy, connector
        self._from_environment = urllib.request.getproxies_environment()
        self._routes: dict[tuple[str | None, bool], httpx.HTTPTransport] = {}

    def proxy_for(self, url: str) -> str | None:
        parts = urlsplit(url)
        host = parts.hostname or ""
        if self._proxy:
            return self._proxy
        if host in LOOPBACK or not self._from_environment:
            return None
        if urllib.request.proxy_bypass_environment(host, self._from_environment):  # type: ignore[attr-defined]
            return None
        return self._from_environment.get(parts.scheme) or self._from_environment.get("all")

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self.proxy_for(f"{request.url.scheme}://{request.url.netloc.decode()}")
        if proxy and self._connector.vet:
            # The proxy makes the connection, so the best that can be vetted is what the name means here.
            host, port = request.url.raw_host.decode(), port_of(request.url)
            with contextlib.suppress(socket.gaierror):
                for *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
                    self._connector.vet(host, str(address[0]), port)
        needs_tls = bool(proxy) or request.url.scheme != "http"
        if (proxy, needs_tls) not in self._routes:
            # A new context trusts nobody.
            context = tls_context() if needs_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=8, keepalive_expiry=50)
            route = httpx.HTTPTransport(verify=context, proxy=proxy, limits=limits)
            # httpx has no parameter for this.
            route._pool._network_backend = Connector() if proxy else self._connector
            self._routes.setdefault((proxy, needs_tls), route)
        with waiting():
            return self._routes[proxy, needs_tls].handle_request(request)

    def close(self) -> None:
        for route in list(self._routes.values()):
            route.close()


def timeout(seconds: float) -> httpx.Timeout:
    return httpx.Timeout(seconds, connect=CONNECT_SECONDS)


def new_client(proxy: str, connector: Connector | None = None) -> httpx.Client:
    return httpx.Client(transport=Transport(proxy, connector or Connector()), timeout=timeout(15), trust_env=False)


def proxy_to_model(proxy: str, base_url: str) -> str:
    """A proxy that is meant for Telegram cannot reach a model on this machine."""
    return "" if urlsplit(base_url).hostname in LOOPBACK else proxy


def trouble(error: Exception) -> str:
    """A network error in a few words."""
    if isinstance(error, httpx.TimeoutException):
        return "timed out"
    return re.sub(r"^\[Errno -?\d+\] ", "", str(error)) or type(error).__name__


def get(client: httpx.Client, service: str, url: str, *, seconds: float = 10, **query: Any) -> httpx.Response:
    """Raises a Refusal that names the service and the cause."""
    try:
        response = client.get(url, params=query or None, timeout=timeout(seconds))
    except httpx.HTTPError as error:
        raise Refusal(f"{service} cannot be reached ({trouble(error)}).") from None
    if response.status_code != 200:
        raise Unavailable(service, response.status_code)
    return response


def get_json(client: httpx.Client, service: str, url: str, **query: Any) -> Any:
    try:
        return get(client, service, url, **query).json()
    except ValueError:
        raise Refusal(f"{service} gave an answer that makes no sense.") from None


class Hangup:
    """Lets another thread end a request that is waiting for its answer.

    Pass `extensions` with every request of a client that is used for nothing else, one request at a time.
    """

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._for_good = False
        self.extensions = {"trace": self._trace}

    def now(self, *, for_good: bool = True) -> None:
        self._for_good = self._for_good or for_good
        try:
            if self._socket:
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
        except OSError:
            pass

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
        if self._for_good:
            self.now()
