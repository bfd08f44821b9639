"""What FRIDAY's tools may ask of the process that runs them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from actors.common.settings import Settings
from actors.common.toolkit.refusal import Refusal


def _not_a_service(*_: str) -> NoReturn:
    raise Refusal("That needs the service. Start it with: friday run")


@dataclass
class Upkeep:
    # /settings puts others in their place.
    settings: Settings
    # What was wrong in the settings at the start, and so is left out.
    faults: tuple[str, ...] = ()
    # Runs `friday settings` with these words, as a new start would see things. It returns the output, or refuses.
    settings_command: Callable[..., str] = _not_a_service
    # Given the chat to report back to.
    restart: Callable[[str], None] = _not_a_service
    is_restarting: bool = False
