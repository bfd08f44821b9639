"""What a question asks of tables that have the same columns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from actors.rag.sheets.table import Column, Table
from supervisors.record import record

Operation = Literal["sum", "count", "distinct", "average", "median", "max", "min", "latest", "earliest", "list"]
Span = Literal["day", "week", "month", "quarter", "year"]


class NotComputable(Exception):
    """A figure is asked for that cannot be given for certain. The message says why."""

    # Some words of the question do stand in cells, so it may be about those rows.
    names_rows = False


@record
class Measure:
    """The figure of each row: a column, money in one direction or in either, or a quantity times a price."""

    kind: Literal["column", "out", "in", "either", "product"]
    columns: tuple[int, ...] = ()


@record
class Condition:
    words: str
    # From a table and the SQL for the figure of its rows.
    sql: Callable[[Table, str], str]
    # It is about this column's dates.
    dated: int | None = None
    # It names a month and no year, so each year that has the month gets its own figure.
    is_yearly: bool = False


@record
class Grouping:
    # None groups by sheet.
    column: int | None
    span: Span | None = None


@dataclass
class Query:
    operation: Operation
    # With both directions of money, each has its answer.
    measures: list[Measure] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    grouping: Grouping | None = None
    # How many of the largest or smallest to show.
    top: int | None = None
    smallest_first: bool = False
    # Groups are shown by size, even months.
    is_ranking: bool = False
    # The groups' own average is wanted too, as in "on average per month".
    averages_groups: bool = False
    # The column whose different values are counted.
    counted: int | None = None
    # It is narrowed to a shop or the like, whose refunds are then worth a line.
    is_about_a_name: bool = False
    notes: list[str] = field(default_factory=list)


def require_numbers(column: Column) -> None:
    if column.kind == "unclear":
        raise NotComputable(
            f"in {column.label}, a comma or point (as in {column.example}) could mark either thousands or decimals, "
            "so I will not guess. Save it as XLSX, or without thousands separators"
        )
    if column.kind != "number":
        raise NotComputable(f"{column.label} holds no numbers")
