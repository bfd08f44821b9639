"""Opening the board that the settings name."""

import httpx

from actors.channel.board import Asking, Board
from actors.channel.discord.board import Discord
from actors.channel.slack.board import Slack
from actors.common.settings import Settings
from actors.common.storage.store import Store
from actors.messages import Prompt


def open_board(settings: Settings, client: httpx.Client) -> Board:
    if settings.remote_questions_channel == "slack":
        return Slack(client, settings.slack_api_url, settings.slack_token, settings.remote_questions_channel_id)
    return Discord(client, settings.discord_api_url, settings.discord_token, settings.remote_questions_channel_id)


def asking(prompt: Prompt, settings: Settings, store: Store, client: httpx.Client, *, anyone: bool = False) -> Asking:
    users = None if anyone else settings.remote_questions_user_ids
    return Asking(open_board(settings, client), prompt, settings, store, users)
