"""A sheet's rows in SQLite, so that totals, counts and extremes come from all of them."""

import itertools
import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

from actors.rag.limits import MOST_COLUMNS, MOST_ROWS
from actors.rag.passages import GATHER, Passage
from actors.rag.readers.blocks import ROW, Sheet, Unreadable, row_text
from actors.rag.sheets.cells import Style, is_blank, number_in, style_of

SCHEMA = """
CREATE TABLE sheets (description TEXT NOT NULL);
CREATE TABLE cell_values (
    value TEXT, sheet INTEGER, position INTEGER, PRIMARY KEY (value, sheet, position)
) WITHOUT ROWID;
"""
_HEADER_WITHIN = 30
# Beyond this row, ids and amounts are left out of the index: nearly each is a new term, and a scan finds one quickly.
LONG_TABLE = 2000
_WITH_DIGITS = re.compile(r"\b[a-zA-Z]*\d[a-zA-Z\d]*")
_TOTAL = re.compile(r"(?i)total|\bsum(?:me)?\b|gesamt|итого|合计")
_JUST_TOTAL = re.compile(
    r"(?i)(?:grand |sub-? ?)?(?:totals?|sum|summe|gesamt|итого|合计)\b:?(?: for .*| \(.*\))?|.+ total"
)

# A+, O- and C# are not A, O and C.
WORD = r"[^\W_]+(?:(?:[+#]+|-)(?!\w))?"

Row = tuple[int, list[str]]


def value_key(text: str) -> str:
    return " ".join(re.findall(WORD, text.casefold()))


@dataclass(frozen=True)
class Table:
    number: int
    name: str
    header: list[str]
    styles: list[Style]
    rows: int
    # What was left out or looks wrong, which every figure repeats.
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}" if self.name else f"row {row}"


def _header_index(rows: Sequence[Row]) -> int | None:
    """The first row that is about as wide as the data, unless it is data itself. What stands above it is a title."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    index = next(at for at, width in enumerate(widths) if width > 0.6 * max(widths))
    numeric = [
        cell
        for cell in rows[index][1]
        if number_in(cell, "point") is not None and not re.fullmatch(r"(19|20)\d\d", cell)
    ]
    return index if len(numeric) <= widths[index] / 4 and len(rows) > index + 1 else None


def _stacked(rows: Iterator[Row]) -> Iterator[tuple[int, Row]]:
    """Numbers each row's table. Another begins with a header after a blank row, which a title may stand between."""
    table, run, gap, last = 1, 0, False, (0, [""])
    for number, cells in rows:
        gap |= number > last[0] + 1 and run >= 2
        if gap and sum(map(bool, cells)) > 1:
            under_numbers = [
                cell for above, cell in zip(last[1], cells, strict=False) if number_in(above, "point") is not None
            ]
            table += bool(under_numbers) and not (any(map(is_blank, under_numbers)) or re.search(r"\d", "".join(cells)))
            gap, run = False, 0
        run = run + 1 if number == last[0] + 1 else 1
        last = (number, last[1] if gap else cells)
        yield table, (number, cells)


def _totals(db: sqlite3.Connection, table: Table, suspects: set[int]) -> list[int]:
    """The rows that sum others, which would count twice."""
    numeric = [at for at, style in enumerate(table.styles) if style in ("point", "comma")]
    totals, section, whole, seen = [], dict.fromkeys(numeric, 0.0), dict.fromkeys(numeric, 0.0), 0
    for row, *cells in db.execute(f"SELECT * FROM t{table.number} WHERE row <= ?", (max(suspects, default=0),)):
        values = {at: value for at in numeric if (value := number_in(cells[at], table.styles[at]))}
        if row in suspects:
            words = [
                cell for cell in cells if cell and number_in(cell, "point") is None and number_in(cell, "comma") is None
            ]
            adds_up = any(abs(value - sums[at]) < 0.011 for at, value in values.items() for sums in (section, whole))
            labelled = bool(words) and bool(_TOTAL.search(words[0]))
            if (adds_up and (labelled or (not words and seen > 1))) or (
                len(words) == 1 and _JUST_TOTAL.fullmatch(words[0])
            ):
                totals.append(row)
                section, seen = dict.fromkeys(numeric, 0.0), 0
                continue
        seen += 1
        for at, value in values.items():
            section[at], whole[at] = section[at] + value, whole[at] + value
    return totals


def _note(rows: list[int], what: str) -> list[str]:
    more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
    return [f"{'Rows' if rows[1:] else 'Row'} {', '.join(map(str, rows[:3]))}{more}: {what}"] if rows else []


