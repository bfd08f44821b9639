"""One run of the hook. Whatever goes wrong, it prints no decision and exits 0: agents read other codes as a verdict."""

import os
import sys

from actors.common.storage.away import is_away
from friday import paths


def _seconds(options: list[str]) -> float:
    words = [word for option in options for word in option.split("=")]
    if words and (len(words) != 2 or words[0] != "--timeout"):
        raise ValueError("it takes only --timeout SECONDS")
    return float(words[1]) if words else 0


def run(options: list[str]) -> None:
    try:
        # Even when it is not needed, so that the agent's write does not fail.
        event = sys.stdin.buffer.read()
        if os.environ.get("FRIDAY_HOOK") != "off" and is_away(paths.data_dir()):
            from friday.hooks.events import decision_on

            sys.stdout.write(decision_on(event, _seconds(options)))
    except Exception as error:  # noqa: BLE001 - the agent's own prompt takes over
        print(f"friday hook decided nothing: {str(error) or 'FRIDAY is not running'}", file=sys.stderr)
