"""Typing each column as a whole: one date or number that can be read in only one way settles how all are read."""

import re
from collections import Counter
from collections.abc import Iterable

from actors.rag.currencies import UNIT, unit_named
from actors.rag.sheets.cells import Style, Written, hours_in, is_blank, written
from actors.rag.sheets.dates import Order, is_date, orders_of
from actors.rag.sheets.grid import Grid, cells_in
from actors.rag.sheets.keys import words_in
from actors.rag.sheets.labels import DURATION, Role, label_key
from actors.rag.sheets.table import Column, Table, quoted

_SAMPLE = 200
# A cell's shape has 1 for each digit but zero. A long column has few different shapes.
_SHAPE = str.maketrans("23456789", "1" * 8)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?")

Shapes = Counter[str]


def _kind_of(column: Column, sample: list[str]) -> None:
    filled = [cell for cell in sample if not is_blank(cell)]
    # A formula with no stored value most likely gives a number.
    numbers = [cell for cell in filled if written(cell) or cell.startswith("=")]
    # 20261201 is a date only where the header says so.
    is_headed_as_date = column.role is Role.DATE and not re.search(r"(?i)time|day", column.label)
    dates = [cell for cell in filled if is_date(cell) and (is_headed_as_date or not _PLAIN_NUMBER.fullmatch(cell))]
    if len(dates) > len(filled) / 2:
        column.kind, column.example = "date", dates[0]
    elif len(numbers) >= len(filled) / 2 and (filled or column.role in (Role.OUT, Role.IN, Role.PAYMENTS)):
        column.kind, column.example = "number", next(iter(numbers), "")


def _numbers(shapes: Iterable[str]) -> list[Written]:
    return [number for shape in shapes if (number := written(shape))]


def _evidence(numbers: Iterable[Written]) -> set[Style]:
    return {number.styles[0] for number in numbers if len(number.styles) == 1}


def _is_code(shapes: Shapes) -> bool:
    """Leading zeros, or more digits than any amount has."""
    is_whole = all(number.digits.isdecimal() and not number.unit for number in _numbers(shapes))
    return is_whole and any(re.fullmatch(r"0\d+|\d{15,}", shape) for shape in shapes)


def _type_numbers(grid: Grid, table: Table, column: Column, shapes: Shapes, usual: Style | None) -> None:
    numbers = _numbers(shapes)
    styles = _evidence(numbers) or ({usual} if usual else set())
    if len(styles) != 1 and not all(number.digits.isdecimal() for number in numbers):
        column.kind, column.value = "unclear", f"nullif({column.cell}, '')"
        return
    style = styles.pop() if len(styles) == 1 else "point"
    column.decimals = min(max((len(number.bare(style).partition(".")[2]) for number in numbers), default=0), 8)
    if any(number.power for number in numbers):
        column.decimals = 8
    column.has_strays = any(not (written(shape) or is_blank(shape)) for shape in shapes)
    column.has_negatives = any(number.is_negative for number in numbers)
    sides = {number.side for number in numbers}
    column.has_sides = bool(sides - {""})
    if style == "point" and all(map(_PLAIN_NUMBER.fullmatch, shapes)):
        column.value = f"CAST(nullif({column.cell}, '') AS REAL)"
    else:
        # A card's statement marks only its credits.
        unmarked_is_debit = sides == {"", "credit"} and column.role is not Role.BALANCE
        value = f"number_in({column.cell}, '{style}', {int(unmarked_is_debit)})"
        column.value = grid.derive(f"v{column.position}", value, table.first_row, table.last_row)
    column.units = sorted({number.unit for number in numbers} - {""})


def _type_dates(grid: Grid, table: Table, column: Column, shapes: Shapes, orders: list[Order]) -> None:
    column.has_strays = len(shapes) > 0 and not all(map(_PLAIN_DATE.fullmatch, shapes))
    if not column.has_strays:
        column.value = f"nullif({column.cell}, '')"
        return
    readings = [
        grid.derive(f"{name}{column.position}", f"date_in({column.cell}, '{order}')", table.first_row, table.last_row)
        for name, order in zip("vw", orders, strict=False)
    ]
    column.value, column.other_value = readings[0], "".join(readings[1:])
    undated = f"SELECT 1 FROM {table.source} AND {column.value} IS NULL LIMIT 1"
    column.has_strays = bool(grid.db.execute(undated).fetchone())


