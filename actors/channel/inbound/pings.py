"""Reading the ping URLs of Healthchecks, and the push URLs of Uptime Kuma."""

import re
from dataclasses import field
from http import HTTPStatus

from actors.channel.inbound.request import HttpRequest, Rejected
from actors.common.storage.heartbeats import LONGEST_NOTE, NAME, Signal
from supervisors.record import record

_SIGNALS: dict[str, Signal] = {"start": "start", "fail": "failure", "log": "log"}


@record
class Ping:
    # Empty for the heartbeat that has its sender's name.
    name: str
    signal: Signal
    note: str = field(repr=False)
    may_create: bool = False
    is_kumas: bool = False


def is_ping(request: HttpRequest) -> bool:
    return re.match(r"/(?:ping|api/push)/.", request.path) is not None


def ping_of(request: HttpRequest) -> Ping:
    is_kumas = request.steps[0] == "api"
    steps = request.steps[2 if is_kumas else 1 :]
    signal: Signal = "success"
    note = request.body[-LONGEST_NOTE:].decode(errors="replace")
    if is_kumas:
        signal = "success" if request.query.get("status", "up") == "up" else "failure"
        note = request.query.get("msg", "")
    elif steps and steps[-1] in _SIGNALS:
        signal = _SIGNALS[steps.pop()]
    elif steps and re.fullmatch("[0-9]{1,3}", steps[-1]):
        if (status := int(steps.pop())) > 255:
            raise Rejected(HTTPStatus.BAD_REQUEST, "An exit status is 0 to 255.")
        if status:
            signal, note = "failure", f"{note.rstrip()}\n[exit {status}]"
    if len(steps) > 1 or (steps and not re.fullmatch(NAME, steps[0])):
        raise Rejected(HTTPStatus.NOT_FOUND, "A ping goes to /ping/<token>/<heartbeat>.")
    return Ping("".join(steps).lower(), signal, note, request.query.get("create") == "1", is_kumas)
