"""Discord's REST API, as far as questions need it."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx

from actors.channel.board import BoardError, Said
from actors.channel.discord.markdown import discord_pieces
from actors.common.runtime.http import trouble
from actors.common.text.formatting import discord_literal
from actors.common.text.prompt_texts import KEYCAPS
from actors.messages import Span

USER_AGENT = "DiscordBot (friday-assistant, 1)"
NO_MENTIONS: dict[str, list[str]] = {"parse": []}
_OPEN, _CLOSED = 0x5865F2, 0x99AAB5


def pause_asked(response: httpx.Response) -> float:
    """How long Discord asks to be left alone."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        if response.status_code == 429:
            return float(response.json()["retry_after"])
        if response.headers.get("x-ratelimit-remaining") == "0":
            return float(response.headers["x-ratelimit-reset-after"])
    return 5 if response.status_code == 429 else 0


def _embeds(title: str, content: list[Span], footer: str, colour: int) -> list[dict[str, Any]]:
    embeds: list[dict[str, Any]] = [{"description": piece, "color": colour} for piece in discord_pieces(content)]
    embeds[0]["title"], embeds[-1]["footer"] = title, {"text": footer}
    return embeds


class Discord:
    def __init__(self, client: httpx.Client, url: str, token: str, channel: str = "") -> None:
        self._client, self._url, self.place = client, url.rstrip("/"), f"discord:{channel}"
        self._headers = {"Authorization": f"Bot {token}", "User-Agent": USER_AGENT}
        self._messages = f"/channels/{channel}/messages"
        self._free_at: dict[str, float] = {}

    def _call(
        self,
        method: str,
        path: str,
        needs: str = "",
        json: Any = None,
        *,
        files: Any = None,
        may_be_gone: bool = False,
        **query: Any,
    ) -> Any:
        time.sleep(min(max(self._free_at.get(method, 0) - time.monotonic(), 0), 5))
        try:
            response = self._client.request(
                method, self._url + path, headers=self._headers, json=json, files=files, params=query or None
            )
            answer = response.json() if response.content else {}
        except httpx.HTTPError as error:
            raise BoardError(f"Discord cannot be reached ({trouble(error)}).", 0) from None
        except ValueError:
            raise BoardError(f"Discord cannot be reached (HTTP {response.status_code}).", 0) from None
        if response.is_success or (may_be_gone and response.status_code == 404):
            self._free_at[method] = time.monotonic() + pause_asked(response)
            return answer
        if response.status_code == 429 or response.is_server_error:
            raise BoardError(f"Discord is not taking requests (HTTP {response.status_code}).", pause_asked(response))
        if response.status_code == 401:
            raise BoardError("Discord rejects the bot token.")
        if response.status_code == 403:
            lacking = "View Channel" if answer.get("code") == 50001 else needs
            raise BoardError(f"The Discord bot lacks a permission in that channel: {lacking or answer.get('message')}.")
        raise BoardError(f"Discord refused: {answer.get('message', response.status_code)}.")

    def _pages(self, path: str, needs: str = "", after: str = "0", limit: int = 100, **query: Any) -> Iterator[Any]:
        while True:
            yield from (page := self._call("GET", path, needs, after=after, limit=limit, **query))
            if len(page) < limit:
                return
            after = max((entry["id"] for entry in page), key=int)

    def identity(self) -> str:
        return str(self._call("GET", "/users/@me")["username"])

    def check(self) -> str:
        # Without the permission a list of messages is just empty, and only fetching one is refused.
        if last := self._call("GET", self._messages.removesuffix("/messages")).get("last_message_id"):
            self._call("GET", f"{self._messages}/{last}", "Read Message History", may_be_gone=True)
        return self.identity()

    def servers(self) -> dict[str, str]:
        return {guild["id"]: guild["name"] for guild in self._pages("/users/@me/guilds", limit=200)}

    def channels(self, server: str) -> dict[str, str]:
        listed = self._call("GET", f"/guilds/{server}/channels")
        return {channel["id"]: f"#{channel['name']}" for channel in listed if channel["type"] in (0, 5)}

    def attach(self, name: str, content: bytes) -> None:
        self._call("POST", self._messages, "Send Messages or Attach Files", files={"files[0]": (name, content)})

    def post(self, heading: str, content: list[Span], footer: str, nonce: str, *, is_open: bool = True) -> str:
        # With the nonce, a retry after a lost answer makes no second message.
        body = {
            "embeds": _embeds(heading, content, footer, _OPEN if is_open else _CLOSED),
            "allowed_mentions": NO_MENTIONS,
            "nonce": nonce,
            "enforce_nonce": True,
        }
        return str(self._call("POST", self._messages, "Send Messages or Embed Links", body)["id"])

    def close(self, message: str, content: list[Span], ending: str) -> None:
        self._call(
            "PATCH",
            f"{self._messages}/{message}",
            json={"embeds": _embeds("Closed", content, ending, _CLOSED), "allowed_mentions": NO_MENTIONS},
        )

    def react(self, message: str, number: int | None) -> None:
        emoji = quote("✅" if number is None else KEYCAPS[number])
        self._call("PUT", f"{self._messages}/{message}/reactions/{emoji}/@me", "Add Reactions or Read Message History")

    def tapped(self, message: str) -> list[tuple[int, str, str]]:
        found = []
        for reaction in self._call("GET", f"{self._messages}/{message}", "Read Message History").get("reactions", ()):
            if (emoji := reaction["emoji"]["name"]) in KEYCAPS and reaction["count"] > reaction.get("me", False):
                path = f"{self._messages}/{message}/reactions/{quote(emoji)}"
                # Super reactions are listed apart, as kind 1.
                for kind in (0, 1) if reaction.get("count_details", {}).get("burst") else (0,):
                    users = self._pages(path, type=kind)
                    found += [
                        (KEYCAPS.index(emoji), user["id"], user.get("username", ""))
                        for user in users
                        if not user.get("bot")
                    ]
        return found

    def said_after(self, message: str) -> list[Said]:
        return [
            Said(
                m["id"],
                m["author"]["id"],
                m["author"].get("username", ""),
                m["content"] or None,
                m.get("message_reference", {}).get("message_id"),
                by_bot := bool(m["author"].get("bot")),
                by_bot and any(embed.get("color") == _OPEN for embed in m.get("embeds", ())),
            )
            for m in self._pages(self._messages, "Read Message History", after=message)
            # Pins, joins and new threads are messages too.
            if m.get("type", 0) in (0, 19)
        ]

    def hint(self, prompt_message: str, answer_message: str, text: str) -> None:
        reference = {"message_id": answer_message, "fail_if_not_exists": False}
        self._call(
            "POST",
            self._messages,
            json={"content": discord_literal(text), "message_reference": reference, "allowed_mentions": NO_MENTIONS},
        )
