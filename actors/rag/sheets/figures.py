"""Working a query out over all of its rows, and saying exactly what was computed."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from actors.common.text.quantities import count
from actors.rag.sheets.cells import shown
from actors.rag.sheets.dates import NO_YEAR
from actors.rag.sheets.labels import Role
from actors.rag.sheets.query import Measure, Query
from actors.rag.sheets.table import Part
from actors.rag.sheets.tally import Section, Tally, Values

GROUPS_SHOWN, PERIODS_SHOWN, ROWS_SHOWN, TIES_SHOWN = 15, 36, 10, 3
FEWEST_BARS = 3
_REDUCERS: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": math.fsum,
    "count": len,
    "average": statistics.fmean,
    "median": statistics.median,
    "max": max,
    "min": min,
}
_TITLES = {"max": "Largest", "min": "Smallest", "latest": "Latest", "earliest": "Earliest", "list": "Sum of"}


@dataclass
class Chart:
    title: str
    # Each with its label, its value, and that as it is shown.
    bars: list[tuple[str, float, str]]


@dataclass
class Worked:
    lines: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


class _Writer:
    def __init__(self, parts: list[Part], query: Query, measure: Measure | None) -> None:
        self.tally = Tally(parts, query, measure)
        self.sections = self.tally.values()
        self.charts: list[Chart] = []
        self._query, self._measure, self._table = query, measure, parts[0].table
        self._decimals = max(sum(column.decimals for column in each.columns) for each in self.tally.figures)
        tests = " and ".join(condition.words for condition in query.conditions)
        self._where = f" where {tests}" if tests else ""

    def amount(self, value: float, section: Section) -> str:
        is_exact = self._query.operation not in ("average", "median") and not self._query.averages_groups
        return shown(value, section.unit, self._decimals if is_exact else max(self._decimals, 2))

    def _title(self, section: Section) -> str:
        operation, figure = self._query.operation, self.tally.figures[0].title
        is_flow = self._measure is not None and self._measure.kind in ("out", "in")
        if is_flow and len({each.title for each in self.tally.figures}) > 1:
            figure = figure.partition(" (")[0]
        title = f"{_TITLES.get(operation, f'{operation.title()} of')} {figure}"
        if operation == "count":
            title = f"Rows of {figure}" if is_flow else "Rows"
        elif is_flow and operation in ("sum", "list"):
            title = figure[0].upper() + figure[1:]
        return f"{title} in {section.year}" if section.year else title

    def _scope(self, rows: int) -> str:
        return count(rows, "row") + self._where

    def _group_name(self) -> str:
        grouping = self._query.grouping
        assert grouping
        return grouping.span or ("sheet" if grouping.column is None else self._table.header[grouping.column])

    def _groups(self, section: Section, values: Values) -> Iterator[str]:
        query, reduce = self._query, _REDUCERS.get(self._query.operation, math.fsum)
        assert query.grouping
        results = [(label, reduce(group)) for label, group in values.by_group.items()]
        is_timeline = bool(query.grouping.span) and not query.is_ranking
        if is_timeline:
            results.sort()
        elif query.grouping.column is not None or query.is_ranking:
            results.sort(key=lambda result: result[1], reverse=not query.smallest_first)
        most = query.top or (PERIODS_SHOWN if is_timeline else GROUPS_SHOWN)
        visible, rest = (results[-most:], results[:-most]) if is_timeline else (results[:most], results[most:])
        bars = [
            (label.removeprefix(f"{NO_YEAR:04}-") or "(empty)", value, self.amount(value, section))
            for label, value in visible
        ]
        title = f"{self._title(section)} by {self._group_name()}"
        yield f"{title}, over {self._scope(sum(map(len, values.by_group.values())))}:"
        yield from (f"{label}: {text}" for label, _, text in bars)
        if rest and not query.top:
            together = self.amount(math.fsum(value for _, value in rest), section)
            adds_up = query.operation in ("sum", "count")
            yield f"… and {len(rest):,} {'earlier' if is_timeline else 'more'}" + (
                f", together {together}" if adds_up else ""
            )
        if query.averages_groups:
            average = self.amount(statistics.fmean(value for _, value in results), section)
            yield f"Average of the {count(len(results), self._group_name())} with rows: {average}"
        if len(bars) >= FEWEST_BARS:
            self.charts.append(Chart(title, bars))

    def _extremes(self, section: Section, rows: int) -> Iterator[str]:
        query = self._query
        by_date, largest = query.operation in ("latest", "earliest"), query.operation in ("max", "latest")
        entries = self.tally.first(section, query.top or TIES_SHOWN + 1, by_date=by_date, largest=largest)
        if not entries:
            return
        if query.top and query.top > 1:
            yield f"{self._title(section)}: the top {len(entries)} of {self._scope(rows)}"
            yield from (f"{self.amount(entry.value, section)} · {self.tally.row(entry)}" for entry in entries)
            return
        figure = f": {self.amount(entries[0].value, section)}" if self._measure else ""
        yield f"{self._title(section)}{figure}, of {self._scope(rows)}"
        tied = [entry for entry in entries if entry.rank == entries[0].rank]
        yield from map(self.tally.row, tied[:TIES_SHOWN])
        if len(tied) > TIES_SHOWN:
            yield "… and more with that value"

    def _listing(self, section: Section, rows: int) -> Iterator[str]:
        yield self._scope(rows) + (f", in {section.year}:" if section.year else ":")
        entries = self.tally.first(section, ROWS_SHOWN, by_date=True, largest=True)
        yield from map(self.tally.row, reversed(entries))
        if rows > len(entries):
            yield f"… and {rows - len(entries):,} earlier"

    def _figure(self, section: Section, values: Values) -> Iterator[str]:
        operation, together = self._query.operation, values.all()
        if operation == "count":
            direction = (
                f" of {self.tally.figures[0].title}" if self._measure and self._measure.kind in ("out", "in") else ""
            )
            yield (
                count(len(together), "row") + direction + self._where + (f", in {section.year}" if section.year else "")
            )
        else:
            figure = self.amount(_REDUCERS[operation](together), section)
            yield f"{self._title(section)}: {figure}, over {self._scope(len(together))}"
        if len(values.by_group) > 1:
            each = [(label, _REDUCERS[operation](group)) for label, group in values.by_group.items()]
            yield from (f"{label}: {self.amount(value, section)}" for label, value in each[:PERIODS_SHOWN])
        if operation == "sum" and min(together) < 0 < max(together):
            positive = math.fsum(value for value in together if value > 0)
            negative = math.fsum(value for value in together if value < 0)
            yield f"Positive: {self.amount(positive, section)}; negative: {self.amount(negative, section)}"
        if len(together) == 1 and self._query.conditions:
            yield from map(self.tally.row, self.tally.first(section, 1, by_date=False, largest=True))

    def _different(self, position: int) -> Iterator[str]:
        groups, label = self.tally.different(position), self._table.header[position]
        rows = sum(len(values.all()) for values in self.sections.values())
        if not self._query.grouping:
            yield f"{count(len(groups['']), 'different value')} of {label}, in {self._scope(rows)}"
            return
        yield f"Different values of {label} by {self._group_name()}, in {self._scope(rows)}:"
        ranked = sorted(groups.items(), key=lambda group: len(group[1]), reverse=not self._query.smallest_first)
        yield from (f"{group or '(empty)'}: {len(found):,}" for group, found in ranked[:GROUPS_SHOWN])
        if len(ranked) > GROUPS_SHOWN:
            yield f"… and {len(ranked) - GROUPS_SHOWN:,} more"

    def lines(self) -> Iterator[str]:
        query = self._query
        if not self.sections:
            subject = "" if query.operation in ("count", "list") else f" with {self.tally.figures[0].title}"
            yield f"0 rows{subject}{self._where}"
        elif query.counted is not None:
            yield from self._different(query.counted)
        for section, values in self.sections.items() if query.counted is None else ():
            if query.grouping:
                yield from self._groups(section, values)
            elif query.operation in ("max", "min", "latest", "earliest"):
                yield from self._extremes(section, len(values.all()))
            elif query.operation == "list":
                yield from self._listing(section, len(values.all()))
            else:
                yield from self._figure(section, values)
        if len({section.unit for section in self.sections}) > 1:
            yield "Each currency stands apart, since I do not convert."

    def sum_of(self, section: Section) -> float:
        return math.fsum(self.sections[section].all()) if section in self.sections else 0


def _net(out: _Writer, into: _Writer) -> Iterator[str]:
    for section in sorted({*out.sections, *into.sections}):
        net = out.amount(into.sum_of(section) - out.sum_of(section), section)
        yield f"In minus out{f' in {section.year}' if section.year else ''}: {net}"


def _remarks(parts: list[Part], query: Query) -> Iterator[str]:
    """What a reader of a sum might take to be in it, or not."""
    table = parts[0].table
    if query.operation != "sum":
        return
    if query.measures == [Measure("out")] and query.is_about_a_name and not query.grouping:
        refunds = _Writer(parts, query, Measure("in"))
        for section in refunds.sections:
            yield f"Not taken off: {refunds.amount(refunds.sum_of(section), section)} that came in."
    if Measure("out") in query.measures and (fees := table.with_role(Role.FEE, "number")):
        yield f"The column {fees.label} is not added to that."
    if (
        table.money.is_marked
        and not query.is_about_a_name
        and any(each.kind in ("out", "in") for each in query.measures)
    ):
        transfers = "SELECT 1 FROM words WHERE word IN ('transfer', 'transfers', 'umbuchung') AND sheet = ?"
        if any(part.db.execute(transfers, (part.table.number,)).fetchone() for part in parts):
            yield "Transfers count too, even between your own accounts."
    for measure in query.measures:
        if measure.kind == "product":
            quantity, price = (table.header[position] for position in measure.columns)
            yield f"I multiplied each row's {price} by its {quantity}."


def _worked(parts: list[Part], query: Query) -> Worked:
    measures: Sequence[Measure | None] = query.measures or [None]
    writers = [_Writer(parts, query, measure) for measure in measures]
    notes = [note for writer in writers for note in writer.tally.notes()]
    filled = [writer for writer in writers if writer.sections] or writers[:1]
    lines = [line for writer in filled for line in writer.lines()]
    if query.measures == [Measure("out"), Measure("in")] and query.operation == "sum" and not query.grouping:
        lines += _net(*writers) if len(filled) > 1 else ()
    lines += [*_remarks(parts, query), *query.notes, *dict.fromkeys(notes)]
    return Worked(lines, [chart for writer in filled for chart in writer.charts])


def _with_month_first(part: Part) -> Part:
    columns = [replace(column, value=column.other_value or column.value) for column in part.table.columns]
    return replace(part, table=replace(part.table, columns=columns))


def compute(parts: list[Part], query: Query) -> Worked:
    """Where dates could be read in two ways and that changes the answer, it gives both."""
    worked = _worked(parts, query)
    unsettled = [column for part in parts for column in part.table.columns if column.other_value]
    if not unsettled or (other := _worked(list(map(_with_month_first, parts)), query)).lines == worked.lines:
        return worked
    doubt = f"Nothing says whether dates like {unsettled[0].example} have the day or the month first."
    return Worked([doubt, "", "If the day is first:", *worked.lines, "", "If the month is first:", *other.lines])
