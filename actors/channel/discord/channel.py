"""Discord's webhook as the notifier sees it. It takes events, and nothing else."""

import math
from collections.abc import Sequence

from actors.channel.discord.markdown import DISCORD_LIMIT, discord_pieces
from actors.common.settings import Settings
from actors.messages import DISCORD, Deliver, Span


class WebhookChannel:
    actor = DISCORD
    has_buttons = False

    def __init__(self, settings: Settings) -> None:
        self._is_configured = bool(settings.discord_webhook_url)

    def owns(self, chat: str) -> bool:
        return chat == DISCORD

    def pieces(self, spans: Sequence[Span], reserved: int = 0) -> list[str]:
        return list(discord_pieces(spans, DISCORD_LIMIT - reserved))

    def without_markup(self, piece: str) -> str:
        return piece

    def room_of(self, chat: str) -> str:
        return chat

    def seconds_between_previews(self, chat: str) -> float:
        return math.inf

    def chat_for_event(self, chat: str) -> str | None:
        return DISCORD if self._is_configured else None

    def chat_instead_of(self, request: Deliver) -> str | None:
        return None
