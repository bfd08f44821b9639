"""A request, as its sender meant it."""

import base64
import contextlib
import email.errors
import email.header
from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from http import HTTPStatus
from urllib.parse import parse_qsl

from actors.channel.inbound.tokens import PREFIX
from supervisors.record import record

MOST_OFFERED = 8


class Rejected(Exception):
    """The message is for the sender."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def _as_sent(text: str) -> str:
    """WSGI gives bytes as Latin-1. Most senders mean UTF-8."""
    with contextlib.suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def _unbased(text: str) -> str:
    with contextlib.suppress(ValueError):
        return base64.urlsafe_b64decode(text.replace(" ", "+") + "==").decode()
    return ""


def _secrets_in(authorisation: str) -> list[str]:
    scheme, _, rest = authorisation.strip().partition(" ")
    return _unbased(rest.strip()).split(":", 1) if scheme.lower() == "basic" else [rest.strip() or scheme]


@record
class HttpRequest:
    method: str
    path: str = field(repr=False)
    query_string: str = field(repr=False)
    # By names like X_TITLE.
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(default=b"", repr=False)

    @cached_property
    def query(self) -> dict[str, str]:
        return {name.lower(): value for name, value in parse_qsl(_as_sent(self.query_string))}

    @cached_property
    def steps(self) -> list[str]:
        """Of the path, without a token."""
        return [step for step in _as_sent(self.path).split("/") if step and not step.startswith(PREFIX)]

    @property
    def tokens(self) -> list[str]:
        """All that may be one."""
        offered = [
            *_secrets_in(self.header("authorization")),
            *_secrets_in(_unbased(self.query.get("auth", ""))),
            self.query.get("auth", ""),
            self.query.get("token", ""),
            *self.path.split("/"),
        ]
        return [each for each in offered if each.startswith(PREFIX)][:MOST_OFFERED]

    def header(self, name: str) -> str:
        value = _as_sent(self.headers.get(name.upper().replace("-", "_"), ""))
        if "=?" in value:
            with contextlib.suppress(ValueError, LookupError, email.errors.HeaderParseError):
                return str(email.header.make_header(email.header.decode_header(value)))
        return value

    def options(self, *names: str) -> list[str]:
        """ntfy takes each as a header, with or without "X-", or in the query."""
        places = ((self.header(f"x-{name}"), self.header(name), self.query.get(name, "")) for name in names)
        return [value.strip() for values in places for value in values if value.strip()]

    def option(self, *names: str) -> str:
        return next(iter(self.options(*names)), "")
