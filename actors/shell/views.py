"""How a command's output and prompts look in the chat."""

import re
import textwrap

from actors.common.runtime.spool import spool
from actors.common.settings import Settings
from actors.common.text.formatting import clip, code, lines, pre, units, visible
from actors.common.text.quantities import count
from actors.messages import Attachment, Body
from actors.shell.capture import GLIMPSE, Output
from actors.shell.progress import Progress, awaited, wants_password
from actors.shell.transcript import MOST_CHARACTERS

# Two messages, less what is lost by cutting them at line ends.
MOST_IN_CHAT = 7400
MOST_TOLD = 20_000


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


def heading(place: Body, command: str | None) -> Body:
    return lines(place, code(f"$ {clip(visible(command), 400)}") if command else None)


def without_margin(screen: str) -> str:
    """A dialog is drawn in the middle of the screen, and a phone has no room for what is beside it."""
    return textwrap.dedent(screen)


def width_of(screen: str) -> int:
    return max(map(len, screen.split("\n")))


def footer_of(progress: Progress) -> Body:
    if wants_password(progress):
        return ("🔑 Awaiting password — reply with > <password>",)
    if progress.on_screen or progress.is_menu:
        mark = "⏳ Running." if progress.is_busy else "⌨️"
        return (f"{mark} Use the keys, or send ", code("> text"), " or ", code("> down down enter"))
    if awaited(progress):
        return ("⌨️ Awaiting input — reply with > <text>",)
    return ("⏳ Running. If it asks for something, reply with > <text>",) if progress.wait else ("⏳ Running",)


def live_view(progress: Progress, above: Body, notes: list[str]) -> Body:
    shown = without_margin(progress.text) if progress.on_screen else progress.text
    return lines(above, pre(tail(shown)), *notes, footer_of(progress))


def full_view(
    output: Output, above: Body, footer: list[str], settings: Settings, *, in_chat: bool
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
    return lines(above, pre(text), *footer), files


def for_model(earlier: str, output: Output, answers: list[str], footer: list[str]) -> str:
    """The terminal echoes what is typed, so answers are taken out again."""
    text = earlier + output.text[-MOST_TOLD:]
    for answer in filter(None, map(str.strip, answers)):
        text = re.sub(re.escape(answer) if len(answer) > 2 else rf"(?m)(?<!\w){re.escape(answer)}$", "[answer]", text)
    return "\n".join([text.strip(), *footer])
