"""Which pane is meant, and the list to pick from."""

import os

from actors.common.machine.portable.tmux import Pane
from actors.common.text.formatting import bold, code, lines, one_line, visible
from actors.messages import Body, Button, Reply

MOST_LISTED, LONGEST_FOLDER = 40, 60


def _names(pane: Pane) -> list[str]:
    window, session = pane.name.rpartition(".")[0], pane.name.rpartition(":")[0]
    return [name.lower() for name in (pane.id, pane.name, window, session, pane.program, os.path.basename(pane.folder))]


def meant_by(words: str, panes: list[Pane]) -> list[Pane]:
    """Those that have it as the most exact kind of name."""
    ranks = {pane: _names(pane).index(words.lower()) for pane in panes if words.lower() in _names(pane)}
    return [pane for pane, rank in ranks.items() if rank == min(ranks.values())]


def _row(pane: Pane) -> Body:
    folder = pane.folder if len(pane.folder) <= LONGEST_FOLDER else "…" + pane.folder[-LONGEST_FOLDER:]
    return (code(visible(pane.name)), " ", bold(visible(pane.program)), f" {visible(folder)}")


def listing(heading: str, panes: list[Pane]) -> Reply:
    shown = panes[:MOST_LISTED]
    rows = map(_row, shown)
    more = f"… and {len(panes) - len(shown)} more. /attach takes a session or program." if panes != shown else None
    buttons = tuple((Button(one_line(f"{pane.name} {pane.program}", 50), "attach_pane", pane.id),) for pane in shown)
    return Reply(lines(heading, *rows, more), buttons=buttons)
