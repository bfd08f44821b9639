"""Telling what a request publishes: a webhook, a message or a file."""

import email.parser
import email.policy
import json
import re
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote_to_bytes

from actors.channel.inbound import ntfy, webhooks
from actors.channel.inbound.payloads import IsNews, Sighting
from actors.channel.inbound.request import HttpRequest, Rejected
from actors.common.text.notices import Notice
from supervisors.record import record

LONGEST_TEXT, LONGEST_JSON, LONGEST_INDENTED = 1 << 20, 4 << 20, 2000
_TOPIC = r"[-_A-Za-z0-9]{1,64}"
_BY_GET = ("publish", "send", "trigger")
_HOOKS = ("hook", "hooks", "webhook", "webhooks")


@record
class Publication:
    topic: str
    # Gives None for a repeat.
    read: Callable[[IsNews], Notice | None]
    # The body is a file of this name.
    file_name: str = ""


def _json_part(request: HttpRequest) -> bytes:
    """GitHub may send its JSON as a form's field, and Uptime Kuma as a part. `curl -d` calls any text a form."""
    kind = request.header("content-type")
    if request.header("x-github-event") and request.body.startswith(b"payload="):
        return unquote_to_bytes(request.body.removeprefix(b"payload=").replace(b"+", b" "))
    if kind.startswith("multipart/form-data") and len(request.body) <= LONGEST_TEXT:
        whole = f"Content-Type: {kind}\r\n\r\n".encode() + request.body
        for part in email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(whole).walk():
            if part.get_param("name", header="content-disposition") == "data":
                content = part.get_payload(decode=True)
                return content if isinstance(content, bytes) else b""
    return request.body


def _fields(request: HttpRequest) -> dict[str, Any] | None:
    try:
        content = _json_part(request).removeprefix(b"\xef\xbb\xbf").strip()
        is_worth_reading = len(content) <= LONGEST_JSON
        return json.loads(content) if content.startswith(b"{") and is_worth_reading else None
    except (ValueError, RecursionError):
        return None


def _as_text(body: bytes) -> str | None:
    """A log may hold a stray byte, or be cut within a character."""
    if len(body) > LONGEST_TEXT or b"\0" in body:
        return None
    text = body.decode("utf-8-sig", "replace")
    return text if text.count("�") <= 2 + len(text) // 10 else None


def _topic(request: HttpRequest) -> str:
    steps = request.steps
    if request.method in ("POST", "PUT") and (len(steps) <= 1 or steps[0] in _HOOKS):
        topic = "" if not steps or steps[0] in _HOOKS else steps[0]
    elif request.method in ("GET", "POST", "PUT") and len(steps) == 2 and steps[1] in _BY_GET:
        topic = steps[0]
    else:
        raise Rejected(HTTPStatus.NOT_FOUND, "Send a POST to /<topic> or /hook. Nothing can be read from here.")
    if topic and not re.fullmatch(_TOPIC, topic):
        raise Rejected(HTTPStatus.BAD_REQUEST, "A topic is up to 64 letters, digits, dashes and underscores.")
    return topic


def publication_of(request: HttpRequest) -> Publication:
    topic, file_name = _topic(request), request.option("filename", "file", "f")
    fields = None if file_name else _fields(request)
    if fields is not None and (reader := webhooks.reader_for(request, fields)):
        return Publication(topic, reader)
    text = _as_text(request.body)
    if request.body and (file_name or text is None):
        file_name, notice = file_name or "attachment", ntfy.notice_from(request, "", {})
    elif fields is not None and not topic and ("topic" in fields or ntfy.text_in(fields)):
        topic, notice = str(fields.get("topic") or "")[:64], ntfy.notice_from(request, "", fields)
    elif fields is not None:
        listing = json.dumps(fields, indent=1 if len(request.body) <= LONGEST_INDENTED else None, ensure_ascii=False)
        notice = replace(ntfy.notice_from(request, "", {}), listing=listing)
    elif not request.steps and request.body.lstrip().startswith(b"{"):
        raise Rejected(HTTPStatus.BAD_REQUEST, "The body is not valid JSON.")
    else:
        notice = ntfy.notice_from(request, text or "", {})
    file_name = file_name if request.body else ""
    if not (notice.text or notice.title or notice.listing or file_name):
        notice = replace(notice, text="triggered")
    key = request.header("idempotency-key")
    return Publication(topic, lambda is_news: notice if not key or is_news(Sighting(key)) else None, file_name)
