"""Going through the rows that a query chooses, in all of its tables."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from actors.common.text.quantities import count
from actors.rag.readers.blocks import row_text
from actors.rag.sheets.keys import key_of
from actors.rag.sheets.measures import Figure, figure_of
from actors.rag.sheets.query import Measure, NotComputable, Query
from actors.rag.sheets.table import Part, Table, note_on, quoted

_SPAN_SQL = {
    "day": "substr({0}, 1, 10)",
    "week": "date({0}, '-6 days', 'weekday 1')",
    "month": "substr({0}, 1, 7)",
    "quarter": "substr({0}, 1, 4) || ' Q' || ((substr({0}, 6, 2) + 2) / 3)",
    "year": "substr({0}, 1, 4)",
}


class Section(NamedTuple):
    """Figures of different sections are never added up."""

    year: str
    unit: str


class Entry(NamedTuple):
    rank: Any
    value: float
    part: int
    row: int


@dataclass
class Values:
    """Of one section."""

    by_group: dict[str, "array[float]"] = field(default_factory=lambda: defaultdict(lambda: array("d")))

    def all(self) -> "array[float]":
        together = array("d")
        for values in self.by_group.values():
            together.extend(values)
        return together


class Tally:
    def __init__(self, parts: list[Part], query: Query, measure: Measure | None) -> None:
        self.parts, self._query = parts, query
        self.figures = [figure_of(part.table, measure) if measure else Figure("1", "rows", []) for part in parts]
        self._is_money = bool(measure) and query.operation not in ("count", "list", "distinct")
        # A count of rows counts those with no figure too, unless it is of money in one direction.
        self._needs_figure = self._is_money or bool(measure and measure.kind in ("out", "in"))

    def _chosen(self, number: int, *, made: bool = True) -> str:
        table, figure = self.parts[number].table, self.figures[number]
        tests = [condition.sql(table, figure.value) for condition in self._query.conditions]
        if self._leaves_out_unmade(table):
            tests.append(f"NOT {table.money.not_made}" if made else table.money.not_made)
        return " AND ".join([table.source, *tests])

    def _leaves_out_unmade(self, table: Table) -> bool:
        """Unless the question is about just those."""
        status = table.money.not_made.partition(" ")[0]
        is_asked_about = any(f"{status} IN" in each.sql(table, "1") for each in self._query.conditions)
        return bool(status) and self._is_money and not is_asked_about

    def _rows(self, number: int, selected: str, tail: str = "") -> Iterator[Any]:
        needed = f"AND {self.figures[number].value} IS NOT NULL" if self._needs_figure else ""
        return self.parts[number].db.execute(f"SELECT {selected} FROM {self._chosen(number)} {needed} {tail}")

    def _section_sql(self, number: int) -> str:
        table, columns = self.parts[number].table, self.figures[number].columns
        yearly = [each.dated for each in self._query.conditions if each.is_yearly and each.dated is not None]
        is_timeline = self._query.operation in ("latest", "earliest") or (
            self._query.grouping and self._query.grouping.span
        )
        year = f"substr({table.columns[yearly[0]].value}, 1, 4)" if yearly and not is_timeline else "''"
        has_unit = columns and self._query.operation not in ("count", "distinct")
        return f"{year}, {columns[-1].unit if has_unit else quoted('')}"

    def _group_sql(self, part: Part) -> str:
        grouping = self._query.grouping
        if grouping is None or grouping.column is None:
            return quoted(part.citation)
        column = part.table.columns[grouping.column]
        return f"coalesce({_SPAN_SQL[grouping.span].format(column.value)}, '')" if grouping.span else column.cell

    def values(self) -> dict[Section, Values]:
        """Without a grouping, each table is a group. Cells that differ only in case or punctuation are one."""
        sections: dict[Section, Values] = defaultdict(Values)
        spellings: dict[str, str] = {}
        for number, part in enumerate(self.parts):
            value = "1" if self._query.operation == "count" else f"coalesce({self.figures[number].value}, 0)"
            found: dict[tuple[str, str, str], array[float]] = defaultdict(lambda: array("d"))
            for year, unit, group, figure in self._rows(
                number, f"{self._section_sql(number)}, {self._group_sql(part)}, {value}"
            ):
                found[year, unit, group].append(figure)
            for (year, unit, group), figures in found.items():
                label = spellings.setdefault(key_of(group) or group, " ".join(group.split()))
                sections[Section(year, unit)].by_group[label].extend(figures)
        return dict(sorted(sections.items()))

    def different(self, position: int) -> dict[str, set[str]]:
        """A column's values, by group."""
        groups: dict[str, set[str]] = defaultdict(set)
        for number, part in enumerate(self.parts):
            group_sql = self._group_sql(part) if self._query.grouping else "''"
            for group, cell in self._rows(number, f"DISTINCT {group_sql}, c{position}"):
                groups[group].update([key_of(cell) or cell] if cell else [])
        return groups

    def first(self, section: Section, most: int, *, by_date: bool, largest: bool) -> list[Entry]:
        entries = []
        for number, part in enumerate(self.parts):
            table, value = part.table, self.figures[number].value
            # Within a day, the order of the rows says which came last.
            place = "-row" if table.money.is_newest_first else "row"
            rank = (table.dated.value if table.dated else "''") if by_date else value
            way = "DESC" if largest else "ASC"
            within = f"AND ({self._section_sql(number)}) = ({quoted(section.year)}, {quoted(section.unit)})"
            tail = f"{within} AND {rank} IS NOT NULL ORDER BY 1 {way}, 2 {way if by_date else ''} LIMIT {most}"
            for key, order, figure, row in self._rows(number, f"{rank}, {place if by_date else 0}, {value}, row", tail):
                entries.append(Entry((key, number, order) if by_date else key, figure, number, row))
        return (heapq.nlargest if largest else heapq.nsmallest)(most, entries, key=lambda entry: entry.rank)

    def row(self, entry: Entry) -> str:
        part = self.parts[entry.part]
        sql = f"SELECT {part.table.cells} FROM {part.table.grid} WHERE row = ?"
        cells = part.db.execute(sql, (entry.row,)).fetchone()
        place = f"{part.citation}, row" if len(self.parts) > 1 else "Row"
        return f"{place} {entry.row}: {' '.join(row_text(part.table.header, cells).split())}"

    def _numbers(self, number: int, test: str, *, made: bool = True) -> list[int]:
        sql = f"SELECT row FROM {self._chosen(number, made=made)} AND {test}"
        return [row for (row,) in self.parts[number].db.execute(sql)]

    def _notes_on(self, number: int) -> Iterator[str]:
        part, table = self.parts[number], self.parts[number].table
        for column in self.figures[number].columns if self._is_money else ():
            if not column.has_strays:
                continue
            if formulas := self._numbers(number, f"{column.cell} LIKE '=%'"):
                are = "formulas have" if formulas[1:] else "formula has"
                raise NotComputable(
                    f"in {column.label}, {len(formulas):,} {are} no stored value (first in row {formulas[0]}). "
                    "Open the file in a spreadsheet program and save it"
                )
            strays = self._numbers(number, f"{column.value} IS NULL AND NOT is_blank({column.cell})")
            yield from note_on(strays, f"left out, as {column.label} is no number there")
        for position in {each.dated for each in self._query.conditions if each.dated is not None}:
            value = self.figures[number].value
            sql = f"SELECT row FROM {table.source} AND {table.columns[position].value} IS NULL AND {value} IS NOT NULL"
            yield from note_on([row for (row,) in part.db.execute(sql)], "left out, as there is no date")
        if self._leaves_out_unmade(table):
            unmade = self._numbers(number, f"{self.figures[number].value} IS NOT NULL", made=False)
            yield from note_on(unmade, "left out as declined, failed or cancelled")
        if table.hidden_rows and (hidden := set(table.hidden_rows).intersection(self._numbers(number, "1"))):
            yield f"That includes {count(len(hidden), 'hidden row')}."
        yield from table.notes

    def notes(self) -> list[str]:
        """What was left out. It raises if that is too much to give a figure at all."""
        return [
            f"{part.citation}: {note}" if len(self.parts) > 1 else note
            for number, part in enumerate(self.parts)
            for note in self._notes_on(number)
        ]
