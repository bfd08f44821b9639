"""Showing the service's messages on a terminal."""

import shutil
import sys

from friday.client import Json

_STYLES = {"b": "1", "i": "3", "s": "9", "code": "36", "a": "4", "blockquote": "2"}


def render(event: Json, *, colour: bool) -> str:
    out = []
    spans = event["spans"]
    for number, (text, tags) in enumerate(spans):
        codes = ";".join(_STYLES[name] for name, _ in tags if name in _STYLES)
        out.append(f"\x1b[{codes}m{text}\x1b[0m" if colour and codes else text)
        following = spans[number + 1][1] if number + 1 < len(spans) else []
        out += [f" ({tag[1]})" for tag in tags if tag[0] == "a" and tag not in following and tag[1] != text]
    rows = ["".join(out).strip("\n"), *(f"📎 {path}" for path in event["files"])]
    rows.append("  ".join(f"[:{number}] {label}" for number, (label, _) in enumerate(event["buttons"], 1)))
    return "\n".join(filter(None, rows))


class Display:
    """A preview is drawn over by whatever comes next. Into a pipe, only what is certain gets printed."""

    def __init__(self) -> None:
        self._live = sys.stdout.isatty()
        self._preview_rows = 0

    def show(self, event: Json) -> None:
        transient = event["stage"] == "preview" and not event["awaits"]
        if transient and not self._live:
            return
        text = render(event, colour=self._live and not transient)
        if self._preview_rows:
            print(f"\x1b[{self._preview_rows}F\x1b[J", end="")
        self.keep()
        if transient:
            width, height = shutil.get_terminal_size()
            rows = [row[: width - 2] for row in text.split("\n")[-max(height - 2, 1) :]]
            # With wrapping off, each row is one row however wide its characters are.
            text, self._preview_rows = "\x1b[?7l" + "\n".join(rows) + "\x1b[?7h", len(rows)
        print(text, end="\n" if text else "", flush=True)

    def keep(self) -> None:
        """Leave the preview where it is, because the owner has typed below it."""
        self._preview_rows = 0
