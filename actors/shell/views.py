"""How a command's output and prompts look in the chat."""

import re
import zlib
from typing import Literal

from actors.common.runtime.spool import spool
from actors.common.settings import Settings
from actors.common.text.formatting import clip, code, lines, pre, units, visible
from actors.common.text.quantities import count
from actors.messages import Attachment, Body, Button, Keyboard, Span
from actors.shell.capture import GLIMPSE, Output
from actors.shell.events import Progress
from actors.shell.transcript import MOST_CHARACTERS
from supervisors.keeper.probe import Wait

# Two messages, less what is lost by cutting them at line ends.
MOST_IN_CHAT = 7400
MOST_TOLD = 20_000

KEYS = {
    "c": ("Ctrl-C", "\x03"),
    "d": ("Ctrl-D", "\x04"),
    "enter": ("Enter", "\n"),
    "q": ("q", "q"),
    "esc": ("Esc", "\x1b"),
    "space": ("Space", " "),
    "left": ("←", "\x1b[D"),
    "up": ("↑", "\x1b[A"),
    "down": ("↓", "\x1b[B"),
    "right": ("→", "\x1b[C"),
}
_SCREEN_KEYS = (("c", "d", "esc", "enter", "q"), ("left", "up", "down", "right", "space"))
_LINE_KEYS = (("c", "d", "enter"),)

# The terminal's state says that input is awaited; these only choose the buttons, or add secrecy.
_YES_NO = re.compile(r"(?i)\b(y|yes)\s*[/|,]\s*(n|no)\b.{0,30}$|^\w+: .*\?\s*$")
_SECRET = re.compile(
    r"(?i)(?:pass(?:word|phrase|code|wort)|mot de passe|contraseña"
    r"|senha|пароль|密码|(?<![a-z])(?:pin|otp|2fa|secret|token"
    r"|credential|mnemonic|(?:api|access|private)[ _-]?key|(?:seed|recovery) phrase"
    r"|(?:verification|one-time|recovery|authentication|security) code))(?![a-z])"
)
# "Paste your key:", but not "Press any key:" or "Enter file in which to save the key (…):".
_KEY = re.compile(r"(?i)(?<![a-z])key(?: here| below)?(?: for [\w .-]{1,30})?(?: ?[(\[][^:]{0,60})? ?[:>?]\s*$")
_NO_SECRET_KEY = re.compile(r"(?i)\b(?:press|hit|any|public|file|which|kind|type of|sort|primary)\b|\by(?:es)?/no?\b")


def _question(progress: Progress) -> str:
    """The prompt's line, or the one above if the cursor has moved on from a question."""
    if progress.last_line.strip() in ("", ">") and not progress.on_screen:
        above = progress.text.rstrip().removesuffix(">").rstrip().rpartition("\n")[2]
        return above[-100:] if above.endswith(":") else ""
    return progress.last_line[-100:]


def wants_password(progress: Progress) -> bool:
    if progress.wait is Wait.PASSWORD:
        return True
    question = _question(progress)
    # An editor's cursor may rest on any line, so on a screen it must look like a question too.
    asking = question.rstrip().endswith(":") if progress.on_screen else progress.wait is not None
    return asking and bool(_SECRET.search(question) or (_KEY.search(question) and not _NO_SECRET_KEY.search(question)))


def control_key(text: str, progress: Progress) -> str | None:
    """ "> ^X" presses Ctrl-X."""
    named = re.fullmatch(r"(?i)(?:\^|ctrl[-+])([a-z])", text.strip())
    return chr(ord(named[1].upper()) - 64) if named and not wants_password(progress) else None


def yes_and_no(progress: Progress) -> tuple[str, str] | None:
    """The words that a yes-or-no prompt takes."""
    found = (
        _YES_NO.search(progress.last_line)
        if progress.wait and not (wants_password(progress) or progress.on_screen)
        else None
    )
    return ((found[1] or "y").lower(), (found[2] or "n").lower()) if found else None


