"""Telegram as the notifier sees it."""

from collections.abc import Sequence

from actors.channel.telegram.markup import to_html, without_markup
from actors.common.settings import Settings
from actors.common.text.splitting import TELEGRAM_LIMIT, split
from actors.messages import TELEGRAM, Deliver, Span, telegram_chat

# Telegram's guide rates are one message a second in a chat, and twenty a minute in a group.
PREVIEW_GAP = 1.0
GROUP_PREVIEW_GAP = 3.0


def _is_group(chat: str) -> bool:
    return chat.startswith("telegram:-")


class TelegramChannel:
    actor = TELEGRAM
    has_buttons = True

    def __init__(self, settings: Settings) -> None:
        self._configured = [telegram_chat(chat_id) for chat_id in settings.telegram_chat_id]

    def owns(self, chat: str) -> bool:
        return chat.startswith("telegram:")

    def pieces(self, spans: Sequence[Span], reserved: int = 0) -> list[str]:
        return [to_html(piece) for piece in split(spans, TELEGRAM_LIMIT - reserved)]

    def without_markup(self, piece: str) -> str:
        return without_markup(piece)

    def room_of(self, chat: str) -> str:
        return chat.partition("/")[0]

    def seconds_between_previews(self, chat: str) -> float:
        return GROUP_PREVIEW_GAP if _is_group(chat) else PREVIEW_GAP

    def chat_for_event(self, chat: str) -> str | None:
        """What was set up in the terminal, or in a chat that is no longer configured, goes to the home chat."""
        return chat if self.room_of(chat) in self._configured else next(iter(self._configured), None)

    def chat_instead_of(self, request: Deliver) -> str | None:
        """An event may go to any other chat. An answer is not for another group to read."""
        others = (chat for chat in self._configured if chat != self.room_of(request.chat))
        return next((chat for chat in others if request.due or not _is_group(chat)), None)