def store(db: sqlite3.Connection, sheet: Sheet, progress: Callable[[str], None]) -> Iterator[Passage]:
    """Save a sheet's tables, and yield its rows as passages."""
    filled = ((number, cells) for number, row in sheet.rows if any(cells := [" ".join(cell.split()) for cell in row]))
    for number, rows in itertools.groupby(_stacked(filled), lambda pair: pair[0]):
        name = sheet.name if number == 1 else f"{sheet.name} table {number}".strip()
        yield from _store(db, replace(sheet, name=name), (row for _, row in rows), progress)


def _store(
    db: sqlite3.Connection, sheet: Sheet, filled: Iterator[Row], progress: Callable[[str], None]
) -> Iterator[Passage]:
    opening = list(itertools.islice(filled, _HEADER_WITHIN))
    at, number = _header_index(opening), db.execute("SELECT count(*) FROM sheets").fetchone()[0]
    header = opening[at][1] if at is not None else []
    if (width := max(len(cells) for _, cells in opening)) > MOST_COLUMNS:
        raise Unreadable(f"has {width:,} columns, and my limit is {MOST_COLUMNS}")
    labels = [label or f"column {position + 1}" for position, label in enumerate(header + [""] * (width - len(header)))]
    table = Table(number, sheet.name, labels, [], 0)
    db.execute(f"CREATE TABLE t{number} (row INTEGER PRIMARY KEY, {', '.join(f'c{n} TEXT' for n in range(width))})")
    insert = f"INSERT INTO t{number} VALUES ({', '.join('?' * (width + 1))})"
    passage, length, stored, previous = Passage(sheet.name), 0, 0, 0
    remarks, too_wide, suspects = list[int](), list[int](), set[int]()
    for index, (row, cells) in enumerate(itertools.chain(opening, filled)):
        is_data = (at is None or index > at) and cells != header
        first = next(filter(None, cells))
        set_apart, previous = row > previous + 1 or first.endswith((".", ":")) or first.count(" ") > 4, row
        lone_remark = set_apart and width > 1 and cells[0] and not any(cells[1:]) and not first[0].isdigit()
        if is_data and lone_remark:
            remarks.append(row)
        elif is_data:
            if not cells[0] or _TOTAL.search(first):
                suspects.add(row)
            if header and any(cells[len(header) :]):
                too_wide.append(row)
            db.execute(insert, (row, *cells[:width], *[""] * (width - len(cells))))
            if (stored := stored + 1) > MOST_ROWS:
                raise Unreadable(f"has over {MOST_ROWS:,} rows, which is my limit")
        if index != at or len(opening) == at + 1:
            passage.units.append(
                (ROW + row_text(header if is_data and not lone_remark else (), cells), table.place(row))
            )
            passage.searchable += " " + (
                " ".join(cells) if index < LONG_TABLE else _WITH_DIGITS.sub("", " ".join(cells))
            )
            length += len(passage.units[-1][0])
        # A long table gets longer passages, which keeps its index small.
        if length > GATHER * (1 if index < LONG_TABLE else 8):
            progress(f"row {row:,}")
            passage.searchable += " " + " ".join(header)
            yield passage
            passage, length = Passage(sheet.name), 0
    if passage.units:
        passage.searchable += " " + " ".join(header)
        yield passage
    styles: list[Style] = []
    for position in range(width):
        progress(f"column {position + 1} of {width}")
        values = [value for (value,) in db.execute(f"SELECT DISTINCT c{position} FROM t{number}")]
        styles.append(style_of(values, sheet.comma_groups))
        if styles[-1] == "text":
            keys = sorted({value_key(value) for value in values if len(value) < 60})
            db.executemany("INSERT INTO cell_values VALUES (?, ?, ?)", ((key, number, position) for key in keys))
    totals = _totals(db, table := replace(table, styles=styles), suspects)
    db.executemany(f"DELETE FROM t{number} WHERE row = ?", zip(totals, strict=True))
    notes = [*_note(totals, "left out as a total"), *_note(remarks, "left out as a remark")]
    notes += _note(too_wide, "more cells than the header has, so a separator may have split one")
    db.execute(
        "INSERT INTO sheets VALUES (?)", (json.dumps(asdict(replace(table, rows=stored - len(totals), notes=notes))),)
    )


def tables_in(db: sqlite3.Connection) -> list[Table]:
    return [Table(**json.loads(description)) for (description,) in db.execute("SELECT description FROM sheets")]
