"""Spreadsheets and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from actors.common.text.quantities import count
from actors.rag.readers.blocks import Sheet, Source, Unreadable
from actors.rag.readers.sparse import squeezed

csv.field_size_limit(1 << 24)


def _shown(value: object) -> str:
    if isinstance(value, float):
        # As the spreadsheet shows it: 13, not 13.0, and 0.3, not 0.30000000000000004.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def _rows(sheet: Any, first_column: int) -> Iterator[tuple[int, list[str]]]:
    """A label that is merged over several rows belongs to each. A number does not, or it would count twice."""
    starts: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        starts.setdefault(top, []).append((left - first_column, bottom))
    carried: dict[int, tuple[object, int]] = {}
    # The rows begin with the sheet's first, whether or not it is empty.
    for index, row in enumerate(sheet.iter_rows()):
        for column, (label, bottom) in carried.items():
            row[column] = label if index <= bottom else row[column]
        for column, bottom in starts.get(index, ()):
            if 0 <= column < len(row) and not isinstance(row[column], int | float):
                carried[column] = (row[column], bottom)
        yield index + 1, list(map(_shown, row))


def read_workbook(source: Source) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, PasswordError

    copy = squeezed(source.path)
    try:
        with copy.workbook if copy else source.path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise Unreadable("is protected by a password. Send a copy without one") from None
    source.extent = count(len(workbook.sheet_names), "sheet")
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.start:
            rows = _rows(sheet, sheet.start[1])
            yield Sheet(name, ((copy.rows[number - 1], cells) for number, cells in rows) if copy else rows)


def _agreement(sample: str, delimiter: str) -> tuple[float, int]:
    """The share of lines that have the most usual number of fields, and that number."""
    try:
        rows = [
            row
            for row in csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter, skipinitialspace=True)
            if row
        ]
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows[:200] if len(row) > 1)
    width, times = max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(0, 0))
    return times / max(len(rows[:200]), 1), width


def _delimiter(sample: str) -> str:
    # On a tie a comma loses, since it may be a decimal one.
    return max("\t;|,", key=lambda delimiter: _agreement(sample, delimiter)[0])


def looks_tabular(sample: str) -> bool:
    delimiter = _delimiter(sample)
    share, _ = _agreement(sample, delimiter)
    prose = delimiter in ",;" and (
        re.search(r"[.!?]\s*$", sample.partition("\n")[0])
        or sample.count(f"{delimiter} ") > sample.count(delimiter) / 2
    )
    return share > 0.8 and len(sample.splitlines()) > 2 and not prose and not sample.lstrip().startswith(("{", "["))


def read_csv(source: Source, text: str) -> Iterator[Sheet]:
    declared = re.match(r'"?sep=(.)"?[\r\n]+', text)
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else _delimiter(text[: 1 << 16])

    def rows() -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        ended = 0
        for number, row in enumerate(reader, 1):
            # The reader takes all the rest of the file for the one cell whose quote is never closed.
            if (
                reader.line_num - ended > 1
                and row[-1].count(delimiter) >= reader.line_num - ended - 1
                and row[-1].endswith("\n")
                and reader.line_num >= text.count("\n")
            ):
                raise Unreadable(f"has a quote on line {ended + 1} that is never closed")
            ended = reader.line_num
            yield number, row

    yield Sheet("", rows(), comma_groups=True if delimiter == "," else None)
