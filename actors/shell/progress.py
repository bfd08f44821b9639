"""How a running command stands, and what it seems to want."""

import re
from dataclasses import field
from typing import Literal

from supervisors.keeper.probe import Wait
from supervisors.record import record

# They read keys at all times, for a program on their far side that the kernel cannot be asked about.
_RELAYS = (
    "ssh",
    "mosh-client",
    "tmux",
    "tmux: client",
    "screen",
    "docker",
    "podman",
    "kubectl",
    "lxc",
    "incus",
    "telnet",
)
_PROMPT_END = re.compile(r"[$#%>:?\]❯»]\Z|\S +\Z")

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


@record
class Progress:
    text: str = field(default="", repr=False)
    last_line: str = field(default="", repr=False)
    wait: Wait | None = None
    on_screen: bool = False
    is_menu: bool = False
    # The name of what is in front.
    program: str = ""
    # Work is going on behind a program like ssh.
    is_busy: bool = False

    @property
    def listening(self) -> bool:
        return bool(self.wait or self.on_screen)

    @property
    def is_relayed(self) -> bool:
        return self.program in _RELAYS

    @property
    def is_dialog(self) -> bool:
        """A box stands on the screen, clear of its left edge."""
        return self.on_screen and bool(re.search(r"(?m)^ {1,80}[┌╭╔]", self.text))

    @property
    def offers_choice(self) -> bool:
        """Enter would take whatever is selected."""
        return self.is_menu or self.is_dialog

    @property
    def at_prompt(self) -> bool:
        return bool(_PROMPT_END.search(self.last_line[-100:]))


def _question(progress: Progress) -> str:
    """The prompt's line, or the one above if the cursor has moved on from a question."""
    if progress.last_line.strip() in ("", ">") and not progress.on_screen:
        above = progress.text.rstrip().removesuffix(">").rstrip().rpartition("\n")[2]
        return above[-100:] if above.endswith(":") else ""
    return progress.last_line[-100:]


def wants_password(progress: Progress) -> bool:
    if progress.wait is Wait.PASSWORD:
        return True
    # In a dialog the words are anywhere, and a field to type in has the selection or the cursor.
    if progress.is_dialog and _SECRET.search(progress.text) and re.search(r"⟦[_*]{3}|▮", progress.text):
        return True
    question = _question(progress)
    # An editor's cursor may rest on any line, so on a screen it must look like a question too.
    asking = question.rstrip().endswith(":") if progress.on_screen else progress.wait is not None
    return asking and bool(_SECRET.search(question) or (_KEY.search(question) and not _NO_SECRET_KEY.search(question)))


def yes_and_no(progress: Progress) -> tuple[str, str] | None:
    """The words that a yes-or-no prompt takes."""
    found = (
        _YES_NO.search(progress.last_line)
        if progress.wait and not (wants_password(progress) or progress.on_screen or progress.is_menu)
        else None
    )
    return ((found[1] or "y").lower(), (found[2] or "n").lower()) if found else None


def awaited(progress: Progress) -> Literal["input", "secret"] | None:
    if wants_password(progress):
        return "secret"
    is_reading = progress.wait not in (None, Wait.UNKNOWN) or progress.on_screen
    return "input" if yes_and_no(progress) or (is_reading and not progress.is_busy) else None
