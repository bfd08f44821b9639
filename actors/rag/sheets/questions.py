"""From a question in English to a query on a table. Every word must be accounted for, or nothing is computed."""

import calendar
import re
import sqlite3
from dataclasses import replace

from actors.rag.readers.blocks import Unreadable
from actors.rag.sheets.cells import ISO_DATE
from actors.rag.sheets.figures import Condition, Query
from actors.rag.sheets.tables import WORD, Table, value_key
from actors.rag.words import analyzer

_OPERATIONS = {
    "distinct": r"(?:how many|number of|count(?: of)?)(?: the)? (?:different|distinct|unique)",
    "average": r"average|mean|avg",
    "median": r"median",
    "count": r"(?:total )?number of|how many|count(?: of)?",
    "sum": r"total|sum|add up|altogether|combined|how much",
    "max": r"highest|largest|biggest|max|maximum|most expensive|most|greatest|top|best",
    "min": r"lowest|smallest|min|minimum|least|fewest|cheapest|worst",
}
_COMPARISONS = {
    ">=": "at least|>=",
    "<=": "at most|up to|<=",
    ">": "over|above|(?:more|greater|higher|larger) than|exceeding|>",
    "<": "under|below|(?:less|fewer|lower|smaller) than|<",
}
_NEGATION = r"(?:not|except|excluding|without|outside|other than|apart from)(?: in| from| for| the)*"
# Words that say nothing about which rows or columns are meant.
_IDLE = (
    "row record entry line item sheet spreadsheet table csv column data value overall across whole entire listed list "
    "whats hows grand give show find calculate compute s spend spent paid pay sold made make won got earned equal "
    "every single us"
)
# What a row of any sheet might be called. "How many vegans" is not asking for the number of rows.
_ROW_NOUNS = (
    "transactions orders sales payments purchases expenses invoices people persons "
    "customers employees students guests members contacts users results times"
)
_MONTHS = [name.lower() for name in calendar.month_name[1:]]


class NotComputable(Exception):
    """It asks for a figure, but with words that match nothing in the table."""


class _Reading:
    def __init__(self, question: str) -> None:
        words = re.findall(rf"[<>]=?|(?<!\w)-?\d+(?:[.,]\d+)+|(?<!\w)-\d+|{WORD}", question.casefold())
        self.left = f" {' '.join(words)} "

    def take(self, pattern: str, mark: str = "|") -> re.Match[str] | None:
        if found := re.search(rf"(?<= )(?:{pattern})(?= )", self.left):
            self.left = f"{self.left[: found.start()]}{mark}{self.left[found.end() :]}"
        return found


def _mark_columns(reading: _Reading, table: Table) -> None:
    """Replace each mention of a column with #number."""
    stems = analyzer("en").terms
    headers = [
        re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\([^()]*\)", "", label)).replace("_", " ")
        for label in table.header
    ]
    for position in sorted(range(len(headers)), key=lambda at: -len(headers[at])):
        words, wanted = reading.left.split(), value_key(headers[position]).split()
        for at in range(len(words) - len(wanted) + 1 if wanted else 0):
            said = words[at : at + len(wanted)]
            if (
                all(a == b or stems(a) == stems(b) != [] for a, b in zip(said, wanted, strict=True))
                and "#" not in said[0]
            ):
                reading.take(re.escape(" ".join(said)), f"#{position}")
    # One word is enough if only one column has it: "cups" for "Stanley Cups".
    for word in reading.left.split():
        holders = [at for at, label in enumerate(headers) if set(stems(word)) & set(stems(label))]
        if len(holders) == 1 and word.isalpha() and not any(re.fullmatch(p, word) for p in _OPERATIONS.values()):
            reading.take(word, f"#{holders[0]}")


