"""Keeping a chat's plain messages in order while an earlier one is transcribed or classified."""

from collections.abc import Callable
from dataclasses import replace

from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import fail
from actors.messages import Incoming
from actors.router.chat_state import Chats


class Line:
    def __init__(self, router: FridayActor, chats: Chats, take_due: Callable[[Incoming], None]) -> None:
        self._router = router
        self._chats = chats
        self._take_due = take_due
        # By turn: where the chat was when it was sent. An /on that is sent later does not wait.
        self.sent_on: dict[str, str] = {}

    def _note_host(self, incoming: Incoming) -> None:
        self.sent_on.setdefault(incoming.turn.id, Whereabouts(self._router.store).host_of(incoming.chat))

    def join(self, incoming: Incoming) -> None:
        self._router.hold(incoming.turn.id)
        self._chats[incoming.chat].in_line.append(incoming)
        self._note_host(incoming)

    def hold_up(self, incoming: Incoming, *, is_due: bool) -> None:
        """What comes after this waits until `move_on`."""
        line = self._chats[incoming.chat].in_line
        line.insert(0 if is_due else len(line), incoming.turn.id)
        self._note_host(incoming)

    def move_on(self, chat: str, turn_id: str) -> None:
        line = self._chats[chat].in_line
        if turn_id in line:
            line.remove(turn_id)
        if turn_id not in line:
            self.sent_on.pop(turn_id, None)
        while line and isinstance(waiting := line[0], Incoming):
            line.popleft()
            self._take_due(waiting)

    def drop(self, chat: str) -> None:
        line = self._chats[chat].in_line
        dropped = fail("🚫 Dropped, while it waited behind an earlier message. Nothing was run.")
        while line:
            if isinstance(waiting := line.popleft(), Incoming):
                self._router.respond(waiting, replace(dropped, as_new_message=True))
                self._router.release(waiting.turn.id)
                self.sent_on.pop(waiting.turn.id, None)
