"""What each request is answered with. It runs on the server's threads."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any

from actors.channel.inbound import rendering
from actors.channel.inbound.gathering import Gatherer
from actors.channel.inbound.pings import is_ping, ping_of
from actors.channel.inbound.publishing import publication_of
from actors.channel.inbound.request import HttpRequest, Rejected
from actors.channel.inbound.tokens import Tokens
from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.storage.heartbeats import LONGEST_NOTE, Heartbeats
from actors.messages import SCHEDULER, HeardFrom, new_id
from supervisors.record import record

MOST_MADE_BY_PINGS = 50
LOG_REFUSALS_EVERY = 60
_EXTRA_HEADERS = {
    HTTPStatus.UNAUTHORIZED: [("WWW-Authenticate", 'Basic realm="FRIDAY"')],
    HTTPStatus.TOO_MANY_REQUESTS: [("Retry-After", "60")],
    HTTPStatus.SERVICE_UNAVAILABLE: [("Retry-After", "60")],
}


@record
class Answer:
    content: str | dict[str, object]
    status: HTTPStatus = HTTPStatus.OK


def _rejection(status: HTTPStatus, message: str) -> Answer:
    """In the form of ntfy's errors, which its clients read."""
    return Answer({"code": status * 100 + 1, "http": int(status), "error": message}, status)


def _request(environ: dict[str, Any]) -> HttpRequest:
    headers = {name.removeprefix("HTTP_"): value for name, value in environ.items() if name.startswith("HTTP_")}
    headers["CONTENT_TYPE"] = environ.get("CONTENT_TYPE", "")
    body = environ["wsgi.input"].read()
    return HttpRequest(environ["REQUEST_METHOD"], environ["PATH_INFO"], environ["QUERY_STRING"], headers, body)


class Application:
    def __init__(self, actor: FridayActor, gatherer: Gatherer, taken: Callable[[], None]) -> None:
        """`taken` is called when a notice has been stored."""
        self._actor = actor
        self._store = actor.store
        self._tokens = Tokens(actor.store)
        self._gatherer = gatherer
        self._taken = taken
        self._log_refusals_from = 0.0

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., object]) -> Iterable[bytes]:
        try:
            answer = self._serve(_request(environ))
        except Rejected as rejected:
            answer = _rejection(rejected.status, str(rejected))
        except OSError as error:
            answer = _rejection(HTTPStatus.SERVICE_UNAVAILABLE, f"It could not be saved: {error.strerror}.")
        except Exception:
            self._actor.log.exception("request failed")
            answer = _rejection(HTTPStatus.INTERNAL_SERVER_ERROR, "That hit a bug.")
        is_text = isinstance(answer.content, str)
        body = (answer.content if isinstance(answer.content, str) else json.dumps(answer.content) + "\n").encode()
        headers = [
            ("Content-Type", "text/plain" if is_text else "application/json"),
            ("Content-Length", str(len(body))),
            ("Ping-Body-Limit", str(LONGEST_NOTE)),
            *_EXTRA_HEADERS.get(answer.status, []),
        ]
        start_response(f"{answer.status.value} {answer.status.phrase}", headers)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]

    def has_token(self, request: HttpRequest) -> bool:
        return self._tokens.holder_of(request.tokens) is not None

    def _sender_of(self, request: HttpRequest) -> str:
        if signature := request.header("x-hub-signature-256"):
            sender = self._tokens.signer_of(request.body, signature)
            complaint = "The signature is wrong. The webhook's secret must be its token."
        else:
            sender = self._tokens.holder_of(request.tokens)
            complaint = "That needs a valid token. Make one with: friday token add NAME"
        if sender is None:
            if time.monotonic() > self._log_refusals_from:
                self._log_refusals_from = time.monotonic() + LOG_REFUSALS_EVERY
                self._actor.log.warning("a sender was refused", reason=complaint)
            # Healthchecks has no other answer for a key that it does not know.
            raise Rejected(HTTPStatus.NOT_FOUND if is_ping(request) else HTTPStatus.UNAUTHORIZED, complaint)
        return sender

    def _serve(self, request: HttpRequest) -> Answer:
        sender = self._sender_of(request)
        answer = self._take_ping(sender, request) if is_ping(request) else self._publish(sender, request)
        self._store.sync()
        if self._store.fault:
            raise Rejected(HTTPStatus.SERVICE_UNAVAILABLE, f"It could not be saved: {self._store.fault}.")
        return answer

    def _admit(self, sender: str, request: HttpRequest, *, is_file: bool = False) -> None:
        if not self._gatherer.admits(sender, len(request.body), is_file=is_file):
            raise Rejected(HTTPStatus.TOO_MANY_REQUESTS, "That is too much for one minute.")

    def _publish(self, sender: str, request: HttpRequest) -> Answer:
        publication, shared = publication_of(request), self._actor.shared
        self._admit(sender, request, is_file=bool(publication.file_name))
        files = (rendering.attachment(shared, publication.file_name, request.body),) if publication.file_name else ()
        notice = self._gatherer.take(sender, publication, files)
        self._taken()
        for file in files:
            with contextlib.suppress(FileNotFoundError), open(file.path, "rb") as saved:
                os.fsync(saved.fileno())
        text = notice.text[:4096] if notice else "That is a repeat."
        return Answer(
            {"id": new_id(), "time": int(clock.now()), "event": "message", "topic": publication.topic, "message": text}
        )

    def _take_ping(self, sender: str, request: HttpRequest) -> Answer:
        self._admit(sender, request)
        ping, heartbeats = ping_of(request), Heartbeats(self._store)
        name, has_scheduler = ping.name or sender, SCHEDULER in self._actor.supervisor
        is_new = ping.may_create and has_scheduler and heartbeats.find(name) is None
        if is_new and heartbeats.number() >= MOST_MADE_BY_PINGS:
            raise Rejected(HTTPStatus.FORBIDDEN, f"With {MOST_MADE_BY_PINGS} heartbeats, a ping adds no more.")
        if is_new:
            heartbeats.expect(name)
        if not heartbeats.record(name, ping.signal, self._actor.shared.redact.strictly(ping.note), clock.now()):
            raise Rejected(HTTPStatus.NOT_FOUND, f"No check waits for the heartbeat {name}.")
        if has_scheduler:
            self._actor.send(SCHEDULER, HeardFrom(name, is_new))
        return Answer("Created", HTTPStatus.CREATED) if is_new else Answer({"ok": True} if ping.is_kumas else "OK")
