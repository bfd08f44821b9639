"""Telegram over MTProto. It answers to the Bot API's method names, so all above the wire is shared."""

import asyncio
import concurrent.futures
import contextlib
import hashlib
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from typing import Any, TypeVar

from pyrogram import Client, errors
from pyrogram.connection import Connection
from pyrogram.file_id import FileId

from actors.channel.telegram.botapi import ApiError
from actors.channel.telegram.mtproto_calls import Calls
from actors.channel.telegram.mtproto_feed import Feed
from actors.common.settings import Settings
from actors.common.storage.store import Store

T = TypeVar("T")

LOGIN_SECONDS = 40
# A transfer has no deadline as a whole, only between its parts.
STALL_SECONDS = 120
_AS_THE_BOT_API_SAYS = {
    "MESSAGE_NOT_MODIFIED": "message is not modified",
}


def _api_error(error: errors.RPCError) -> ApiError:
    name = str(error.ID or error.value)
    if isinstance(error, errors.Flood):
        return ApiError(429, name, {"retry_after": getattr(error, "seconds", None) or 5})
    if name.startswith("ACCESS_TOKEN"):
        return ApiError(401, name)
    if name.startswith("API_ID"):
        return ApiError(0, "it rejects FRIDAY_TELEGRAM_API_ID or FRIDAY_TELEGRAM_API_HASH", {"retry_after": 300})
    # A fresh login cannot write to the owner until it has met them, so that is worth waiting for.
    lasting = error.CODE in (400, 403) and name != "PEER_ID_INVALID"
    return ApiError(error.CODE or 0 if lasting else 0, _AS_THE_BOT_API_SAYS.get(name, name))


class Mtproto:
    """The client lives on an event loop of its own. Every method here is for other threads, and blocks."""

    def __init__(self, settings: Settings, store: Store) -> None:
        logging.getLogger("pyrogram").setLevel(logging.CRITICAL)
        self._settings, self._folder = settings, settings.data_dir / "mtproto"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        # The library would ignore a changed token, and go on as the old bot.
        self._name = hashlib.sha256(settings.telegram_token.encode()).hexdigest()[:16]
        self._client: Any = None
        self._waiting: set[concurrent.futures.Future[Any]] = set()
        self._closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="mtproto", daemon=True)
        self._thread.start()
        self.feed = Feed(
            store,
            self._name,
            self._folder,
            settings.telegram_poll_seconds,
            lambda query: self._run(self._calls().invoke(query), 20),
            lambda chat: self._run(self._calls().peer(chat), 20),
        )

    def _calls(self) -> Calls:
        if self._client is None:
            raise ApiError(0, "not connected yet")
        return Calls(self._client)

    def _run(self, work: Coroutine[Any, Any, T], seconds: float | None) -> T:
        if self._closed:
            work.close()
            raise ApiError(0, "closed")
        self._waiting.add(future := asyncio.run_coroutine_threadsafe(work, self._loop))
        try:
            return future.result(seconds)
        except errors.Unauthorized as error:
            self._forget_login()
            raise ApiError(0, f"the login has ended: {error.ID}") from None
        except errors.RPCError as error:
            raise _api_error(error) from None
        except FileNotFoundError:
            raise
        except (OSError, concurrent.futures.CancelledError) as error:
            raise ApiError(0, str(error) or "timed out") from None
        finally:
            future.cancel()
            self._waiting.discard(future)

    async def _log_in(self) -> None:
        settings = self._settings
        host, _, port = settings.telegram_mtproto_address.rpartition(":")

        def factory(**options: Any) -> Connection:
            return Connection(**options | ({"server_address": host, "port": int(port)} if host else {}))

        client: Any = Client(
            self._name,
            settings.telegram_api_id,
            settings.telegram_api_hash,
            workdir=self._folder,
            proxy=settings.proxy.replace("socks5h:", "socks5:") or None,
            workers=1,
            sleep_threshold=0,
            max_concurrent_transmissions=3,
            connection_factory=factory,
        )
        # The library's dispatcher does not keep order, and loses or replays what came while it was away.
        client.handle_updates = partial(self._on_updates, client)
        client.connect_handler = self._on_connect
        try:
            if not await client.connect():
                await client.sign_in_bot(settings.telegram_token)
                await client.storage.save()
        except BaseException:
            await self._disconnect(client)
            raise
        finally:
            for path in self._folder.glob(f"{self._name}.*"):
                path.chmod(0o600)
        self._client = client

    async def _on_updates(self, client: Any, updates: Any) -> None:
        await client.fetch_peers([*getattr(updates, "users", ()), *getattr(updates, "chats", ())])
        self.feed.push(updates)
        await client.storage.save()

    async def _on_connect(self, client: Any, session: Any) -> None:
        if not session.is_media:
            self.feed.fell_behind()

    @staticmethod
    async def _disconnect(client: Any) -> None:
        for session in filter(None, (client.session, *client.media_sessions.values(), *client.sessions.values())):
            await session.stop()
        with contextlib.suppress(AttributeError, RuntimeError):
            await client.storage.save()
            await client.storage.close()

    def _log_out(self) -> None:
        client, self._client = self._client, None
        if client:
            with contextlib.suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(self._disconnect(client), self._loop).result(2)

    def _forget_login(self) -> None:
        self._log_out()
        for path in self._folder.glob(f"{self._name}.session*"):
            path.unlink()

    def poll(self, method: str, fields: dict[str, Any], seconds: float) -> Any:
        if self._client is None:
            self._run(self._log_in(), LOGIN_SECONDS)
        return self.feed.updates(fields) if method == "getUpdates" else self.call(method, fields)

    def call(self, method: str, fields: dict[str, Any], *, seconds: float = 15, **options: Any) -> Any:
        given = {name: value for name, value in fields.items() if value is not None}
        return self._run(getattr(self._calls(), method)(**given), seconds + 5)

    def upload(self, kind: str, fields: dict[str, Any], path: str, name: str, progress: Callable[[int], None]) -> Any:
        return self._run(self._calls().upload(kind, path, name, progress, **fields), None)

    def download(self, file_id: str) -> Iterator[bytes]:
        chunks = self._calls().client.get_file(FileId.decode(file_id))

        async def following() -> bytes:
            return await anext(chunks, b"")

        try:
            while chunk := self._run(following(), STALL_SECONDS):
                yield chunk
        finally:
            asyncio.run_coroutine_threadsafe(chunks.aclose(), self._loop)

    def clock_offset(self) -> float:
        offset = time.time() - self._client.server_time if self._client else 0
        return offset if abs(offset) > 10 else 0

    def hang_up(self) -> None:
        self.feed.close()

    def close(self) -> None:
        self._closed = True
        for future in list(self._waiting):
            future.cancel()
        self._log_out()
        self._loop.call_soon_threadsafe(self._loop.stop)