def _value_conditions(reading: _Reading, db: sqlite3.Connection, table: Table) -> list[Condition]:
    found: dict[tuple[int, str], list[str]] = {}
    negated = re.search(rf" {_NEGATION} (.*)", reading.left)
    for length in range(6, 0, -1):
        words = reading.left.split()
        for gram in (" ".join(words[at : at + length]) for at in range(len(words) - length + 1)):
            labelled = re.search(rf"#(\d+) (?:is )?(?:not )?{re.escape(gram)} ", reading.left)
            if not (analyzer("en").terms(gram) or labelled or gram.endswith(("+", "-", "#"))) or any(
                re.fullmatch(p, gram) for p in _OPERATIONS.values()
            ):
                continue
            sql = "SELECT position FROM cell_values WHERE value = ? AND sheet = ?"
            columns = [position for (position,) in db.execute(sql, (gram, table.number))]
            named = [position for position in columns if f"#{position} " in reading.left]
            if len(named or columns) > 1:
                raise NotComputable(f"“{gram}” is in more than one column")
            if columns:
                column = (named or columns)[0]
                if taken := reading.take(rf"(?:#{column} (?:is )?)?({_NEGATION} )?{re.escape(gram)}(?: #{column})?"):
                    found.setdefault((column, "!=" if taken[1] else "="), []).append(gram)
    # "Excluding fuel and home" excludes both.
    for column in [column for column, test in found if test == "!=" and (column, "=") in found]:
        if negated and all(f" {value} " in negated[0] for value in found[column, "="]):
            found[column, "!="] += found.pop((column, "="))
    if (
        negated
        and len(found) > 1
        and re.search(r" \| (?:and|or) \| ", reading.left)
        and not any(len(v) > 1 for v in found.values())
    ):
        raise NotComputable("I cannot tell what is to be left out")
    return [Condition(column, test, tuple(values)) for (column, test), values in found.items()]


def _read_dates(reading: _Reading, db: sqlite3.Connection, table: Table, query: Query) -> None:
    dated = [at for at, label in enumerate(table.header) if re.search(r"(?i)date|year|time", label)]
    if len(dated) != 1:
        return
    month = reading.take(rf"(?:in|for|during) ({'|'.join(_MONTHS)})", "in")
    year = reading.take(r"(?:in|for|during) (?:#\d+ )?((?:19|20)\d\d)")
    period = reading.take(r"(?:per|by|(?:for |in )?each) (month|year)")
    if not (month or year or period):
        return
    (sample,) = db.execute(f"SELECT max(c{dated[0]}) FROM t{table.number} WHERE c{dated[0]} GLOB '*[0-9]*'").fetchone()
    if ((month or period) and not ISO_DATE.match(sample or "")) or (year and not re.search(r"\d{4}", sample or "")):
        raise NotComputable(f"I will not guess at the parts of dates like {sample}")
    query.conditions += [Condition(dated[0], "in month", (f"{_MONTHS.index(month[1]) + 1:02}",))] if month else []
    query.conditions += [Condition(dated[0], "has", (year[1],))] if year else []
    if period:
        query.group_by, query.group_length = dated[0], 7 if period[1] == "month" else 4


def _variants(
    query: Query, asked: list[str], subject: int | None, listed: bool, db: sqlite3.Connection, table: Table
) -> list[Query]:
    """ "Min and max" asks for two figures, and "which year had the highest sales" may mean either of two."""
    if subject is None:
        several = listed and query.operation not in ("count", "distinct") and not {"count", "distinct"} & set(asked)
        return [replace(query, operation=operation) for operation in asked] if several else [query]
    if query.group_by is not None:
        return [query]
    (kinds,) = db.execute(f"SELECT count(DISTINCT c{subject}) FROM t{table.number}").fetchone()
    return [query, replace(query, operation="sum", group_by=subject)] if kinds < table.rows else [query]


