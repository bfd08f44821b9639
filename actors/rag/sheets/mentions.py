"""The columns that a question names. Each leaves a mark like #3 in it."""

import re
from collections.abc import Callable

from actors.rag.sheets.dates import month_named
from actors.rag.sheets.keys import forms_of
from actors.rag.sheets.labels import PEOPLE, Role, label_key
from actors.rag.sheets.table import Column, Table
from actors.rag.sheets.wording import Wording, is_grammar

# These are read as words of the question even where a column has the name.
_KEPT = frozenset({"total", "month", "year", "day", "week", "quarter", "in", "out", "to", "from", "count", "average"})


def _pattern(key: str) -> str:
    *first, last = key.split()
    return " ".join([*map(re.escape, first), f"(?:{'|'.join(map(re.escape, forms_of(last)))})"])


def party_of(table: Table) -> Column | None:
    """The column that says who was paid."""
    unheaded = [column for column in table.of_kind("text") if column.label.startswith("column ")]
    wordiest = max(unheaded, key=lambda column: len(column.example), default=None)
    return table.with_role(Role.PARTY, "text") or table.with_role(Role.DESCRIPTION, "text") or wordiest


def person_of(table: Table) -> Column | None:
    """The column that "who" asks about, if there is just one."""
    people = [column for column in table.of_kind("text") if PEOPLE.search(label_key(column.label))]
    return people[0] if len(people) == 1 else None


def _aliases(table: Table) -> dict[str, Column | None]:
    """English words for columns that may be headed in another language."""
    money = table.money
    return {
        "(?:account |bank )?balance|(?<=how much )is (?:left )?in(?: (?:my|the) account)?": table.columns[
            money.balances[0]
        ]
        if money.balances
        else None,
        "categor(?:y|ies)": table.with_role(Role.CATEGORY, "text"),
        "(?:merchant|shop|store|payee|vendor|retailer|place|description|recipient)s?": party_of(table),
        "quantity|quantities|units|in stock": table.with_role(Role.QUANTITY, "number"),
        "currency|currencies": table.with_role(Role.CURRENCY, "text"),
    }


def mark_columns(wording: Wording, table: Table) -> None:
    keys = {column.position: label_key(column.label) for column in table.columns}
    for position, key in sorted(keys.items(), key=lambda pair: -len(pair[1])):
        is_kept = key in _KEPT and (key != "year" or table.columns[position].kind == "date" or table.dated)
        if key and not is_kept:
            wording.take_all(_pattern(key), f"#{position}")
    for pattern, column in _aliases(table).items():
        if column:
            wording.take_all(pattern, f"#{column.position}")


def mark_partial_names(wording: Wording, table: Table, is_in_cells: Callable[[str], bool]) -> None:
    """One word is enough if only one column has it: "cups" for "Stanley Cups", and "March" for "Mar"."""
    for word in wording.words:
        if is_grammar(word) or not word.isalpha() or word in _KEPT:
            continue
        month = None if table.dated else month_named(word)
        holders = [
            column
            for column in table.columns
            if any(
                part in forms_of(word) or (month and month_named(part) == month)
                for part in label_key(column.label).split()
            )
        ]
        if len(holders) == 1 and not is_in_cells(word):
            wording.take_all(re.escape(word), f"#{holders[0].position}")
