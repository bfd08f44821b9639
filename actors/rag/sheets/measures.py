"""Which figure of each row a question is about, and how a table gives it."""

from typing import Literal, NamedTuple

from actors.rag.sheets.labels import Role
from actors.rag.sheets.query import Measure, NotComputable, Operation, require_numbers
from actors.rag.sheets.table import Column, Table

Direction = Literal["out", "in"]


class Figure(NamedTuple):
    # SQL, and what it is in words.
    value: str
    title: str
    # Those that it is taken from. The last has its currency.
    columns: list[Column]


def _of(column: Column) -> Measure:
    return Measure("column", (column.position,))


def _product(table: Table) -> Measure | None:
    quantity, price = (table.with_role(role, "number", "unclear") for role in (Role.QUANTITY, Role.UNIT_PRICE))
    return Measure("product", (quantity.position, price.position)) if quantity and price else None


def _usual(table: Table) -> Measure | None:
    """The figure of a table that does not tell money out from money in."""
    money = table.money
    flows = [flow.column for flow in (money.out, money.into) if flow]
    numeric = [
        column
        for column in table.of_kind("number", "unclear")
        if column.role not in (Role.CODE, Role.YEAR) and column.position not in money.balances
    ]
    if money.amount is not None or flows:
        return _of(table.columns[flows[0] if money.amount is None else money.amount])
    if len(numeric) > 1:
        numeric = [column for column in numeric if column.role is Role.UNIT_PRICE]
    return _product(table) or (_of(numeric[0]) if len(numeric) == 1 else None)


def any_figure(table: Table) -> list[Measure]:
    """For counting and listing rows, which needs one only if it is compared."""
    usual = Measure("either") if table.money.is_marked else _usual(table)
    return [usual] if usual else []


def _named(table: Table, position: int, operation: Operation) -> list[Measure]:
    column, money = table.columns[position], table.money
    if position == money.amount and money.is_marked and not money.is_signed:
        return [Measure("out"), Measure("in")]
    if column.role is Role.UNIT_PRICE and operation == "sum" and (product := _product(table)):
        has_line_totals = money.amount is not None and table.columns[money.amount].role is Role.AMOUNT
        return [usual] if has_line_totals and (usual := _usual(table)) else [product]
    return [_of(column)]


def measures_for(table: Table, named: list[int], directions: list[Direction], operation: Operation) -> list[Measure]:
    money = table.money
    if directions and money.doubt:
        raise NotComputable(money.doubt)
    if named and not (directions and named == [money.amount]):
        if money.is_marked and directions == ["in"] and not (money.into and money.into.column in named):
            raise NotComputable(f"I cannot tell what money coming in has to do with {table.columns[named[0]].label}")
        return [measure for position in named for measure in _named(table, position, operation)]
    if money.is_marked:
        if not directions and operation in ("list", "latest", "earliest"):
            return [Measure("either")]
        return [Measure(direction) for direction in dict.fromkeys(directions or ("out", "in"))]
    if "out" in directions and money.into and not money.out:
        raise NotComputable("nothing in it marks money as going out")
    if usual := _usual(table):
        return [usual]
    if operation in ("list", "latest", "earliest"):
        return []
    numeric = table.of_kind("number", "unclear")
    raise NotComputable("I cannot tell which column is meant" if numeric else "it has no column of numbers")


def figure_of(table: Table, measure: Measure) -> Figure:
    money = table.money
    if measure.kind in ("column", "product"):
        columns = [table.columns[position] for position in measure.columns]
        value = " * ".join(column.value for column in columns)
        figure = Figure(value, " × ".join(column.label for column in columns), columns)
    elif not (money.is_marked and money.out and money.into):
        raise NotComputable(money.doubt or f"{table.name} does not tell money out from money in")
    elif measure.kind == "either":
        columns = [table.columns[flow.column] for flow in (money.into, money.out)]
        figure = Figure(f"coalesce({money.out.value}, {money.into.value})", "money", columns)
    else:
        flow = money.out if measure.kind == "out" else money.into
        figure = Figure(flow.value, f"money {measure.kind} ({flow.basis})", [table.columns[flow.column]])
    for column in figure.columns:
        require_numbers(column)
    return figure
