"""Slack's Web API, as far as questions need it."""

import html
import itertools
import re
from collections.abc import Iterator
from typing import Any

import httpx

from actors.channel.board import BoardError, Said
from actors.common.runtime.http import trouble
from actors.common.text.formatting import plain
from actors.messages import Span

_KEYCAPS = ("one", "two", "three", "four", "five")
_STYLES = {"b": "bold", "i": "italic", "s": "strike", "code": "code"}
_OPEN, _CLOSED = "friday-open", "friday-closed"
_PASSING = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
_REASONS = {
    "invalid_auth": "Slack rejects the bot token.",
    "not_in_channel": "The Slack bot is not in that channel. Send /invite @FRIDAY there.",
    "channel_not_found": "Slack does not show the bot that channel. Check its id, and invite the bot.",
}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": _escaped(text), "emoji": False}


def _rich_text(content: list[Span]) -> dict[str, Any]:
    """Slack parses nothing in this kind of block, so it needs no escapes."""
    parts = []
    for is_listing, spans in itertools.groupby(content, lambda span: "pre" in dict(span.tags)):
        elements = []
        for span in spans:
            style = {_STYLES[name]: True for name, _ in span.tags if name in _STYLES}
            elements += (
                [{"type": "text", "text": span.text, **({"style": style} if style else {})}] if span.text else []
            )
        if elements:
            parts.append(
                {"type": "rich_text_preformatted" if is_listing else "rich_text_section", "elements": elements}
            )
    return {"type": "rich_text", "elements": parts}


def _message(heading: str, content: list[Span], footer: str, block_id: str) -> dict[str, Any]:
    blocks = [
        {"type": "header", "block_id": block_id, "text": _plain(heading)},
        _rich_text(content),
        {"type": "context", "elements": [_plain(footer)]},
    ]
    return {"text": _escaped(f"{heading}: {plain(tuple(content))[:300]}"), "blocks": blocks}


def _as_typed(text: str) -> str:
    """Slack wraps what looks like an address in <address|what was typed>, and names emoji."""
    text = re.sub(r"<(?:https?://|mailto:)[^<>|]*\|([^<>]*)>|<(https?://[^<>|]*)>", r"\1\2", text)
    return html.unescape(re.sub(f":({'|'.join(_KEYCAPS)}):", lambda found: str(_KEYCAPS.index(found[1]) + 1), text))


