"""From a sheet's rows to typed tables, and to the passages that its first rows are found by."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator

from actors.rag.passages import GATHER, Passage
from actors.rag.readers.blocks import ROW, Sheet, row_text
from actors.rag.sheets import asides, layout
from actors.rag.sheets.columns import type_columns
from actors.rag.sheets.grid import Grid, Row
from actors.rag.sheets.keys import key_of
from actors.rag.sheets.labels import BALANCE_ROW
from actors.rag.sheets.money import money_in
from actors.rag.sheets.table import Column, Table, keep, note_on

# Rows beyond these are indexed only when a question looks for one.
INDEXED_ROWS = 300
_MOST_STATED = 4


def _passages(table: Table, rows: Iterable[Row], header: list[str]) -> Iterator[Passage]:
    passage, length, hidden = Passage(table.name), 0, set(table.hidden_rows)
    for number, cells in rows:
        place = table.place(number) + (" (hidden)" if number in hidden else "")
        passage.units.append((ROW + row_text(header, cells), place))
        passage.searchable = f"{passage.searchable or ' '.join(header)} {' '.join(cells)}"
        if (length := length + len(passage.units[-1][0])) > GATHER:
            yield passage
            passage, length = Passage(table.name), 0
    if passage.units:
        yield passage


def _columns(grid: Grid, stretch: layout.Stretch) -> tuple[list[Column], list[int]]:
    """Those that are used, and the rows that reach beyond the header."""
    labelled = max((position + 1 for position, label in enumerate(stretch.labels) if label), default=0)
    beyond = " OR ".join(f"c{position} != ''" for position in range(labelled, grid.width)[:200]) or "0"
    too_wide = [number for number, _ in grid.rows(stretch.first_row, stretch.last_row, beyond, most=1000)]
    labels = stretch.labels if too_wide else stretch.labels[:labelled]
    columns = [Column(at, " ".join(label.split()) or f"column {at + 1}") for at, label in enumerate(labels)]
    return columns, too_wide if labelled else []


def _store(grid: Grid, sheet: Sheet, name: str, stretch: layout.Stretch) -> Iterator[Passage]:
    (number,) = grid.db.execute("SELECT count(*) FROM sheets").fetchone()
    columns, too_wide = _columns(grid, stretch)
    table = Table(number, name, grid.name, stretch.first_row, stretch.last_row, columns, is_hidden=sheet.is_hidden)
    table.hidden_rows = [row for row in sheet.hidden_rows if table.first_row <= row <= table.last_row]
    remarks = asides.remarks(grid, table)
    grid.remove([*remarks, *asides.repeated_headers(grid, table, stretch.labels)])
    type_columns(grid, table, sheet.comma_groups)
    left_out = asides.summaries(grid, table)
    # Among dated rows, a lone sentence is plainly none.
    left_out["remark"] += [] if table.dated else remarks
    for kind, rows in left_out.items():
        table.notes += note_on(sorted(number for number, _ in rows), f"left out as a {kind}")
    if sheet.is_delimited:
        table.notes += note_on(too_wide, "more cells than the header has, so a separator may have split one")
    (table.rows,) = grid.db.execute(f"SELECT count(*) FROM {table.source}").fetchone()
    table.money = money_in(grid.db, table)
    stated = (
        row
        for row in (*stretch.preamble, *left_out["balance"])
        if any(BALANCE_ROW.search(key_of(cell)) for cell in row[1])
    )
    table.stated_balances = [f"Row {number}: {row_text((), cells)}" for number, cells in stated][:_MOST_STATED]
    keep(grid.db, table)
    header = [re.sub(r"^column \d+$", "", label) for label in table.header]
    yield from _passages(table, [*stretch.preamble, *(remarks if table.dated else ()), *left_out["remark"]], [])
    yield from _passages(table, grid.rows(table.first_row, table.last_row, most=INDEXED_ROWS), header)
    yield from _passages(table, [*left_out["total"], *left_out["summary"], *left_out["balance"]][:INDEXED_ROWS], header)


def store(db: sqlite3.Connection, sheet: Sheet, progress: Callable[[str], None]) -> Iterator[Passage]:
    (made,) = db.execute("SELECT count(*) FROM sqlite_master").fetchone()
    grid = Grid(db, f"grid{made}", progress)
    grid.fill(sheet.rows)
    if grid.last_row:
        grid.remove_rules()
    name = f"{sheet.name} (hidden sheet)" if sheet.is_hidden else sheet.name
    stretches = layout.stretches(grid) if grid.last_row else []
    for number, stretch in enumerate(stretches, 1):
        part = (stretch.title or f"table {number}") if len(stretches) > 1 else ""
        yield from _store(grid, sheet, ", ".join(filter(None, (name, part))), stretch)