def _orders(grid: Grid, table: Table, columns: list[Column]) -> list[Order]:
    days: set[str] = set()
    for column in columns:
        for text in grid.column_text(column.position, table.first_row, table.last_row):
            days.update(re.findall(r"(?<![\d:./-])\d\d?[-/.] ?\d\d?[-/.] ?\d+", text))
    return orders_of(days)


def _currency_column(table: Table, column: Column) -> Column | None:
    """Of several, the one that follows the amount, as in "Amount, Currency, Local amount, Local currency"."""
    named = [other for other in table.of_kind("text") if other.role is Role.CURRENCY and other.example]
    beside = [other for other in named if other.position == column.position + 1]
    beside += [other for other in named if other.position == column.position - 1]
    own = [other for other in named if not re.search(r"(?i)orig|local|foreign|fremd", other.label)]
    is_money = column.role not in (Role.QUANTITY, Role.CODE, Role.YEAR) and "%" not in column.units
    return next(iter([*beside, *own]), None) if is_money else None


def _settle_units(grid: Grid, table: Table, column: Column) -> None:
    in_label = re.search(rf"(?<![^\W\d_]){UNIT}(?![^\W\d_])", column.label)
    if len(column.units) > 1 or (column.units == ["%"] and not in_label):
        column.unit = f"unit_in({column.cell})"
    elif not in_label and (named := _currency_column(table, column)):
        spellings = [cell for (cell,) in grid.db.execute(f"SELECT DISTINCT {named.cell} FROM {table.source}")]
        column.units = sorted(set(map(unit_named, spellings)) - {""})
        column.unit = f"unit_named({named.cell})" if len(column.units) > 1 else quoted("".join(column.units))
    elif in_label and column.units and column.units != [unit_named(in_label[0])]:
        # Most are in the header's currency, and a few say that they are not.
        column.unit = f"coalesce(nullif(unit_in({column.cell}), ''), {quoted(unit_named(in_label[0]))})"
        column.units.append(unit_named(in_label[0]))
    else:
        column.units = column.units or ([unit_named(in_label[0])] if in_label else [])
        column.unit = quoted("".join(column.units))


def _type_hours(grid: Grid, table: Table, column: Column) -> None:
    value = f"coalesce(hours_in({column.cell}), number_in({column.cell}, 'point'))"
    column.value = grid.derive(f"v{column.position}", value, table.first_row, table.last_row)
    column.kind, column.decimals, column.has_strays = "number", 2, True


def _index_words(grid: Grid, table: Table, column: Column) -> None:
    column.kind, column.value = "text", f"nullif({column.cell}, '')"
    for text in grid.column_text(column.position, table.first_row, table.last_row):
        column.example = column.example or cells_in(text[:200])[0]
        rows = [(word, table.number, column.position) for word in sorted(words_in(text))]
        grid.db.executemany("INSERT OR IGNORE INTO words VALUES (?, ?, ?)", rows)


def type_columns(grid: Grid, table: Table, comma_groups: bool) -> None:
    """`comma_groups` says that 1,234 is over a thousand, unless the table shows otherwise."""
    shapes: dict[int, Shapes] = {}
    durations = []
    for column in table.columns:
        sql = f"SELECT {column.cell} FROM {table.source} AND {column.cell} != '' LIMIT {_SAMPLE}"
        sample = [cell for (cell,) in grid.db.execute(sql)]
        if DURATION.search(label_key(column.label)) and any(hours_in(cell) for cell in sample):
            durations.append(column)
            continue
        _kind_of(column, sample)
        if column.kind != "text":
            shapes[column.position] = Counter()
            for text in grid.column_text(column.position, table.first_row, table.last_row):
                shapes[column.position].update(cells_in(text.translate(_SHAPE)))
        if column.kind == "text" or (column.kind == "number" and _is_code(shapes[column.position])):
            _index_words(grid, table, column)
    numeric, dated = table.of_kind("number"), table.of_kind("date")
    styles = _evidence(number for column in numeric for number in _numbers(shapes[column.position]))
    usual: Style | None = "point" if comma_groups and not styles else None
    if len(styles) == 1:
        usual = styles.pop()
    for column in numeric:
        _type_numbers(grid, table, column, shapes[column.position], usual)
        _settle_units(grid, table, column)
    unsettled = [column for column in dated if not all(map(_PLAIN_DATE.fullmatch, shapes[column.position]))]
    orders = _orders(grid, table, unsettled)
    for column in dated:
        _type_dates(grid, table, column, shapes[column.position], orders)
    for column in durations:
        _type_hours(grid, table, column)
