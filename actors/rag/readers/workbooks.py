"""XLSX, XLS and ODS. calamine reads the values quickly, and `cell_marks` what it leaves out."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

from actors.common.text.quantities import count
from actors.rag.readers import cell_marks
from actors.rag.readers.blocks import Sheet, Source, Unreadable
from actors.rag.readers.cell_marks import Marks
from actors.rag.readers.sparse import squeezed


def _plain(value: object) -> str:
    if isinstance(value, float):
        # As the spreadsheet shows it: 13, not 13.0, and 0.3, not 0.30000000000000004.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


@lru_cache(1000)
def _places(code: str) -> int:
    found = re.search(r"0\.(0+)", code)
    return len(found[1]) if found else 0


def _formatted(number: float, code: str) -> str:
    """With its currency, percent sign or leading zeros. No digit of the stored value is rounded away."""
    unit = cell_marks.unit_of(code)
    if unit == "%":
        return f"{number * 100:.12g}%"
    if not unit:
        return _plain(number).zfill(len(code))
    padded = f"{abs(number):.{_places(code)}f}"
    digits = padded if float(padded) == round(abs(number), 10) else _plain(abs(number))
    return ("-" if number < 0 else "") + (f"{digits} {unit}" if unit.isalpha() else f"{unit}{digits}")


def _cells(row: list[Any], marks: Marks | None, first_column: int) -> list[str]:
    cells = list(map(_plain, row))
    if marks is None:
        return cells
    for column, code in marks.formats.items():
        if 0 <= (at := column - first_column) < len(row) and type(row[at]) in (int, float):
            cells[at] = _formatted(row[at], code)
    for column, text in marks.texts.items():
        cells += [""] * (column - first_column + 1 - len(cells))
        cells[max(column - first_column, 0)] = text
    for column in marks.struck:
        if 0 <= (at := column - first_column) < len(cells) and cells[at]:
            cells[at] += " (struck out)"
    return cells


def _rows(
    sheet: Any, merged: list[Any], marked: Iterator[Marks], hidden: list[int], numbers: list[int]
) -> Iterator[tuple[int, list[str]]]:
    """A label that is merged over several rows belongs to each. A number does not, or it would count twice."""
    first_column = sheet.start[1]
    starts: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in merged:
        starts.setdefault(top, []).append((left - first_column, bottom))
    carried: dict[int, tuple[object, int]] = {}
    upcoming = next(marked, None)
    # The rows begin with the sheet's first, whether or not it is empty.
    for index, row in enumerate(sheet.iter_rows()):
        while upcoming and upcoming.row < index:
            upcoming = next(marked, None)
        marks = upcoming if upcoming and upcoming.row == index else None
        for column, bottom in (*starts.get(index, ()), *(marks.merged_down(first_column) if marks else ())):
            if 0 <= column < len(row) and not isinstance(row[column], int | float):
                carried[column] = (row[column], bottom)
        for column, (label, bottom) in carried.items():
            row[column] = label if index <= bottom else row[column]
        number = numbers[index] if numbers else index + 1
        if marks and marks.is_hidden:
            hidden.append(number)
        yield number, _cells(row, marks, first_column)


def read(source: Source, *, is_ods: bool = False) -> Iterator[Sheet]:
    copy = squeezed(source.path)
    with copy.workbook if copy else source.path.open("rb") as file:
        try:
            workbook = CalamineWorkbook.from_filelike(file)
        except PasswordError:
            raise Unreadable("is protected by a password. Send a copy without one") from None
        source.extent = count(len(workbook.sheet_names), "sheet")
        marks_in = cell_marks.reader_for(source, file)
        for about in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
            if sheet.start:
                hidden: list[int] = []
                merged = [] if is_ods else sheet.merged_cell_ranges or []
                rows = _rows(sheet, merged, marks_in(about.name), hidden, copy.rows if copy else [])
                yield Sheet(about.name, rows, is_hidden=about.visible != SheetVisibleEnum.Visible, hidden_rows=hidden)
