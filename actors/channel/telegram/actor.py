"""The Telegram actor: polls beside its mailbox, and makes the notifier's API calls."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Any

from actors.channel.telegram.botapi import KEEP_CONNECTION_EVERY, Api, ApiError, BotApi, deliver
from actors.channel.telegram.intake import Intake
from actors.channel.telegram.menu import menu_of
from actors.channel.telegram.poller import Poller, Trouble
from actors.channel.telegram.source import LongPoll
from actors.common.runtime.actor import Shared
from actors.common.runtime.retry import backoff, retry
from actors.common.runtime.spool import spool_path
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.settings import MTPROTO_HINT
from actors.common.text.quantities import size
from actors.common.toolkit.refusal import Refusal
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    CatalogueChanged,
    Deliver,
    Download,
    Offline,
    Online,
    Request,
    Served,
    Settled,
    Show,
    Upload,
)
from supervisors.actor import Link

WARN_EVERY = 3600
DOWNLOAD_ATTEMPTS = 3
TOO_BIG = f"Telegram's Bot API gives bots files of up to 20 MB. {MTPROTO_HINT}"


def _wait_after_download(error: ApiError, failures: int) -> float | None:
    is_lasting = error.code == 400 and "temporarily unavailable" not in str(error)
    if is_lasting or failures == DOWNLOAD_ATTEMPTS:
        return None
    return float(error.parameters.get("retry_after", backoff(failures, 0.3, 3, 3)))


class TelegramActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._api: Api = BotApi(self.settings, shared.http)
        # Once recorded, a turn must reach the router even if this actor has just been replaced. If the router is, the
        # next one answers for it.
        self._intake = Intake(shared, lambda event: self.supervisor.send(ROUTER, event, ROUTER))
        self._poller = Poller(self.settings, self._intake, LongPoll(self.settings, self.supervisor.timers), self)
        self._threads: list[threading.Thread] = []
        self._ever_connected = self._menu_set = False
        self._warned_at: dict[str, float] = {}

    def open(self) -> None:
        if not self.settings.uses_mtproto:
            self._threads.append(self.beside(self._poller.run))
            self.later(KEEP_CONNECTION_EVERY, self._keep_connections)
            return
        from actors.channel.telegram.mtproto import Mtproto

        self._api = wire = Mtproto(self.settings, self.store)
        old, self._poller = self._poller, Poller(self.settings, self._intake, wire, self)

        def run() -> None:
            # A first login starts from now. What was sent before it is still with the Bot API.
            if wire.feed.is_new:
                old.drain()
            self._poller.run()

        self._threads.append(self.beside(run))

    def _keep_connections(self) -> None:
        """Two, since a tap is acknowledged while its answer is sent."""
        if isinstance(self._api, BotApi):
            self.beside(self._api.keep_connection)
            self.beside(self._api.keep_connection)
            self.later(KEEP_CONNECTION_EVERY, self._keep_connections)

    def close(self) -> None:
        super().close()
        self._poller.close()
        # Waiting for sends to be confirmed keeps the next start from repeating them.
        deadline = time.monotonic() + 2
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def detail(self) -> str:
        return self._poller.detail()

    def receive(self, message: object) -> None:
        match message:
            case Deliver():
                sending = self.beside(lambda: self._deliver(message))
                self._threads = [*filter(threading.Thread.is_alive, self._threads), sending]
            case Settled(turn_id):
                self._intake.settle(turn_id)
            case CatalogueChanged():
                self.beside(self._set_menu)
            case _:
                super().receive(message)

    def _deliver(self, request: Deliver) -> None:
        key, shown_at = f"upload.{request.row}", [time.monotonic()]

        def progress(done: int) -> None:
            if request.file and time.monotonic() - shown_at[-1] > 1:
                shown_at.append(time.monotonic())
                self.send(NOTIFIER, Show(request.chat, (f"⬆️ {request.file.name}: {size(done)}",), key, "preview"))

        # Reported even if this actor has been replaced meanwhile: the message is in the chat all the same.
        self.supervisor.send(NOTIFIER, deliver(self._api, self._intake, request, progress))
        if shown_at[1:]:
            self.supervisor.send(NOTIFIER, Show(request.chat, (), key))

    def serve(self, task: Task, request: Request[Any]) -> Served:
        assert isinstance(request, Download)
        upload, path = request.upload, spool_path(self.settings)
        try:
            retry(lambda: self._save(task, upload, path), ApiError, _wait_after_download, task.pause)
        except BaseException as error:
            path.unlink()
            if not isinstance(error, ApiError):
                raise
            if "too big" in str(error):
                raise Refusal(f"{upload.name} is {size(upload.size)}. {TOO_BIG}") from None
            raise Refusal(f"I could not download {upload.name}: {error}.") from None
        return str(path)

    def _save(self, task: Task, upload: Upload, path: Path) -> None:
        with path.open("wb") as file:
            for chunk in self._api.download(upload.ref):
                file.write(chunk)
                task.progress(f"⬇️ {upload.name}: {size(file.tell())} of {size(upload.size)}", after=1)
            if file.tell() < upload.size:
                raise ApiError(0, "the download was cut short")

    # The poller calls these on its own thread.

    def connected(self) -> None:
        self._ever_connected = True
        self.log.info("connected to Telegram")
        self.send(NOTIFIER, Online())
        self.send(GATE, Online())
        if not self._menu_set and self.shared.mode == "full":
            self.beside(self._set_menu)

    def troubled(self, cause: str) -> None:
        if cause is Trouble.BAD_TOKEN and not self._ever_connected and not self.restarted:
            self.shared.give_up(cause)
            return
        self.log.warning(cause)
        self.send(GATE, Offline(cause))
        now = time.monotonic()
        if (
            cause in (Trouble.SECOND_POLLER, Trouble.WEBHOOK)
            and now - self._warned_at.get(cause, -WARN_EVERY) >= WARN_EVERY
        ):
            self._warned_at[cause] = now
            self.send(NOTIFIER, Show(self.settings.home_chat, (f"⚠️ {cause}",)))

    def pressed(self, query_id: str) -> None:
        self.beside(lambda: self._try("answerCallbackQuery", {"callback_query_id": query_id}))

    def _set_menu(self) -> None:
        self._menu_set = self._try("setMyCommands", {"commands": menu_of(self.shared.catalogue)})

    def _try(self, method: str, fields: dict[str, Any]) -> bool:
        with contextlib.suppress(ApiError):
            return bool(self._api.call(method, fields))
        return False
