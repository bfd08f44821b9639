"""Faults in the settings, and which settings each may be about. No message repeats a value."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from actors.common.text.spelling import near_matches
from friday.config.values import KINDS

# These say where the bot token goes, so with a fault in one, not even the owner is told.
WAY_TO_TELEGRAM = frozenset({"telegram_api_url", "proxy"})
WHO_MAY_ACT = WAY_TO_TELEGRAM | {
    "telegram_token",
    "telegram_chat_id",
    "telegram_user_id",
    "auto_lock_minutes",
    "listen",
    "remote_questions_channel",
    "remote_questions_channel_id",
    "remote_questions_user_ids",
    "slack_api_url",
    "discord_api_url",
}
# A name that is like no setting's, but holds one of these words, was probably meant for this one.
_TELLING_WORDS = {
    "token": "telegram_token",
    "chat": "telegram_chat_id",
    "user|owner|allow": "telegram_user_id",
    "(?<![bc])lock|^auto_": "auto_lock_minutes",
    "listen": "listen",
    "proxy": "proxy",
}
_NEARLY_THE_SAME = 0.8


class Fault(NamedTuple):
    text: str
    settings: frozenset[str]

    @property
    def is_about_who_may_act(self) -> bool:
        return bool(self.settings & WHO_MAY_ACT)


class SettingsError(Exception):
    pass


def no_such_setting(name: str, where: str) -> str:
    near = near_matches(name, KINDS)
    return f"{where}: there is no such setting." + (f" Did you mean {near[0]}?" if near else "")


def spelled_like(names: Iterable[str]) -> frozenset[str]:
    return frozenset(near for name in names for near in near_matches(name, KINDS, _NEARLY_THE_SAME)[:1])


def meant_by(name: str) -> frozenset[str]:
    """The settings that a name, however badly typed, may stand for."""
    by_word = (setting for word, setting in _TELLING_WORDS.items() if re.search(word, name))
    return spelled_like([name]) or frozenset(by_word)
