"""Which addresses a fetch may connect to."""

import ipaddress
import re

import httpx

from actors.common.runtime.http import port_of
from actors.common.text.formatting import clip
from actors.common.toolkit.refusal import Refusal

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(ip: str) -> bool:
    address = ipaddress.ip_address(ip.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        # Several IPv6 forms carry an IPv4 address, which is where they lead.
        inner = (
            address.ipv4_mapped
            or address.sixtofour
            or (address in _NAT64 and ipaddress.IPv4Address(int(address) & 0xFFFFFFFF))
        )
        if inner:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def web_address(text: str) -> httpx.URL:
    """As people type one, with or without its scheme."""
    text = text.strip().strip("<>")
    if not re.match(r"[\w+.-]+://", text):
        local = re.match(r"(?:localhost|[\d.]+|\[.*\]|[\w-]+|.*\.(?:local|lan))(?::\d+)?(?:/|$)", text)
        text = f"{'http' if local else 'https'}://{text}"
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and " " not in text and (url.port or 0) < 65536:
            return url.copy_with(fragment=None)
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise Refusal(f"{clip(text, 100)} is not a web address.")


class Reach:
    """What one request of the owner's, with its redirects and links, may connect to."""

    def __init__(self, allowed_hosts: tuple[str, ...], typed: httpx.URL | None = None) -> None:
        self._allowed = {host.lower() for host in allowed_hosts}
        self._typed: tuple[str, set[int]] | None = None
        if typed:
            ports = {port_of(typed), 443} if typed.port is None else {typed.port}
            self._typed = (typed.raw_host.decode(), ports)
        self._typed_is_private: bool | None = None
        self._typed_is_allowed = bool(typed and self._allowed & {typed.host, f"{typed.host}:{port_of(typed)}"})

    @property
    def met_private(self) -> bool:
        """The owner typed the address of something on their own network, which they have not opened to all."""
        return bool(self._typed_is_private and not self._typed_is_allowed)

    def vet(self, host: str, ip: str, port: int) -> None:
        """Called with each address just before it is connected to."""
        public = is_public(ip)
        if self._typed and host == self._typed[0] and port in self._typed[1]:
            # A public name must not turn private halfway through.
            self._typed_is_private = not public if self._typed_is_private is None else self._typed_is_private
            public = public or self._typed_is_private
        if not (public or self._allowed & {host, f"{host}:{port}"}):
            raise Refusal(f"{host} is a private address, which I open only when you type it yourself with /fetch.")
