"""What a script or another program has to tell the owner."""

import re
from dataclasses import field

from actors.common.text.formatting import bold, code, lines, pre
from actors.common.text.priorities import USUAL
from actors.messages import Attachment, Body, Span, markdown
from supervisors.record import record

_MARKS = {4: "❗ ", 5: "🚨 "}
# Telegram would make this a link that sends the command.
_LIKE_A_COMMAND = r"((?<![\w/`])/[A-Za-z]\w*+(?:@\w++)?+)(?!/)"


@record
class Notice:
    text: str = field(default="", repr=False)
    title: str = field(default="", repr=False)
    # It is shown in monospace, below the text.
    listing: str = field(default="", repr=False)
    priority: int = USUAL
    tags: tuple[str, ...] = ()
    link: str = field(default="", repr=False)
    is_markdown: bool = False
    files: tuple[Attachment, ...] = ()

    @property
    def is_silent(self) -> bool:
        return self.priority < USUAL

    @property
    def is_urgent(self) -> bool:
        return self.priority == 5

    @property
    def mark(self) -> str:
        return _MARKS.get(self.priority, "")


def inert(text: str, *, is_bold: bool = False) -> Body:
    """Outside text, in which no tap sends FRIDAY a command."""
    pieces = enumerate(re.split(_LIKE_A_COMMAND, text))
    return tuple(code(piece) if at % 2 else bold(piece) if is_bold else piece for at, piece in pieces if piece)


def body_of(notice: Notice) -> Body:
    text: Body | Span = inert(notice.text)
    if notice.is_markdown:
        text = markdown(re.sub(_LIKE_A_COMMAND, r"`\1`", notice.text))
    tags = code(" ".join(notice.tags))
    rows = lines(inert(notice.title, is_bold=True), text, pre(notice.listing), inert(notice.link), tags)
    return (notice.mark, *rows) if notice.mark else rows