class Slack:
    def __init__(self, client: httpx.Client, url: str, token: str, channel: str = "") -> None:
        self._client, self._url, self._channel, self.place = client, url.rstrip("/"), channel, f"slack:{channel}"
        self._headers = {"Authorization": f"Bearer {token}"}
        self._own_id = ""
        self.reads_threads = True

    def _call(self, method: str, json: dict[str, Any] | None = None, *, fine: str = "", **query: Any) -> Any:
        try:
            response = self._client.request(
                "POST" if json else "GET",
                f"{self._url}/{method}",
                headers=self._headers,
                json=json,
                params=query or None,
            )
            if response.status_code == 429:
                raise BoardError(
                    "Slack is not taking requests (HTTP 429).", float(response.headers.get("retry-after", 5))
                )
            answer = response.raise_for_status().json()
        except httpx.HTTPStatusError as error:
            raise BoardError(f"Slack cannot be reached (HTTP {error.response.status_code}).", 0) from None
        except (httpx.HTTPError, ValueError) as error:
            raise BoardError(f"Slack cannot be reached ({trouble(error)}).", 0) from None
        if answer.get("ok") or (cause := answer.get("error", "no reason given")) == fine:
            return answer
        if cause == "missing_scope":
            raise BoardError(
                f"The Slack app lacks a scope: {answer.get('needed', method)}. Add it, and reinstall the app."
            )
        raise BoardError(_REASONS.get(cause, f"Slack refused: {cause}."), 0 if cause in _PASSING else None)

    def _pages(self, method: str, field: str, **query: Any) -> Iterator[Any]:
        while True:
            answer = self._call(method, limit=200, **query)
            self.reads_threads &= answer["ok"]
            yield from answer.get(field, ())
            if not (cursor := answer.get("response_metadata", {}).get("next_cursor")):
                return
            query["cursor"] = cursor

    def identity(self) -> str:
        answer = self._call("auth.test")
        self._own_id = answer["user_id"]
        return f"{answer.get('user', '')} in {answer.get('team', '')}"

    def check(self) -> str:
        self._call("conversations.history", channel=self._channel, oldest="0", limit=1)
        return self.identity()

    def channels(self) -> dict[str, str]:
        listed = self._pages(
            "conversations.list", "channels", types="public_channel,private_channel", exclude_archived="true"
        )
        by_membership = sorted(listed, key=lambda channel: not channel.get("is_member"))
        return {
            found["id"]: f"#{found['name']}" if found.get("is_member") else f"#{found['name']} (invite the bot first)"
            for found in by_membership
        }

    def attach(self, name: str, content: bytes) -> None:
        ticket = self._call("files.getUploadURLExternal", filename=name, length=len(content))
        try:
            self._client.post(ticket["upload_url"], content=content).raise_for_status()
        except httpx.HTTPError:
            raise BoardError("Slack did not take the file with the whole text.", 0) from None
        self._call("files.completeUploadExternal", {"files": [{"id": ticket["file_id"]}], "channel_id": self._channel})

    def post(self, heading: str, content: list[Span], footer: str, nonce: str, *, is_open: bool = True) -> str:
        body = {
            "channel": self._channel,
            "unfurl_links": False,
            "unfurl_media": False,
            **_message(heading, content, footer, _OPEN if is_open else _CLOSED),
        }
        answer = self._call("chat.postMessage", body)
        self._own_id = answer.get("message", {}).get("user", self._own_id)
        return str(answer["ts"])

    def close(self, message: str, content: list[Span], ending: str) -> None:
        self._call(
            "chat.update",
            {"channel": self._channel, "ts": message, **_message("Closed", content, ending, _CLOSED)},
        )

    def react(self, message: str, number: int | None) -> None:
        name = "white_check_mark" if number is None else _KEYCAPS[number]
        self._call(
            "reactions.add", {"channel": self._channel, "timestamp": message, "name": name}, fine="already_reacted"
        )

    def tapped(self, message: str) -> list[tuple[int, str, str]]:
        reactions = self._call("reactions.get", channel=self._channel, timestamp=message, full="true")["message"].get(
            "reactions", ()
        )
        return [
            (_KEYCAPS.index(r["name"]), user, "")
            for r in reactions
            if r["name"] in _KEYCAPS
            for user in r["users"]
            if user != self._own_id
        ]

    def said_after(self, message: str) -> list[Said]:
        found = list(self._pages("conversations.history", "messages", channel=self._channel, oldest=message))
        if self.reads_threads:
            found += self._pages(
                "conversations.replies", "messages", channel=self._channel, ts=message, fine="not_allowed_token_type"
            )
        return [
            Said(
                m["ts"],
                m.get("user", ""),
                m.get("user_profile", {}).get("name", ""),
                _as_typed(m.get("text", "")),
                m["thread_ts"] if m.get("thread_ts", m["ts"]) != m["ts"] else None,
                "bot_id" in m or m.get("user") == self._own_id,
                any(block.get("block_id") == _OPEN for block in m.get("blocks", ())),
            )
            for m in found
            # Joins and the like have a subtype.
            if m["ts"] != message and m.get("subtype") in (None, "thread_broadcast", "bot_message")
        ]

    def hint(self, prompt_message: str, answer_message: str, text: str) -> None:
        body = {
            "channel": self._channel,
            "thread_ts": prompt_message,
            "reply_broadcast": True,
            "text": _escaped(text),
            "mrkdwn": False,
        }
        self._call("chat.postMessage", body)
