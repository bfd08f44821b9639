"""Calls to Telegram's Bot API, and what their failures mean."""

import contextlib
import functools
import json
import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

import httpx

from actors.channel.telegram.intake import Intake
from actors.common.runtime.http import timeout, trouble
from actors.common.settings import Settings
from actors.messages import Deliver, Delivered, Keyboard

UPLOAD_SECONDS = 120
TYPING_SECONDS = 4
# An idle connection is dropped after 50 s. That matters only if a call takes longer than FAR_SECONDS.
KEEP_CONNECTION_EVERY = 30
FAR_SECONDS = 0.03
# A local server answers getFile only once it has the whole file.
LOCAL_DOWNLOAD_SECONDS = 1800
_NO_TOPIC = ("thread not found", "TOPIC_CLOSED", "TOPIC_DELETED")
_NO_CHAT = (
    "chat not found",
    "rights to send",
    "CHAT_WRITE_FORBIDDEN",
    "CHAT_RESTRICTED",
    "CHANNEL_PRIVATE",
    *_NO_TOPIC,
)


class ApiError(Exception):
    """`code` is 0 when there was no answer."""

    def __init__(self, code: int, description: str, parameters: dict[str, Any] | None = None) -> None:
        super().__init__(description)
        self.code = code
        self.parameters = parameters or {}


class Api(Protocol):
    """A wire's side of the Bot API's calls."""

    def call(self, method: str, fields: dict[str, Any], *, seconds: float = 15) -> Any: ...
    def upload(
        self, kind: str, fields: dict[str, Any], path: str, name: str, progress: Callable[[int], None]
    ) -> Any: ...
    def download(self, file_id: str) -> Iterator[bytes]: ...


class BotApi:
    def __init__(self, settings: Settings, client: httpx.Client) -> None:
        base = f"{settings.telegram_api_url.rstrip('/')}/bot{settings.telegram_token}"
        # Parsing an address takes a tenth of a call's time.
        self._address_of = functools.cache(lambda method: httpx.URL(f"{base}/{method}"))
        self._files = f"{settings.telegram_api_url.rstrip('/')}/file/bot{settings.telegram_token}"
        self._client = client
        self._is_local = httpx.URL(settings.telegram_api_url).host in ("localhost", "127.0.0.1", "::1")
        self._answered = ("", 0.0)
        self._is_far = False

    def call(self, method: str, fields: dict[str, Any], *, seconds: float = 15, **options: Any) -> Any:
        fields = {name: value for name, value in fields.items() if value is not None}
        if "files" in options:
            options["data"] = {name: v if isinstance(v, str) else json.dumps(v) for name, v in fields.items()}
        else:
            options["json"] = fields
        try:
            response = self._client.post(self._address_of(method), timeout=timeout(seconds), **options)
        except httpx.HTTPError as error:
            raise ApiError(0, trouble(error)) from None
        self._answered = (response.headers.get("date", ""), time.time())
        self._is_far = response.elapsed.total_seconds() > FAR_SECONDS
        try:
            answer = response.json()
            if answer["ok"]:
                return answer["result"]
            raise ApiError(answer["error_code"], answer.get("description", ""), answer.get("parameters"))
        except (ValueError, KeyError, TypeError):
            # A proxy or a captive portal spoke, not Telegram. Only "too large" says anything about the request.
            raise ApiError(413 if response.status_code == 413 else 0, f"HTTP {response.status_code}") from None

    def keep_connection(self) -> None:
        """A new one would make the next reply wait two more round trips."""
        if self._is_far and time.time() - self._answered[1] > KEEP_CONNECTION_EVERY / 2:
            with contextlib.suppress(ApiError):
                self.call("getMe", {})

    def upload(self, kind: str, fields: dict[str, Any], path: str, name: str, progress: Callable[[int], None]) -> Any:
        with open(path, "rb") as content:
            return self.call(f"send{kind.title()}", fields, files={kind: (name, content)}, seconds=UPLOAD_SECONDS)

    def download(self, file_id: str) -> Iterator[bytes]:
        seconds = LOCAL_DOWNLOAD_SECONDS if self._is_local else 15
        path = self.call("getFile", {"file_id": file_id}, seconds=seconds)["file_path"]
        if path.startswith("/"):
            yield from self._from_disk(path)
            return
        try:
            with self._client.stream("GET", f"{self._files}/{path}", timeout=timeout(30)) as response:
                if response.status_code != 200:
                    raise ApiError(response.status_code, f"HTTP {response.status_code}")
                yield from response.iter_bytes()
        except httpx.HTTPError as error:
            raise ApiError(0, trouble(error)) from None

    def _from_disk(self, path: str) -> Iterator[bytes]:
        """A server run with --local names a file without serving it. One elsewhere must not pick files here."""
        if not self._is_local:
            raise ApiError(400, "the Bot API server keeps it on its own disk, so it must run on this machine")
        with open(path, "rb") as file:
            while chunk := file.read(1 << 20):
                yield chunk

    def clock_offset(self) -> float:
        """How far this machine's clock is ahead of Telegram's, where that is more than rounding and delay explain."""
        header, received = self._answered
        try:
            offset = received - parsedate_to_datetime(header).timestamp()
        except ValueError:
            return 0
        return offset if abs(offset) > 10 else 0


