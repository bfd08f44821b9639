"""Errands that try a page, a port or a certificate. Each ends by its deadline, unless looking a name up hangs."""

from __future__ import annotations

import base64
import errno
import functools
import http.client
import io
import ipaddress
import os
import re
import socket
import ssl
import string
import time
from typing import Any, NamedTuple
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from actors.common.machine.portable.visit import Visit

MOST_REDIRECTS = 10
MOST_READ = 2 << 20
MOST_ADDRESSES = 3
# X509_V_FLAG_PARTIAL_CHAIN, which has a name only from Python 3.10.
_PARTIAL_CHAIN = 0x80000
_FAILURES = (OSError, ValueError, http.client.HTTPException)


class Reached(NamedTuple):
    # Empty if it answered.
    trouble: str
    millis: float = 0
    status: int = 0
    # Those of the words that were asked about which the page holds.
    words: tuple[str, ...] = ()
    # When the certificate expires.
    valid_until: float = 0
    is_untrusted: bool = False
    # Nothing at all came back.
    is_cut_off: bool = False


class _Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._began = time.monotonic()

    def left(self) -> float:
        left = self._began + self._seconds - time.monotonic()
        if left <= 0:
            raise socket.timeout
        return left

    def millis(self) -> float:
        return 1000 * (time.monotonic() - self._began)

    def failed(self, error: Exception) -> Reached:
        if isinstance(error, socket.timeout):
            return Reached(f"no answer in {self._seconds:g} s", is_cut_off=True)
        if isinstance(error, socket.gaierror):
            return Reached("its name cannot be resolved", is_cut_off=True)
        if isinstance(error, ssl.SSLCertVerificationError):
            return Reached(f"its certificate is not valid ({error.verify_message.rstrip('.')})", is_untrusted=True)
        if isinstance(error, ssl.SSLError):
            return Reached(f"TLS failed ({(error.reason or 'no reason given').replace('_', ' ').lower()})")
        if isinstance(error, http.client.RemoteDisconnected):
            return Reached("it hung up without an answer")
        if isinstance(error, http.client.HTTPException):
            return Reached("its answer is not HTTP, or was cut short")
        has_no_route = getattr(error, "errno", None) in (errno.ENETUNREACH, errno.EHOSTUNREACH)
        return Reached(str(getattr(error, "strerror", None) or error).lower(), is_cut_off=has_no_route)


class _Reader(io.RawIOBase):
    """A socket's own timeout starts anew with each byte, so a server that drips would never run out of time."""

    def __init__(self, connection: socket.socket, deadline: _Deadline) -> None:
        self._connection = connection
        self._deadline = deadline
        # Whatever lengths the server claims.
        self._left = 2 * MOST_READ

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._connection.settimeout(self._deadline.left())
        received = self._connection.recv_into(buffer) if self._left > 0 else 0
        self._left -= received
        return received

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)


class _LeadsInside(Exception):
    pass


@functools.lru_cache(maxsize=None)
def _verifying() -> ssl.SSLContext:
    paths = ssl.get_default_verify_paths()
    # From a folder, OpenSSL reads only the issuers that it needs. The whole bundle would take 1.5 MB.
    is_folder_enough = paths.capath and paths.openssl_cafile_env not in os.environ and _has_issuers(paths.capath)
    return ssl.create_default_context(capath=paths.capath if is_folder_enough else None)


def _has_issuers(folder: str) -> bool:
    return any(name.endswith(".0") for name in os.listdir(folder))


@functools.lru_cache(maxsize=None)
def _trusting() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _is_public(address: object) -> bool:
    return ipaddress.ip_address(str(address).partition("%")[0]).is_global


