"""The way in from Telegram, whichever wire carries it: the owner check, the inbox, and order."""

import itertools
import re
import threading
from collections.abc import Callable
from dataclasses import replace

from actors.common.runtime.actor import Shared
from actors.common.storage.inbox import Inbox
from actors.common.text.answers import verdict_of
from actors.messages import Incoming, Pressed, Turn, telegram_chat


class Intake:
    def __init__(self, shared: Shared, route: Callable[[Incoming | Pressed], None]) -> None:
        self._settings, self._store, self._route = shared.settings, shared.store, route
        self._inbox = Inbox(shared.store)
        self._settled: dict[str, threading.Event] = {}
        # A group that becomes a supergroup changes its id; FRIDAY goes on knowing it by the configured one.
        chats = filter(None, (*shared.settings.telegram_chat_id, shared.settings.questions_chat))
        self._live_ids = {chat: int(self._store.get(f"moved:{chat}") or chat) for chat in chats}

    def admit(self, chat_id: int, topic: int | None, turn: Turn) -> tuple[str, Turn] | None:
        """The chat's name and the turn, if its sender may act there or, as a guest, answer questions."""
        known, settings = (
            next((known for known, live in self._live_ids.items() if live == chat_id), None),
            self._settings,
        )
        owner = turn.sender == chat_id > 0 or turn.sender in settings.telegram_user_id
        if known is None:
            return None
        if owner and known in settings.telegram_chat_id:
            return telegram_chat(known, topic), turn
        listed = str(turn.sender) in settings.remote_questions_user_ids if settings.remote_questions_user_ids else owner
        return (
            (telegram_chat(known, topic), replace(turn, guest=True))
            if listed and known == settings.questions_chat
            else None
        )

    def address(self, chat: str) -> tuple[int, int | None] | None:
        """The id and topic to send to, or None for a chat that is no longer configured."""
        chat_id, _, topic = chat.partition(":")[2].partition("/")
        live = self._live_ids.get(int(chat_id))
        return (live, int(topic) if topic else None) if live else None

    def moved(self, old: int, new: int) -> None:
        for known, live in self._live_ids.items():
            if live == old:
                self._live_ids[known] = new
                self._store.set(f"moved:{known}", str(new))

    @staticmethod
    def mark_overtaken(events: list[Incoming | Pressed | None]) -> list[Incoming | Pressed | None]:
        """A /lock holds for all that came before it in a batch, and a /cancel for what came before it in its chat.

        The order stays, so that an earlier /unlock cannot undo the lock.
        """
        marked: list[Incoming | Pressed | None] = []
        locked, cancelled = False, set()
        for event in reversed(events):
            if event and (locked or event.chat in cancelled):
                marked.append(replace(event, turn=replace(event.turn, overtaken_by="lock" if locked else "cancel")))
            else:
                marked.append(event)
            if isinstance(event, Incoming) and not (
                event.forwarded or event.turn.guest or event.uploads or event.edited
            ):
                command = event.text.lower().split()[:1]
                locked |= command == ["/lock"]
                if command == ["/cancel"] or (verdict_of(event.text) == "cancel" and event.turn.replied_to is None):
                    cancelled.add(event.chat)
        return marked[::-1]

    def take(self, event: Incoming | Pressed, acknowledge: Callable[[], bool], patience: float = 0) -> bool:
        """Record and route an event, once. Wait up to `patience` for its answer, and say whether that was enough."""
        if not self._inbox.record(event.chat, event.turn):
            return True
        # With no record on disk, only Telegram forgetting the update keeps it from running twice.
        if self._store.fault and not acknowledge():
            return True
        if event.turn.sent_at < float(self._store.get("rebuilt_at") or 0) - 1:
            event = replace(event, turn=replace(event.turn, maybe_repeated=True))
        self._settled[event.turn.id] = settled = threading.Event()
        self._route(event)
        answered = settled.wait(patience)
        del self._settled[event.turn.id]
        return answered

    def settle(self, turn_id: str) -> None:
        if settled := self._settled.get(turn_id):
            settled.set()

    def secure(self) -> None:
        """Call before acknowledging what was taken."""
        self._store.sync()


def addressed_to_us(incoming: Incoming, bot_name: str) -> Incoming | None:
    """Drop our own name from "/command@name" and "@name request"; what names another bot is not ours."""
    if mention := re.match(r"(?i)@(\w{1,40}bot)[,:]?\s+", incoming.text):
        if mention[1].lower() != bot_name.lower():
            return None
        cut = mention.end()
        shifted = tuple(replace(e, start=e.start - cut, end=e.end - cut) for e in incoming.entities if e.start >= cut)
        incoming = replace(incoming, text=incoming.text[cut:], entities=shifted)
    first = next(iter(incoming.text.split(maxsplit=1)), "")
    command, at, name = first.partition("@")
    if not (at and incoming.text.startswith("/") and command[1:].isidentifier() and name.lower().endswith("bot")):
        return incoming
    if name.lower() != bot_name.lower():
        return None
    cut = len(name) + 1
    shifted = tuple(
        replace(e, start=e.start - cut, end=e.end - cut) for e in incoming.entities if e.start >= len(first)
    )
    return replace(incoming, text=command + incoming.text[len(first) :], entities=shifted)


def mark_bursts(events: list[Incoming | Pressed | None]) -> list[Incoming | Pressed | None]:
    marked = list(events)
    for at, (event, following) in enumerate(itertools.pairwise(events)):
        is_forward = isinstance(following, Incoming) and following.forwarded
        if isinstance(event, Incoming) and following and is_forward and following.chat == event.chat:
            marked[at] = replace(event, has_forward_behind=True)
    return marked


def join_album(parts: list[Incoming]) -> Incoming:
    """One turn with every file and every caption."""
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        text="\n".join(part.text for part in parts if part.text),
        entities=(),
        forwarded=any(part.forwarded for part in parts),
        uploads=tuple(upload for part in parts for upload in part.uploads),
    )


def code_points(text: str, utf16_offset: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * utf16_offset].decode("utf-16-le", "replace"))