def _markup(buttons: Keyboard) -> dict[str, Any]:
    rows = [[{"text": b.label, "callback_data": b.data} for b in row] for row in buttons]
    return {"inline_keyboard": rows}


def _perform(api: Api, request: Deliver, chat_id: int, topic: int | None, progress: Callable[[int], None]) -> Any:
    existing = {"chat_id": chat_id, "message_id": request.message}
    new: dict[str, Any] = {
        "chat_id": chat_id,
        "message_thread_id": topic,
        "disable_notification": request.silent or None,
    }
    if request.op == "typing":
        return api.call("sendChatAction", {**new, "action": "typing"}, seconds=TYPING_SECONDS)
    if request.op == "delete":
        return api.call("deleteMessage", existing)
    if request.op == "disarm":
        return api.call("editMessageReplyMarkup", {**existing, "reply_markup": _markup(())})
    if request.quote:
        new["reply_parameters"] = {"message_id": request.quote, "allow_sending_without_reply": True}
    if file := request.file:
        kind = "photo" if file.photo else "voice" if file.voice else "document"
        return api.upload(kind, new, file.path, file.name, progress)
    text = {
        "text": request.text,
        "parse_mode": "HTML" if request.html else None,
        # Telegram would fetch whatever address the text holds.
        "link_preview_options": {"is_disabled": True},
        "reply_markup": _markup(request.buttons) if request.buttons else None,
    }
    return api.call("editMessageText", existing | text) if request.message else api.call("sendMessage", new | text)


def _judge(request: Deliver, error: ApiError) -> Delivered:
    reason = str(error)
    if error.code == 429:
        return Delivered(request, "wait", seconds=float(error.parameters.get("retry_after", 5)), reason=reason)
    if error.code not in (400, 403, 413):
        return Delivered(request, "offline", reason=reason)
    if error.code == 403 or any(words in reason for words in _NO_CHAT):
        return Delivered(request, "closed", reason=reason)
    if "not modified" in reason:
        return Delivered(request, "done", request.message)
    if request.message and ("not found" in reason or "can't be edited" in reason or "MESSAGE_ID_INVALID" in reason):
        return Delivered(request, "gone", reason=reason)
    # Telegram has many wordings for a form that it dislikes, so any is worth one try in a plainer one.
    fancy = request.file.photo or request.file.voice if request.file else request.op == "text" and request.html
    return Delivered(request, "markup" if fancy and error.code == 400 else "refused", reason=reason)


def deliver(
    api: Api,
    intake: Intake,
    request: Deliver,
    progress: Callable[[int], None] = lambda _: None,
    *,
    in_topic: bool = True,
) -> Delivered:
    address = intake.address(request.chat)
    if address is None:
        return Delivered(request, "refused", reason="that chat is no longer configured")
    chat_id, topic = address
    try:
        result = _perform(api, request, chat_id, topic if in_topic else None, progress)
    except OSError as error:
        return Delivered(request, "refused", reason=error.strerror or str(error))
    except ApiError as error:
        if moved_to := error.parameters.get("migrate_to_chat_id"):
            intake.moved(chat_id, moved_to)
            return Delivered(request, "offline", reason=str(error))
        if in_topic and topic and any(words in str(error) for words in _NO_TOPIC):
            return deliver(api, intake, request, progress, in_topic=False)
        return _judge(request, error)
    return Delivered(request, "done", result.get("message_id") if isinstance(result, dict) else request.message)
