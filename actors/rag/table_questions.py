"""From a question in English to a query on a table. Every word must be accounted for, or nothing is computed."""

import re
import sqlite3

from actors.rag.readers.blocks import Unreadable
from actors.rag.tables import Condition, Query, Table, value_key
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
    "grand give show find calculate compute s spend spent paid pay sold made make won got earned equal every single us"
)


class NotComputable(Exception):
    """It asks for a figure, but with words that match nothing in the table."""


class _Reading:
    def __init__(self, question: str) -> None:
        words = re.findall(r"[<>]=?|(?<!\w)-?\d+(?:[.,]\d+)+|(?<!\w)-\d+|[^\W_]+", question.casefold())
        self.left = f" {' '.join(words)} "

    def take(self, pattern: str, mark: str = "|") -> re.Match[str] | None:
        if found := re.search(rf"(?<= )(?:{pattern})(?= )", self.left):
            self.left = f"{self.left[: found.start()]}{mark}{self.left[found.end() :]}"
        return found


def _mark_columns(reading: _Reading, table: Table) -> None:
    """Replace each mention of a column with #number."""
    stems = analyzer("en").terms
    headers = [
        re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(.*?\)", "", label)).replace("_", " ") for label in table.header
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
    for length in range(6, 0, -1):
        words = reading.left.split()
        for gram in (" ".join(words[at : at + length]) for at in range(len(words) - length + 1)):
            labelled = re.search(rf"#(\d+) (?:is )?(?:not )?{re.escape(gram)} ", reading.left)
            if not (analyzer("en").terms(gram) or labelled) or any(re.fullmatch(p, gram) for p in _OPERATIONS.values()):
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
    return [Condition(column, test, tuple(values)) for (column, test), values in found.items()]


def understand(question: str, db: sqlite3.Connection, table: Table) -> Query | None:
    """None if it asks for no figure that this table could give."""
    reading = _Reading(question[:500])
    if not any(re.search(rf" (?:{pattern}) ", reading.left) for pattern in _OPERATIONS.values()):
        return None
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
    dated = [at for at, label in enumerate(table.header) if re.search(r"(?i)date|year|time", label)]
    if len(dated) == 1 and (year := reading.take(r"(?:in|for|during) (?:#\d+ )?((?:19|20)\d\d)")):
        query.conditions.append(Condition(dated[0], "has", (year[1],)))
    if group := reading.take(r"(?:per|by|(?:for |in )?each) #(\d+)"):
        query.group_by = int(group[1])
    counted = re.search(r" (?:how many|number of|count(?: of)?|most|fewest)(?: the)? ([^\W\d]+) ", reading.left)
    which = reading.take(r"(?:which|what) #(\d+)(?= .*(?:" + _OPERATIONS["max"] + "|" + _OPERATIONS["min"] + "))")
    asked = [name for name, pattern in _OPERATIONS.items() if reading.take(pattern)] or ["sum"] * asks_total
    mentioned = list(dict.fromkeys(int(number) for number in re.findall(r"#(\d+)", reading.left)))
    measures = [
        position
        for position in mentioned
        if position in numeric and not re.search(r"(?i)\bid\b|index", table.header[position])
    ]
    if not asked:
        return None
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
    # "How many orders" counts rows, whatever the asker calls one.
    idle = set(
        analyzer("en").terms(f"{_IDLE} {table.name} {counted[1] if counted and query.operation == 'count' else ''}")
    )
    rest = re.findall(r"(?<![#\w])\w[\w.,]*", reading.left)
    unknown = [
        w for w in rest if set(analyzer("en").terms(w)) - idle or w in ("not", "before", "after", "between", "no")
    ]
    if query.column is None and query.operation != "count":
        return None
    if unknown or len(measures) > 1:
        if query.operation == "count" or "count" in asked or "how much" in question.lower():
            # Most likely it asks what one row says.
            return None
        raise NotComputable(
            f"I cannot tell what “{' '.join(unknown)}” refers to" if unknown else "it names several columns"
        )
    return query


def from_arguments(table: Table, operation: str, column: str, where: list[str], group_by: str) -> Query:
    """A model's query."""

    def position(name: str) -> int:
        keys = list(map(value_key, table.header))
        if value_key(name) not in keys:
            raise Unreadable(f"has no column {name}. It has: {', '.join(table.header)}")
        return keys.index(value_key(name))

    conditions = []
    for text in map(str, where):
        if not (parts := re.fullmatch(r"(.+?)\s*(!=|>=|<=|==?|>|<| has )\s*(.*)", text)):
            raise Unreadable(f"cannot be filtered by “{text}”. Write: column = value, with =, !=, <, >, <=, >= or has")
        conditions.append(Condition(position(parts[1]), parts[2].strip().replace("==", "="), (parts[3].strip("'\""),)))
    measured = None if operation == "count" else position(column)
    return Query(operation, measured, conditions, position(group_by) if group_by else None)