def awaited(progress: Progress) -> Literal["input", "secret"] | None:
    if wants_password(progress):
        return "secret"
    prompting = progress.wait not in (None, Wait.UNKNOWN) or yes_and_no(progress)
    return "input" if prompting or progress.on_screen else None


def prompt_mark(progress: Progress) -> str:
    """Ties a Yes or No button to the words of the question that it was under."""
    return f"{zlib.crc32(progress.last_line.encode(errors='replace')):x}"


def keys_of_buttons(progress: Progress) -> dict[str, str]:
    keys = {name: typed for name, (_, typed) in KEYS.items()}
    if words := yes_and_no(progress):
        mark = prompt_mark(progress)
        keys |= {f"yes:{mark}": words[0] + "\n", f"no:{mark}": words[1] + "\n"}
    return keys


def tail(text: str, length: int = GLIMPSE) -> str:
    """The last whole lines that fit."""
    text = text.rstrip().lstrip("\n")
    shown = text[-length:].expandtabs()[-length:]
    while units(shown) > length:
        shown = shown[(units(shown) - length + 1) // 2 :]
    if len(text) <= length and shown == text.expandtabs():
        return shown
    first, _, rest = shown.partition("\n")
    return f"…\n{rest}" if len(first) < 500 and rest else f"…{shown}"


def heading(command: str | None) -> list[Span]:
    return [code(f"$ {clip(visible(command), 400)}")] if command else []


def live_view(progress: Progress, command: str | None, token: str) -> tuple[Body, Keyboard]:
    keys: tuple[tuple[str, ...], ...] = (("c",),)
    footer: Body = ("⏳ Running",)
    if wants_password(progress):
        footer = ("🔑 Awaiting password — reply with > <password>",)
    elif progress.on_screen:
        keys, footer = _SCREEN_KEYS, ("⌨️ Use the keys, or send ", code("> text"), " or ", code("> ^X"))
    elif awaited(progress):
        keys, footer = _LINE_KEYS, ("⌨️ Awaiting input — reply with > <text>",)
    elif progress.wait:
        footer = ("⏳ Running. If it asks for something, reply with > <text>",)
    buttons = [tuple(Button(KEYS[name][0], "press_key", f"{token}:{name}") for name in row) for row in keys]
    if yes_and_no(progress):
        mark = prompt_mark(progress)
        buttons.insert(0, tuple(Button(word.title(), "press_key", f"{token}:{word}:{mark}") for word in ("yes", "no")))
    shown = tail(progress.text)
    return lines(*heading(command), pre(shown), footer), tuple(buttons)


def full_view(
    output: Output, command: str | None, footer: list[str], settings: Settings, *, in_chat: bool
) -> tuple[Body, tuple[Attachment, ...]]:
    """All of the output; or in a chat, when that is too long, its end and a file."""
    text = output.text.rstrip().lstrip("\n")
    files: tuple[Attachment, ...] = ()
    if in_chat and (len(text) > MOST_IN_CHAT or units(text.expandtabs()) > MOST_IN_CHAT):
        try:
            files = (spool(settings, "output.txt", (text + "\n").encode(errors="replace")),)
            note = f"📎 The end of {count(text.count(chr(10)) + 1, 'line')}; the file has them all."
            if output.dropped:
                note = f"📎 The file has the start and the end: it is capped at {MOST_CHARACTERS:,} characters."
        except OSError as error:
            note = f"This is only the end; I could not save the rest ({error.strerror})."
        text, footer = tail(text), [note, *footer]
    return lines(*heading(command), pre(text), *footer), files


def for_model(earlier: str, output: Output, answers: list[str], footer: list[str]) -> str:
    """The terminal echoes what is typed, so answers are taken out again."""
    text = earlier + output.text[-MOST_TOLD:]
    for answer in filter(None, map(str.strip, answers)):
        text = re.sub(re.escape(answer) if len(answer) > 2 else rf"(?m)(?<!\w){re.escape(answer)}$", "[answer]", text)
    return "\n".join([text.strip(), *footer])
