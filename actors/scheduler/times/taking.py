"""Finding the time in a request of any wording."""

import re

from actors.common.toolkit.said import Said
from actors.scheduler.times.words import read, read_loosely


def take_time(said: Said) -> str:
    def is_time(run: str) -> bool:
        has_loose_end = re.search(r"(?i)^(?:to|of|for|and|me) |\b(?:to|at|on|in|for|the|a|and|of)$", run)
        return not has_loose_end and read(run) is not None

    return said.take_longest(is_time) or said.take_longest(lambda run: re.match(r"\d", run) and read_loosely(run), 4)
