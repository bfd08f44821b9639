"""Rows that stand among a table's data and are none: repeated headers, remarks, totals and stated balances."""

import re
from collections.abc import Sequence

from actors.rag.sheets.grid import Grid, Row
from actors.rag.sheets.keys import key_of
from actors.rag.sheets.labels import BALANCE_ROW, DERIVED, TOTAL, Role
from actors.rag.sheets.layout import is_figure
from actors.rag.sheets.table import Table, quoted

_JUST_TOTAL = re.compile(rf"(?:grand |sub )?{TOTAL.pattern}(?: (?:for|of) .*)?|.+ total")
_BALANCE_WORD = re.compile(r"balance|forward|\w*saldo|kontostand|solde")
_CENT = 0.011
_MOST_DERIVED = 4


def repeated_headers(grid: Grid, table: Table, header: Sequence[str]) -> list[Row]:
    same = " AND ".join(f"c{position} = {quoted(label)}" for position, label in enumerate(header[:50]) if label)
    return list(grid.rows(table.first_row, table.last_row, same)) if sum(map(bool, header)) > 1 else []


def remarks(grid: Grid, table: Table) -> list[Row]:
    """A cell alone in its row, and set apart or worded as a sentence."""
    if len(table.columns) < 2:
        return []
    alone = " AND ".join(f"{column.cell} = ''" for column in table.columns[1:50])
    after_gaps = set(grid.after_gaps)
    return [
        (number, cells)
        for number, cells in grid.rows(table.first_row, table.last_row, alone)
        if (number in after_gaps or cells[0].endswith((".", ":")) or cells[0].count(" ") > 4 or cells[0][:1] == "#")
        and not (is_figure(cells[0]) or any(cells[1:]))
    ]


def _words(row: Row) -> list[str]:
    return [key_of(cell) for cell in row[1] if cell and not is_figure(cell) and not cell.startswith("=")]


def _suspects(grid: Grid, table: Table) -> list[Row]:
    """Rows with a telling word, with text where a date or a number belongs, or with nothing but numbers."""
    telling = [
        f"instr(key_of(c{position}), {quoted(word)})"
        for word, position in grid.db.execute("SELECT word, position FROM words WHERE sheet = ?", (table.number,))
        if TOTAL.fullmatch(word) or _BALANCE_WORD.fullmatch(word)
    ]
    strays = [f"{column.value} IS NULL" for column in table.columns if column.has_strays]
    unnamed = " AND ".join(f"{column.cell} = ''" for column in table.of_kind("text", "date")[:50])
    tests = [*telling[:50], *strays[:50], *filter(None, [unnamed])]
    return list(grid.rows(table.first_row, table.last_row, " OR ".join(tests) or "0"))


def _is_undated(table: Table, row: Row) -> bool:
    return table.dated is not None and not is_figure(row[1][table.dated.position])


def _totals(grid: Grid, table: Table, suspects: dict[int, Row]) -> list[Row]:
    """The rows that sum others, which would count twice."""
    numeric = [column for column in table.of_kind("number") if column.role not in (Role.BALANCE, Role.YEAR)][:50]
    if not (numeric and suspects):
        return []
    totals: list[Row] = []
    section, whole, seen = [0.0] * len(numeric), [0.0] * len(numeric), 0
    values_sql = ", ".join(f"coalesce({column.value}, 0)" for column in numeric)
    for number, *values in grid.db.execute(f"SELECT row, {values_sql} FROM {table.source} AND row <= {max(suspects)}"):
        if row := suspects.get(number):
            words = _words(row)
            adds_up = any(
                value and abs(abs(value) - abs(sums[at])) < _CENT
                for at, value in enumerate(values)
                for sums in (section, whole)
            )
            is_labelled = any(TOTAL.search(word) for word in words[:2])
            # A dated row that says "Total" is a payment to the fuel company.
            is_plain = is_labelled and (
                _is_undated(table, row) if table.dated else len(words) == 1 and _JUST_TOTAL.fullmatch(words[0])
            )
            if is_plain or (adds_up and seen > 1 and (is_labelled or not words)):
                totals.append(row)
                section, seen = [0.0] * len(numeric), 0
                continue
        seen += 1
        section = [total + value for total, value in zip(section, values, strict=True)]
        whole = [total + value for total, value in zip(whole, values, strict=True)]
    return totals


def _derived(grid: Grid, table: Table, totals: list[Row]) -> list[Row]:
    """The last few rows, if they are such as "Class average", or stand apart below the total."""
    sql = f"SELECT row FROM {table.source} ORDER BY row DESC LIMIT {_MOST_DERIVED + 1}"
    last = list(grid.rows(min((row for (row,) in grid.db.execute(sql)), default=0), table.last_row))[1:]
    below_total = max((number for number, _ in totals), default=table.last_row)
    gap = min((row for row in grid.after_gaps if row > below_total), default=table.last_row + 1)
    is_all_in_sight = bool(last) and gap >= last[0][0]
    derived = []
    for row in reversed(last):
        words = _words(row)
        is_named = len(words) == 1 and DERIVED.search(words[0]) and (_is_undated(table, row) or not table.dated)
        # Max may be a pupil, but then his row is as full as the others.
        is_sparse = len(table.of_kind("text", "date")) > 1 or not (words and words[0] in ("max", "min", "savings"))
        if not ((is_named and is_sparse) or (row[0] >= gap and is_all_in_sight and len(words) == 1)):
            break
        derived.append(row)
    return derived


def summaries(grid: Grid, table: Table) -> dict[str, list[Row]]:
    """By what they are."""
    suspects = _suspects(grid, table)
    balances = [row for row in suspects if table.dated and any(map(BALANCE_ROW.search, _words(row)[:2]))]
    grid.remove(balances)
    stated = {number for number, _ in balances}
    suspects = [row for row in suspects if row[0] not in stated]
    could_be_totals = {row[0]: row for row in suspects if not _words(row) or any(map(TOTAL.search, _words(row)))}
    totals = _totals(grid, table, could_be_totals)
    footer: list[Row] = []
    if table.dated:
        # Words in the place of a date, below the last row that has one: "Number of payments, 16".
        sql = f"SELECT row FROM {table.source} AND {table.dated.value} IS NOT NULL ORDER BY row DESC LIMIT 1"
        (last_dated,) = grid.db.execute(sql).fetchone() or (table.last_row,)
        footer = [
            row
            for row in grid.rows(last_dated + 1, table.last_row, f"{table.dated.cell} != ''")
            if row not in totals and len(_words(row)) == 1
        ]
    grid.remove([*totals, *footer])
    derived = _derived(grid, table, totals)
    grid.remove(derived)
    return {"total": totals, "summary": derived, "balance": balances, "remark": footer}
