"""What FRIDAY says unasked.

An event is published in the transaction that changes its cause, and the notifier takes it in the transaction that
queues it, so a crash can neither lose nor repeat one.
"""

import errno
import shutil
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, Literal

from actors.common.runtime import clock
from actors.common.runtime.spool import spool_path
from actors.common.settings import Settings
from actors.common.storage.serialising import from_json, to_json
from actors.common.storage.store import Store
from actors.common.text.formatting import italic, lines
from actors.common.text.notices import Notice, body_of
from actors.common.text.quantities import size
from actors.common.toolkit.refusal import Refusal
from actors.messages import Attachment, Body, Keyboard, Source, Subject, new_id
from supervisors.record import record

LATE_AFTER = 60


@record
class Event:
    kind: Literal["reminder_fired", "goal_check_in", "goal_at_risk", "trigger", "script", "inbound"]
    chat: str
    body: Body
    due: float
    # An event that is still undelivered gives way to a later one with the same key.
    key: str = field(default_factory=new_id)
    buttons: Keyboard = ()
    files: tuple[Attachment, ...] = ()
    # An alarm rings in quiet hours too.
    loud: bool = False
    silent: bool = False
    subjects: tuple[Subject, ...] = ()
    # For a command's output: what a reply would say of where it came from.
    source: Source = Source.OWNER
    named_paths: tuple[str, ...] = ()


def _copy_if_there_is_room(settings: Settings, source: Path) -> Path:
    copy = None
    try:
        copy = spool_path(settings)
        return shutil.copyfile(source, copy)
    except OSError as error:
        if copy:
            copy.unlink()
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        return source


def script_event(settings: Settings, request: Mapping[str, Any]) -> Event:
    """What `friday notify` asks for. The script may remove its files, so they are copied if there is room."""
    if not (settings.telegram_chat_id or settings.discord_webhook_url):
        raise Refusal("There is nowhere to send it. Run friday init for Telegram, or set FRIDAY_DISCORD_WEBHOOK_URL.")
    files, notes = [], []
    for source in map(Path, request["files"]):
        try:
            if 0 < (length := source.stat().st_size) <= settings.largest_upload:
                files.append(Attachment(str(_copy_if_there_is_room(settings, source)), source.name))
            else:
                notes.append(f"📎 {source} is {f'{size(length)}, too large to send' if length else 'empty'}.")
        except OSError as error:
            raise Refusal(f"{source}: {error.strerror}.") from None
    notice = Notice(request["text"], request["title"], request["listing"], request["priority"])
    body = lines(body_of(notice), *notes, italic(f"— {request['host']}") if request["host"] else None)
    silent = notice.is_silent or request["silent"]
    return Event(
        "script", settings.home_chat, body, clock.now(), files=tuple(files), loud=notice.is_urgent, silent=silent
    )


class Events:
    def __init__(self, store: Store) -> None:
        self._store = store

    def publish(self, event: Event) -> None:
        """Then send the notifier a Published."""
        self._store.execute("INSERT OR REPLACE INTO events VALUES (?, ?)", (event.key, to_json(event)))

    def pending(self) -> list[Event]:
        return [
            from_json(row["event"], Event) for row in self._store.execute("SELECT event FROM events ORDER BY rowid")
        ]

    def remove(self, key: str) -> None:
        self._store.execute("DELETE FROM events WHERE key = ?", (key,))
