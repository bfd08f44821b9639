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
    "token(?!s)": "telegram_token",
    "chat": "telegram_chat_id",
    "user|owner|allow": "telegram_user_id",
    "(?<![bc])lock|^auto": "auto_lock_minutes",
    "listen": "listen",
    "proxy": "proxy",
    "llm_(?!fallback).*(?:url|endpoint|host|address|server|base)": "llm_base_url",
    "fallback.*(?:url|endpoint|host|address|server|base)": "llm_fallback_base_url",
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


def no_such_setting(name: str, where: str, spelled: str = "") -> str:
    """What does not look like a name is not repeated, since it may be a secret."""
    shown = f", {spelled or name}" if re.fullmatch(r"[a-z_]{1,50}", name) else ""
    near = near_matches(name, KINDS)
    return f"{where}{shown}: there is no such setting." + (f" Did you mean {near[0]}?" if near else "")


def spelled_like(names: Iterable[str]) -> frozenset[str]:
    return frozenset(near for name in names for near in near_matches(name, KINDS, _NEARLY_THE_SAME)[:1])


def meant_by(*names: str, loosely: bool = True) -> frozenset[str]:
    """The settings that these names, however badly typed, may stand for."""
    meant: set[str] = set()
    for name in names:
        by_word = [setting for word, setting in _TELLING_WORDS.items() if re.search(word, name)]
        meant.update(spelled_like([name]) or by_word or (near_matches(name, KINDS)[:1] if loosely else []))
    return frozenset(meant)
