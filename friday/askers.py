"""Saying who asks."""

import os


def parent_program() -> str:
    try:
        with open(f"/proc/{os.getppid()}/comm", errors="replace") as name:
            return name.read().strip()
    except OSError:
        return "A script"


def asker_in(name: str, folder: str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    shown = "~" + folder[len(home) :] if f"{folder}/".startswith(f"{home}/") else folder
    return f"{name} in {shown}" if folder else name
