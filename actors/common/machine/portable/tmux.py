"""Errands on the owner's tmux panes. None attaches a client, so nothing is resized or switched at the desk."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
import termios
import time
from typing import NamedTuple

from actors.common.machine.portable.visit import Refused, Visit

ECHO_WITHIN = 2
# Some programs take an Enter that comes with pasted text as a line break.
_BEFORE_ENTER = 0.5
SHELLS = ("bash", "zsh", "fish")
_LONGEST_COMPARED = 12
_NO_SERVER = ("no server running", "error connecting to")
_NAME = "#{session_name}:#{window_index}.#{pane_index}"
_STATE = (
    "pid pane_pid pane_tty pane_width pane_height cursor_x cursor_y cursor_flag keypad_cursor_flag alternate_on "
    "pane_in_mode pane_synchronized pane_input_off pane_dead pane_current_command"
)
_OBSTACLES = {
    "pane_dead": "Its program has ended",
    "pane_in_mode": "Someone is scrolling or choosing in that pane",
    "pane_synchronized": "That window passes keys to all of its panes",
    "pane_input_off": "Input to that pane is turned off",
}


class Pane(NamedTuple):
    id: str
    name: str
    program: str
    folder: str


class Look(NamedTuple):
    program: str
    # It changes with the program in front, even to another of the same name.
    front: str
    group: str
    # With the escape sequences of its colours.
    screen: str
    columns: int
    rows: int
    cursor: tuple[int, int]
    shows_cursor: bool
    is_full_screen: bool
    has_application_keys: bool
    reads_keys: bool
    echoes: bool
    # Why nothing can be typed, if so.
    obstacle: str


def _tmux(*words: str, given: bytes = b"") -> str:
    if not shutil.which("tmux"):
        raise Refused("tmux is not installed there.")
    try:
        done = subprocess.run(["tmux", "-u", *words], input=given, capture_output=True, timeout=10, cwd="/")
    except subprocess.TimeoutExpired:
        raise Refused("tmux does not answer.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        is_gone = said.startswith((*_NO_SERVER, "can't find", "server exited", "no current target"))
        raise Refused("That pane is gone." if is_gone else f"tmux failed: {said[:300]}")
    return done.stdout.decode(errors="replace")


def panes(visit: Visit) -> list[Pane]:
    row = "\t".join(["#{pane_id}", _NAME, "#{pane_current_command}", "#{pane_current_path}"])
    try:
        listed = _tmux("list-panes", "-a", "-F", row) if shutil.which("tmux") else ""
    except Refused as refused:
        if "is gone" not in str(refused):
            raise
        return []
    rows = (line.split("\t", 3) for line in listed.split("\n"))
    # A window that several sessions share is listed for each.
    return list({fields[0]: Pane(*fields) for fields in rows if len(fields) == 4}.values())


def _group_in_front(pid: str) -> str:
    """tcgetpgrp answers only for one's own terminal."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as status:
        return status.read().rpartition(b") ")[2].split()[5].decode()
    return ""


def _modes(terminal: str) -> int:
    with contextlib.suppress(OSError, termios.error):
        descriptor = os.open(terminal, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return int(termios.tcgetattr(descriptor)[3])
        finally:
            os.close(descriptor)
    return 0


def look(visit: Visit, pane: str) -> Look:
    names = _STATE.split()
    wanted = "\t".join(f"#{{{name}}}" for name in names)
    output = _tmux("display-message", "-p", "-t", pane, wanted, ";", "capture-pane", "-p", "-e", "-t", pane)
    first, _, screen = output.partition("\n")
    state = dict(zip(names, first.split("\t", len(names) - 1)))
    modes, program = _modes(state["pane_tty"]), state["pane_current_command"]
    group = _group_in_front(state["pane_pid"])
    return Look(
        program,
        ":".join([state["pid"], state["pane_pid"], group, program]),
        group,
        screen[:-1],
        int(state["pane_width"]),
        int(state["pane_height"]),
        (int(state["cursor_x"]), int(state["cursor_y"])),
        shows_cursor=state["cursor_flag"] == "1",
        is_full_screen=state["alternate_on"] == "1",
        has_application_keys=state["keypad_cursor_flag"] == "1",
        reads_keys=not modes & termios.ICANON,
        echoes=bool(modes & termios.ECHO),
        obstacle=next((why for name, why in _OBSTACLES.items() if state[name] not in ("", "0")), ""),
    )


def _ready(visit: Visit, pane: str, front: str) -> Look:
    now = look(visit, pane)
    if now.front != front:
        raise Refused(f"Another program is in front there now ({now.program}), so nothing was typed.")
    if now.obstacle:
        raise Refused(f"{now.obstacle}, so nothing was typed.")
    return now


def press(visit: Visit, pane: str, front: str, keys: str) -> None:
    _ready(visit, pane, front)
    _tmux("send-keys", "-t", pane, "-H", *(f"{byte:x}" for byte in keys.replace("\n", "\r").encode()))


def _times_shown(text: str, seen: Look) -> int:
    """Only letters and digits count, since a line may be wrapped inside a box."""
    screen = re.sub(r"\x1b\[[\d;:]*m", "", seen.screen)
    letters, shown = ("".join(filter(str.isalnum, each)) for each in (text, screen))
    # Coding agents show a long paste as such a label.
    labels = screen.count("[Pasted ")
    return labels + (shown.count(letters[-_LONGEST_COMPARED:]) if letters else screen.count(text.strip()))


def type_line(visit: Visit, pane: str, front: str, text: str, *, is_secret: bool) -> bool:
    """Whether Enter followed. A menu ignores text, and Enter would take its selection, so it awaits the echo."""
    if not text.strip():
        press(visit, pane, front, f"{text}\n")
        return True
    before = _ready(visit, pane, front)
    # Unless a program has asked for marked pastes, as shells do, each line break is an Enter to it.
    if "\n" in text and before.reads_keys and before.program not in SHELLS:
        raise Refused(f"{before.program} reads keys, so it takes one line at a time. Nothing was typed.")
    # A buffer keeps the text out of the process list, and one with a name is not what the desk would paste.
    buffer = f"friday-{os.urandom(6).hex()}"
    load, paste = ("load-buffer", "-b", buffer, "-"), ("paste-buffer", "-p", "-d", "-b", buffer, "-t", pane)
    _tmux(*load, ";", *paste, given=text.encode())
    if before.reads_keys and not is_secret:
        began = time.monotonic()
        while _times_shown(text, look(visit, pane)) <= _times_shown(text, before):
            if time.monotonic() - began > ECHO_WITHIN:
                return False
            time.sleep(0.02)
        if before.program not in SHELLS:
            time.sleep(max(_BEFORE_ENTER - (time.monotonic() - began), 0))
    try:
        press(visit, pane, front, "\n")
    except Refused:
        return False
    return True
