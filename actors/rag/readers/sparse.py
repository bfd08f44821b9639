"""Workbooks with a stray far cell. The reader holds a sheet as one rectangle, which would be gigabytes."""

import bisect
import io
import re
import string
import zipfile
from pathlib import Path

from actors.rag.readers.blocks import Unreadable
from supervisors.record import record

# A rectangle of fewer cells costs little, however empty it is.
SMALL_AREA = 1_000_000
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_CELL = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,7})["']""")
_PLACE = re.compile(rb"""\b(r|ref)=["']([A-Z\d:]{1,24})["']""")


@record
class Squeezed:
    workbook: io.BytesIO
    # The real number of each of its rows.
    rows: list[int]


def column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _column_letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (_column_letters(rest) if rest else "") + string.ascii_uppercase[last]


def _used(sheet: bytes) -> tuple[set[int], set[int]]:
    """Its rows and its columns."""
    rows, columns = set(), set()
    for cell in _CELL.finditer(sheet):
        columns.add(cell[1])
        rows.add(cell[2])
    return set(map(int, rows)), set(map(column_number, columns))


def _is_sparse(sheet: bytes) -> bool:
    """A cell takes some twenty bytes, so a rectangle with more cells than that has bytes is nearly all empty."""
    most = max(SMALL_AREA, len(sheet))
    last_row = max(map(int, re.findall(rb"""row r=["'](\d{1,7})""", sheet)), default=1 << 20)
    if not re.search(rb"""r=["'][A-Z]{2}""", sheet) and last_row * 26 <= most:
        return False
    rows, columns = _used(sheet)
    return bool(rows) and (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) > most


def squeezed(path: Path) -> Squeezed | None:
    """A copy without the rows and columns that no sheet uses, if the workbook needs one."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if _SHEET.fullmatch(name)]
        if not any(_is_sparse(archive.read(name)) for name in names):
            return None
        used = [_used(archive.read(name)) for name in names]
        rows = sorted({row for in_sheet, _ in used for row in in_sheet})
        columns = sorted({column for _, in_sheet in used for column in in_sheet})

        def moved(cell: re.Match[bytes]) -> bytes:
            letters = _column_letters(bisect.bisect(columns, column_number(cell[1])) or 1) if cell[1] else ""
            return f"{letters}{bisect.bisect(rows, int(cell[2])) or 1}".encode()

        def place(found: re.Match[bytes]) -> bytes:
            return b'%s="%s"' % (found[1], re.sub(rb"([A-Z]{0,3})(\d+)", moved, found[2]))

        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as target:
            for name in archive.namelist():
                content = _PLACE.sub(place, archive.read(name)) if name in names else archive.read(name)
                if name in names and len(rows) * len(columns) > 20 * SMALL_AREA and _is_sparse(content):
                    raise Unreadable("has cells scattered over too many rows and columns to read as a table")
                target.writestr(name, content)
    copy.seek(0)
    return Squeezed(copy, rows)