def _connect(host: str, port: int, deadline: _Deadline, *, only_public: bool = False) -> socket.socket:
    """The addresses share the time, since IPv6 often stalls."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    first, others = found[0], sorted(found[1:], key=lambda each: each[0] == found[0][0])
    addresses = [str(each[4][0]) for each in (first, *others)][:MOST_ADDRESSES]
    if only_public and not all(map(_is_public, addresses)):
        raise _LeadsInside
    while True:
        seconds = deadline.left() / len(addresses)
        try:
            return socket.create_connection((addresses.pop(0), port), seconds)
        except OSError:
            if not addresses:
                raise


def _secured(connection: socket.socket, host: str, context: ssl.SSLContext, deadline: _Deadline) -> ssl.SSLSocket:
    with connection:
        connection.settimeout(deadline.left())
        return context.wrap_socket(connection, server_hostname=host)


def _ask(connection: socket.socket, url: SplitResult, login: str, deadline: _Deadline) -> http.client.HTTPResponse:
    headers = {
        "Host": url.netloc.rpartition("@")[2].encode("idna").decode(),
        "User-Agent": "Mozilla/5.0 (compatible; FRIDAY)",
        "Accept": "text/html,*/*;q=0.8",
        "Connection": "close",
    }
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    client = http.client.HTTPConnection("unused")
    client.sock = connection
    target = (url.path or "/") + (f"?{url.query}" if url.query else "")
    client.request("GET", quote(target, safe="%/?:@!$&'()*+,;=[]"), headers=headers)
    response = http.client.HTTPResponse(_Reader(connection, deadline))  # type: ignore[arg-type]
    response.begin()
    # An early hint comes before the real answer.
    while 102 <= response.status < 200:
        response.headers = None  # type: ignore[assignment]
        response.begin()
    return response


def _comparable(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def _words_in(response: http.client.HTTPResponse, words: list[str]) -> tuple[str, ...]:
    """In the page's source or in its text, where tags may stand between the words."""
    if not words:
        return ()
    content = response.read(MOST_READ)
    try:
        source = content.decode(response.headers.get_content_charset("utf-8"), "replace")
    except LookupError:
        source = content.decode(errors="replace")
    page = _comparable(source)
    if not all(_comparable(each) in page for each in words):
        import html

        page += "\n" + _comparable(html.unescape(re.sub("<[^<>]*>", " ", source)))
    return tuple(each for each in words if _comparable(each) in page)


def _follow(address: str, deadline: _Deadline, words: list[str], final_status: int, verify: bool) -> Reached:
    url = given = urlsplit(address)
    login = f"{unquote(given.username)}:{unquote(given.password or '')}" if given.username else ""
    only_public = False
    for _ in range(MOST_REDIRECTS + 1):
        if url.scheme not in ("http", "https") or not url.hostname:
            return Reached("it redirects to something that is not a web address")
        port = url.port or (443 if url.scheme == "https" else 80)
        connection = _connect(url.hostname, port, deadline, only_public=only_public)
        try:
            only_public = _is_public(connection.getpeername()[0])
            if url.scheme == "https":
                connection = _secured(connection, url.hostname, _verifying() if verify else _trusting(), deadline)
            is_same_place = (url.scheme, url.hostname, url.port) == (given.scheme, given.hostname, given.port)
            response = _ask(connection, url, login if is_same_place else "", deadline)
            onward = response.getheader("Location")
            if not (onward and 300 <= response.status < 400) or response.status == final_status:
                found = _words_in(response, words)
                return Reached("", deadline.millis(), response.status, found)
        finally:
            connection.close()
        url = urlsplit(urljoin(url.geturl(), quote(onward, safe=string.punctuation, encoding="latin-1")))
    return Reached(f"it redirects more than {MOST_REDIRECTS} times")


def try_page(visit: Visit, address: str, seconds: float, words: list[str], final_status: int, verify: bool) -> Reached:
    """A redirect with the `final_status` is not followed."""
    deadline = _Deadline(seconds)
    try:
        return _follow(address, deadline, words, final_status, verify)
    except _LeadsInside:
        return Reached("it redirects to a private address, which I do not follow")
    except _FAILURES as error:
        return deadline.failed(error)


def try_port(visit: Visit, host: str, port: int, seconds: float) -> Reached:
    deadline = _Deadline(seconds)
    try:
        with _connect(host, port, deadline):
            return Reached("", deadline.millis())
    except _FAILURES as error:
        return deadline.failed(error)


def _trusting_only_its_own(host: str, port: int, deadline: _Deadline) -> ssl.SSLContext:
    """Python reads out only a certificate that it has verified."""
    with _secured(_connect(host, port, deadline), host, _trusting(), deadline) as connection:
        context = ssl.create_default_context(cadata=connection.getpeercert(binary_form=True))
    context.check_hostname = False
    context.verify_flags = ssl.VerifyFlags(_PARTIAL_CHAIN)
    return context


def try_certificate(visit: Visit, host: str, port: int, seconds: float, verify: bool) -> Reached:
    deadline = _Deadline(seconds)
    try:
        context = _verifying() if verify else _trusting_only_its_own(host, port, deadline)
        with _secured(_connect(host, port, deadline), host, context, deadline) as connection:
            end = (connection.getpeercert() or {})["notAfter"]
            return Reached("", deadline.millis(), valid_until=ssl.cert_time_to_seconds(str(end)))
    except _FAILURES as error:
        return deadline.failed(error)
