"""The keypad, and keys that are typed by name."""

import re
import zlib

from actors.messages import Button, Keyboard
from actors.shell.progress import Progress, awaited, wants_password, yes_and_no
from supervisors.keeper.probe import Wait

# By name: its label, and what it sends.
KEYS = {
    "c": ("Ctrl-C", "\x03"),
    "d": ("Ctrl-D", "\x04"),
    "q": ("q", "q"),
    "enter": ("Enter", "\n"),
    "esc": ("Esc", "\x1b"),
    "tab": ("Tab", "\t"),
    "space": ("Space", " "),
    "backspace": ("⌫ Backspace", "\x7f"),
    "left": ("←", "\x1b[D"),
    "up": ("↑", "\x1b[A"),
    "down": ("↓", "\x1b[B"),
    "right": ("→", "\x1b[C"),
    "pgup": ("PgUp", "\x1b[5~"),
    "pgdn": ("PgDn", "\x1b[6~"),
}
KEYPAD = (
    ("left", "up", "down", "right", "enter"),
    ("tab", "space", "backspace", "esc"),
    ("pgup", "pgdn", "q", "d", "c"),
)
_FOR_A_LINE = (("c", "d", "enter"),)
_FOR_A_LINE_EDITOR = (("left", "up", "down", "right"), ("tab", "backspace", "esc"), *_FOR_A_LINE)

_SIGNS = {"←": "left", "↑": "up", "↓": "down", "→": "right", "⬅": "left", "⬆": "up", "⬇": "down", "➡": "right"}
_SIGNS |= {"⏎": "enter", "↵": "enter", "⇥": "tab", "⌫": "backspace"}
_WORDS = {name: sent for name, (_, sent) in KEYS.items() if len(name) > 1}
_WORDS |= {"escape": "\x1b", "pageup": _WORDS["pgup"], "pagedown": _WORDS["pgdn"]}
# These are common words in programs too, so they count only in angle brackets.
_IN_BRACKETS = _WORDS | {"home": "\x1b[H", "end": "\x1b[F", "delete": "\x1b[3~", "del": "\x1b[3~"}
_FUNCTION_KEYS = ("OP", "OQ", "OR", "OS", "[15~", "[17~", "[18~", "[19~", "[20~", "[21~", "[23~", "[24~")
_WORDS_ON_A_SCREEN = {f"f{number}": f"\x1b{sent}" for number, sent in enumerate(_FUNCTION_KEYS, 1)}


def _key(word: str, progress: Progress) -> str | None:
    word = word.lower()
    if control := re.fullmatch(r"(?:\^|ctrl[-+])([a-z\[\\\]_])", word):
        return chr(ord(control[1].upper()) - 64)
    if word.startswith("<") and word.endswith(">"):
        return (_IN_BRACKETS | _WORDS_ON_A_SCREEN).get(word[1:-1])
    if word and all(sign in _SIGNS for sign in word):
        return "".join(_WORDS[_SIGNS[sign]] for sign in word)
    if progress.on_screen:
        return (_WORDS | _WORDS_ON_A_SCREEN).get(word)
    # To a program that reads whole lines, "up" is an answer.
    return _WORDS.get(word) if progress.wait in (Wait.KEYS, Wait.UNKNOWN) else None


def named_keys(text: str, progress: Progress) -> str | None:
    """What "down down enter" or "esc :wq enter" sends. None for text, which begins or ends with no key's name."""
    words = text.replace("\ufe0f", "").split()
    keys = [_key(word, progress) for word in words]
    if wants_password(progress) or not keys or keys[0] is None or keys[-1] is None:
        return None
    sent = ""
    for at, (word, key) in enumerate(zip(words, keys, strict=True)):
        follows_text = at > 0 and keys[at - 1] is None
        sent += key or (f" {word}" if follows_text else word)
    return sent


def as_the_program_wants(keys: str, *, application_keys: bool) -> str:
    return re.sub(r"\x1b\[([A-DFH])", "\x1bO\\1", keys) if application_keys else keys


def _prompt_mark(progress: Progress) -> str:
    """Ties a Yes or No button to the words of the question that it was under."""
    return f"{zlib.crc32(progress.last_line.encode(errors='replace')):x}"


def _enter(progress: Progress, enters: int) -> str:
    """Where it chooses, each Enter has a button of its own, so that a double tap cannot answer the next dialog."""
    return f"enter:{enters}" if progress.offers_choice else "enter"


def keys_of_buttons(progress: Progress, enters: int) -> dict[str, str]:
    keys = {_enter(progress, enters) if name == "enter" else name: sent for name, (_, sent) in KEYS.items()}
    if words := yes_and_no(progress):
        mark = _prompt_mark(progress)
        keys |= {f"yes:{mark}": words[0] + "\n", f"no:{mark}": words[1] + "\n"}
    return keys


def keypad(progress: Progress, token: str, enters: int) -> Keyboard:
    rows: tuple[tuple[str, ...], ...] = (("c",),)
    if wants_password(progress):
        rows = (("tab", "esc", "enter", "c"),) if progress.is_dialog else rows
    elif progress.on_screen or progress.is_menu:
        rows = KEYPAD
    elif awaited(progress):
        rows = _FOR_A_LINE_EDITOR if progress.wait is Wait.KEYS and not yes_and_no(progress) else _FOR_A_LINE
    codes = {"enter": _enter(progress, enters)}
    buttons = [
        tuple(Button(KEYS[name][0], "press_key", (f"{token}:{codes.get(name, name)}")) for name in row) for row in rows
    ]
    if yes_and_no(progress):
        mark = _prompt_mark(progress)
        buttons.insert(0, tuple(Button(word.title(), "press_key", f"{token}:{word}:{mark}") for word in ("yes", "no")))
    return tuple(buttons)
