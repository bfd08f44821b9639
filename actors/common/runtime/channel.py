"""What the notifier needs to know of a place that it sends to."""

from collections.abc import Sequence
from typing import Protocol

from actors.messages import Deliver, Span


class Channel(Protocol):
    # The actor that takes Deliver and answers with Delivered.
    actor: str
    has_buttons: bool

    def owns(self, chat: str) -> bool: ...

    def pieces(self, spans: Sequence[Span], reserved: int = 0) -> list[str]:
        """The texts of the messages that show these spans, each with room for `reserved` more characters."""

    def without_markup(self, piece: str) -> str: ...

    def room_of(self, chat: str) -> str:
        """The chats of one room share its limits on rate."""

    def seconds_between_previews(self, chat: str) -> float: ...

    def chat_for_event(self, chat: str) -> str | None:
        """Where an event goes that was set up in `chat`, which may be on another channel."""

    def chat_instead_of(self, request: Deliver) -> str | None:
        """For what a closed chat has refused."""