def understand(question: str, db: sqlite3.Connection, table: Table, file_name: str) -> list[Query]:
    """Empty if it asks for no figure that this table could give."""
    reading = _Reading(question[:500])
    if not any(re.search(rf" (?:{pattern}) ", reading.left) for pattern in _OPERATIONS.values()):
        return []
    numeric = [position for position, style in enumerate(table.styles) if style != "text"]
    # "Total" may be a column, but "the total" on its own is still asking for a sum.
    asks_total = " total " in reading.left
    if table.name:
        reading.take(rf"{re.escape(value_key(table.name))} sheet|sheet {re.escape(value_key(table.name))}")
    _mark_columns(reading, table)
    query = Query("", conditions=_value_conditions(reading, db, table))
    implied = [int(number) for number in re.findall(r"#(\d+)", reading.left) if int(number) in numeric] or numeric
    for test, words in _COMPARISONS.items():
        while found := reading.take(rf"(?:#(\d+) (?:is |of |are )?)?(?:{words}) (-?[\d.,]+)(?: #(\d+))?"):
            if not (found[1] or found[3] or len(set(implied)) == 1):
                raise NotComputable(f"I cannot tell which column should be {test} {found[2]}")
            query.conditions.append(Condition(int(found[1] or found[3] or implied[0]), test, (found[2],)))
    _read_dates(reading, db, table, query)
    if group := reading.take(r"(?:per|by|(?:for |in )?each) #(\d+)"):
        query.group_by = int(group[1])
    counted = re.search(r" (?:how many|number of|count(?: of)?|most|fewest)(?: the)? ([^\W\d]+) ", reading.left)
    which = reading.take(r"(?:which|what) #(\d+)(?= .*(?:" + _OPERATIONS["max"] + "|" + _OPERATIONS["min"] + "))")
    asked = [name for name, pattern in _OPERATIONS.items() if reading.take(pattern)]
    if asks_total and not asked:
        asked = ["sum"]
    mentioned = list(dict.fromkeys(int(number) for number in re.findall(r"#(\d+)", reading.left)))
    measures = [
        position
        for position in mentioned
        if position in numeric and not re.search(r"(?i)\bid\b|index|^year$", table.header[position])
    ]
    if asks_total and len(measures) > 1:
        measures = [position for position in measures if table.header[position].lower() != "total"]
    if not asked:
        return []
    query.operation, query.column = asked[0], next(iter(measures), None)
    if query.operation == "distinct" or (query.operation == "count" and mentioned and not measures):
        query.operation, query.column = "distinct", next(iter(mentioned), None)
    elif query.operation == "count" and measures:
        query.operation = "sum"
    elif query.operation != "count" and not measures and len(numeric) == 1 and not counted:
        query.column = numeric[0]
    if {"max", "min"} & set(asked) and which:
        subject, query.smallest_first = int(which[1]), "min" in asked
        if query.column is None and counted:
            query.operation, query.group_by = "count", subject
        elif len(asked) > 1 or re.search(r"\b(?:most|least|fewest)\b(?! exp)", question.lower()):
            query.operation, query.group_by = "sum" if len(asked) == 1 else query.operation, subject
    names = f"{table.name} {value_key(file_name)} {_ROW_NOUNS if query.operation == 'count' else ''}"
    idle = set(analyzer("en").terms(f"{_IDLE} {names}"))
    rest = re.findall(r"(?<![#\w])\w[\w.,]*", reading.left)
    unknown = [
        w for w in rest if set(analyzer("en").terms(w)) - idle or w in ("not", "before", "after", "between", "no")
    ]
    if query.column is None and query.operation != "count":
        return []
    if unknown or len(measures) > 1:
        if query.operation == "count" or "count" in asked or "how much" in question.lower():
            # Most likely it asks what one row says.
            return []
        raise NotComputable(
            f"I cannot tell what “{' '.join(unknown)}” refers to" if unknown else "it names several columns"
        )
    if re.search(r" (?:more|less|fewer|than) ", reading.left):
        raise NotComputable("I do not compare figures; ask for each")
    if reading.left.count(" or ") > sum(len(condition.values) - 1 for condition in query.conditions):
        raise NotComputable("I take “or” only between values of one column")
    return _variants(query, asked, int(which[1]) if which else None, " and " in reading.left, db, table)


def from_arguments(table: Table, operation: str, column: str, where: list[str], group_by: str) -> Query:
    """A model's query."""

    def position(name: str) -> int:
        keys = list(map(value_key, table.header))
        if value_key(name) not in keys:
            raise Unreadable(f"has no column {name}. It has: {', '.join(table.header)}")
        return keys.index(value_key(name))

    conditions = []
    for text in map(str, where):
        if not (parts := re.fullmatch(r"(?s)(.+?)(!=|>=|<=|==?|>|<| has )(.*)", text)):
            raise Unreadable(f"cannot be filtered by “{text}”. Write: column = value, with =, !=, <, >, <=, >= or has")
        conditions.append(
            Condition(position(parts[1].strip()), parts[2].strip().replace("==", "="), (parts[3].strip(" '\""),))
        )
    measured = None if operation == "count" else position(column)
    return Query(operation, measured, conditions, position(group_by) if group_by else None)
