"""Conditions on numbers, currencies and dates."""

from datetime import date
from functools import partial

from actors.rag.sheets.cells import number_in
from actors.rag.sheets.dates import NO_YEAR, Order, date_in
from actors.rag.sheets.labels import Role, label_key
from actors.rag.sheets.periods import ANY_PERIOD, Calendar, Period, take_periods
from actors.rag.sheets.query import Condition, NotComputable, require_numbers
from actors.rag.sheets.table import Column, Part, Table, quoted
from actors.rag.sheets.wording import NEGATION, OPERATIONS, Wording, currency_named

_COMPARISONS = {
    ">=": "at least|no less than|>=",
    "<=": "at most|no more than|up to|<=",
    ">": "over|above|(?:more|greater|higher|larger|bigger) than|exceeding|>",
    "<": "under|below|(?:less|fewer|lower|smaller) than|<",
    "=": "exactly|equals?(?: to)?",
}
_YES, _NO = {"yes", "y", "true", "x", "ja", "oui", "si"}, {"no", "n", "false", "nein", "non", ""}
_OVER_TIME = "|".join(OPERATIONS[name] for name in ("max", "min", "average", "median", "earliest"))
_SIGN = "(?:[$€£¥₹] )?"
_NUMBER = r"-?\d[\d.,]*"
_NOT_A_TIME = r"(?! (?:day|week|month|year|st |nd |rd |th |jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"


def _bound(text: str) -> float:
    if (bound := number_in(text, "point")) is None and (bound := number_in(text, "comma")) is None:
        raise NotComputable(f"{text} is no number")
    return bound


def _comparison(table: Table, position: str | None, test: str, text: str) -> Condition:
    """With no column, it is about the figure that is asked for."""
    bound = _bound(text)
    if position is None:
        if table.money.amount is None and not table.money.is_marked and len(table.of_kind("number")) > 1:
            raise NotComputable(f"I cannot tell which column should be {test} {text}")
        return Condition(f"it is {test} {text}", lambda _, figure: f"{figure} {test} {bound}")
    column = table.columns[int(position)]
    require_numbers(column)

    def sql(table: Table, figure: str) -> str:
        value = table.columns[column.position].value
        # An expense over 100 is written as less than -100.
        return f"{figure if value in figure and 'CASE' in figure else value} {test} {bound}"

    return Condition(f"{column.label} {test} {text}", sql)


def take_comparisons(wording: Wording, table: Table) -> list[Condition]:
    numeric = "|".join(str(column.position) for column in table.of_kind("number", "unclear")) or "none"
    before, after = rf"(?:#({numeric}) (?:is |of |are |was )?)?", rf"{_NOT_A_TIME}(?: %)?(?: #({numeric}))?"
    not_years = r"(?!(?:19|20)\d\d and (?:19|20)\d\d )"
    conditions = []
    for found in wording.take_all(rf"{before}between {not_years}{_SIGN}({_NUMBER}) and {_SIGN}({_NUMBER})(?= ){after}"):
        column = found[1] or found[4]
        conditions += [_comparison(table, column, ">=", found[2]), _comparison(table, column, "<=", found[3])]
    for test, words in _COMPARISONS.items():
        for found in wording.take_all(rf"{before}(?:{words}) {_SIGN}({_NUMBER})(?= ){after}"):
            conditions.append(_comparison(table, found[1] or found[3], test, found[2]))
    return conditions


def take_numbered(wording: Wording, table: Table) -> list[Condition]:
    """As in "order 75432"."""
    numeric = "|".join(str(column.position) for column in table.of_kind("number")) or "none"
    found = wording.take_all(rf"#({numeric}) (?:is |of |number |no )?({_NUMBER})")
    return [_comparison(table, each[1], "=", each[2]) for each in found]


def take_flags(wording: Wording, parts: list[Part]) -> list[Condition]:
    """ "Billable hours" are those with Yes under Billable."""
    conditions = []
    for column in parts[0].table.of_kind("text"):
        named = rf"(?<!by )(?<!per )(?<!each )({NEGATION} |non )?#{column.position}"
        if not wording.has(named):
            continue
        sql = f"SELECT DISTINCT key_of({column.cell}) FROM %s LIMIT 5"
        keys = {key for part in parts for (key,) in part.db.execute(sql % part.table.source)}
        if (
            keys & _YES
            and keys <= _YES | _NO
            and not wording.has("yes|no|true|false")
            and (found := wording.take(named))
        ):
            test = f"key_of({column.cell}) {'NOT IN' if found[1] else 'IN'} ({', '.join(map(quoted, sorted(_YES)))})"
            conditions.append(Condition(f"{column.label} is {'no' if found[1] else 'yes'}", partial(_fixed, test)))
    return conditions


def _fixed(sql: str, table: Table, figure: str) -> str:
    return sql


def take_weekends(wording: Wording, table: Table) -> list[Condition]:
    if not (table.dated and (found := wording.take(rf"({NEGATION} )?(?:on |at )?(?:the )?week(end|day)s?"))):
        return []
    position, is_weekend = table.dated.position, (found[2] == "end") != bool(found[1])

    def sql(table: Table, _: str) -> str:
        return f"strftime('%w', {table.columns[position].value}) {'IN' if is_weekend else 'NOT IN'} ('0', '6')"

    return [Condition(f"{table.dated.label} is {'' if is_weekend else 'not '}a Saturday or Sunday", sql, position)]


