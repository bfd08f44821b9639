"""Typing to an idle agent in its tmux pane."""

import contextlib
import os
from typing import NamedTuple

import psutil

from actors.common.machine.portable import tmux
from actors.common.machine.portable.visit import Refused, Visit

_HERE = Visit("/", [], lambda: None)


class OwnPane(NamedTuple):
    id: str
    front: str

    @classmethod
    def find(cls, pane: str) -> "OwnPane | None":
        """TMUX_PANE is inherited by all that starts in a pane, so the agent must be seen to be in front there."""
        with contextlib.suppress(Refused, psutil.Error, OSError):
            agent = next((parent for parent in psutil.Process().parents() if parent.terminal()), None)
            if pane and agent and (seen := tmux.look(_HERE, pane)).group == str(os.getpgid(agent.pid)):
                return cls(pane, seen.front)
        return None

    def type(self, instruction: str) -> str:
        """What went wrong, or nothing."""
        try:
            if tmux.type_line(_HERE, self.id, self.front, " ".join(instruction.split()), is_secret=False):
                return ""
        except Refused as refused:
            return str(refused)
        return f"Your reply did not appear, so I did not press Enter. /attach {self.id} shows why."