def take_currency(wording: Wording, parts: list[Part]) -> list[Condition]:
    columns = [column for column in parts[0].table.of_kind("number") if column.role is not Role.BALANCE]
    held = {unit for part in parts for column in part.table.columns for unit in column.units} - {"%"}
    word = next((word for word in wording.words if currency_named(word)), None)
    if not (word and columns and (unit := currency_named(word))):
        return []
    paid = parts[0].table.money.out
    if unit in held and paid and not any(unit in part.table.columns[paid.column].units for part in parts):
        other = next(column.label for part in parts for column in part.table.columns if unit in column.units)
        if not wording.has(r"#\d+"):
            raise NotComputable(f"only {other} has amounts in {unit}. Name that column to add them up")
    if unit not in held:
        if held:
            raise NotComputable(f"it has no amounts in {unit}, and I do not convert currencies")
        return []
    wording.take_all(rf"(?:only )?\{word}" if len(word) == 1 else f"(?:only )?{word}")

    def sql(table: Table, figure: str) -> str:
        measured = [column for column in table.columns if column.units and column.value in figure]
        column = next(iter(measured or [column for column in table.columns if unit in column.units]), None)
        return f"{column.unit} = {quoted(unit)}" if column else "0"

    return [Condition(f"it is in {unit}", sql)] if len(held) > 1 else []


def _calendar(parts: list[Part], column: Column | None, today: date) -> Calendar:
    if column is None or column.kind != "date":
        return Calendar(today, today, None)
    latest = (
        part.db.execute(f"SELECT max({part.table.columns[column.position].value}) FROM {part.table.source}").fetchone()[
            0
        ]
        for part in parts
    )
    last_day = date.fromisoformat(max(filter(None, latest), default=str(today))[:10])
    return Calendar(today, last_day, _order_of(parts[0], column))


def _order_of(part: Part, column: Column) -> Order | None:
    sql = f"SELECT {column.cell}, {column.value} FROM {part.table.source} AND substr({column.value}, 9, 2) > '12'"
    cell, value = part.db.execute(sql).fetchone() or ("", None)
    orders: tuple[Order, ...] = ("day first", "month first")
    fitting = [order for order in orders if value and date_in(cell, order) == value]
    return fitting[0] if len(fitting) == 1 else None


def _in_years(column: Column, periods: list[Period], negation: str) -> Condition:
    """For a table that has a column of years and none of dates."""
    if any(period.is_yearly or (period.start.day, period.start.month) != (1, 1) for period in periods):
        raise NotComputable("it has years, but no dates")
    tests = " OR ".join(f"%s BETWEEN {period.start.year} AND {period.end.year - 1}" for period in periods)
    words = " or ".join(period.words for period in periods)
    return Condition(
        f"{column.label} is {negation}{words}",
        lambda table, _: f"{negation}({tests.replace('%s', table.columns[column.position].value)})",
    )


def take_time(wording: Wording, parts: list[Part], today: date, said: set[str]) -> list[Condition]:
    """A table without dates leaves the words alone, since its cells or its sheets may be called that."""
    table = parts[0].table
    named = [column for column in table.of_kind("date") if wording.has(f"#{column.position}")]
    named += [
        column for column in table.of_kind("date") if label_key(column.label).partition(" ")[0] in said - {"date"}
    ]
    column, years = next(iter(named), table.dated), table.with_role(Role.YEAR, "number")
    if not ((column or years) and wording.has(ANY_PERIOD)):
        return []
    known = _calendar(parts, column, today)
    periods, is_negated = take_periods(wording, known)
    negation = "not " if is_negated else ""
    if not periods:
        return []
    is_about_balance = any(wording.has(f"#{at}") for at in table.money.balances) and not wording.has(_OVER_TIME)
    if column and is_about_balance and len(periods) == 1 and not is_negated:
        # A balance holds until the next payment, so that of a quiet day is an earlier row's.
        wording.take("(?:at )?(?:the )?end of")
        periods = [Period(end=periods[0].latest_by(known.last_day).end)]
    if years and not column:
        wording.take(f"#{years.position}(?= \\|)")
        return [_in_years(years, periods, negation)]
    assert column
    position, has_no_years = column.position, known.last_day.year == NO_YEAR
    if has_no_years and not years and not all(period.is_yearly for period in periods):
        raise NotComputable(f"its dates, like {column.example}, have no year")

    def sql(table: Table, _: str) -> str:
        value = table.columns[position].value
        if has_no_years and years:
            value = f"printf('%04d', {table.columns[years.position].value}) || substr({value}, 5)"
        return f"{negation}({' OR '.join(period.sql(f'({value})') for period in periods)})"

    words = " or ".join(period.words for period in periods)
    is_yearly = any(period.is_yearly for period in periods) and not (is_negated or has_no_years)
    return [Condition(f"{column.label} is {negation}{words}", sql, position, is_yearly)]
