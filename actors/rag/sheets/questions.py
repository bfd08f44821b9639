"""From a question in English to queries on tables. Every word must be accounted for, or nothing is computed."""

import re
from dataclasses import replace
from datetime import date
from typing import cast

from actors.common.text.numbers import ORDINALS, with_digits
from actors.rag.sheets import filters
from actors.rag.sheets.keys import forms_of, key_of
from actors.rag.sheets.labels import Role
from actors.rag.sheets.measures import Direction, any_figure, measures_for
from actors.rag.sheets.mentions import mark_columns, mark_partial_names, party_of, person_of
from actors.rag.sheets.names import Names
from actors.rag.sheets.periods import ANY_PERIOD
from actors.rag.sheets.query import Grouping, Measure, NotComputable, Operation, Query, Span
from actors.rag.sheets.table import Column, Part
from actors.rag.sheets.wording import MONEY_IN, MONEY_OUT, NEGATION, NET, OPERATIONS, Wording

_SPANS = "day|week|month|quarter|year"
_EVERY_SPAN = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter", "yearly": "year"}
_EACH = r"(?:(?:grouped|broken down|split|sorted) by|per|by|(?:for |in |on |at )?(?:each|every))"
_EXTREME = f"{OPERATIONS['max']}|{OPERATIONS['min']}"
# What a row of any sheet might be called. "How many vegans" is not asking for the number of rows.
_ROW_NOUNS = (
    "(?:order|sale|invoice|person|customer|employee|student|guest|member|contact|user|result|time|item"
    "|visit|trip)s?|people"
)
# It asks what a row says.
_LOOKUP = (
    r"how much (?:is|are|does|do|for)(?! (?:i|we|my|our|it all|that|there|left|in) )(?!.* (?:total|altogether|all) )"
)


class _Reading:
    def __init__(self, wording: Wording, parts: list[Part], today: date) -> None:
        self._wording, self._parts, self._table, self._today = wording, parts, parts[0].table, today
        self._query = Query("sum")
        # The column that "which category" or "top 3 shops" ranks.
        self._subject: Grouping | None = None
        self._said = Wording(wording.left)
        self.names = Names(wording, parts)
        self._asked: list[Operation] = []
        self._directions: list[Direction] = []

    def _take_directions(self) -> None:
        money, wording = self._table.money, self._wording
        if self._said.has("payments?|purchases?"):
            # Whoever makes a payment does not make money.
            wording.take("make|made")
        if money.is_marked and wording.take(NET):
            self._directions = ["out", "in"]
        # In a plain list, "income" may be what a cell says.
        if (money.into or money.doubt or self._table.direction is Role.IN) and wording.take_all(MONEY_IN):
            self._directions.append("in")
            wording.take("payments?")
        if wording.take_all(MONEY_OUT):
            self._directions.append("out")

    def _grouping_at(self, found: re.Match[str]) -> Grouping:
        name = found["by"]
        if name.startswith("#"):
            column = self._table.columns[int(name[1:])]
            return Grouping(column.position, "day" if column.kind == "date" else None)
        if name.startswith(("sheet", "tab", "file", "statement")):
            return Grouping(None)
        span = _EVERY_SPAN.get(name, name.removesuffix("s"))
        if self._table.dated:
            return Grouping(self._table.dated.position, cast(Span, span))
        if span in self._table.shape:
            return Grouping(self._table.shape.index(span))
        if len(self._parts) > 1 and span == "month":
            return Grouping(None)
        raise NotComputable(f"it has no dates to group by {span}")

    def _whom(self) -> Grouping | None:
        """ "Where did I spend most" is about shops, and "who spent most" about people."""
        party, person = party_of(self._table), person_of(self._table)
        if party and (self._wording.take("where") or self._said.has("who(?:m)? (?:did|do) (?:i|we)")):
            return Grouping(party.position)
        if self._directions == ["in"] and party and party.role is Role.DESCRIPTION:
            person = person or party
        return Grouping(person.position) if person and self._wording.has("who") else None

    def _take_groups(self) -> None:
        wording, query = self._wording, self._query
        group = rf"(?P<by>#\d+|(?:{_SPANS}|sheet|tab|file|statement)s?)"
        numeric = "|".join(
            str(column.position) for column in self._table.of_kind("number") if column.role is not Role.YEAR
        )
        if top := wording.take(r"(?:(?<=last )|(?<=latest )|(?<=first )|(?<=recent ))\d{1,2}"):
            query.top = int(top[0])
        if wording.has(_EXTREME):
            if top := wording.take(rf"(?<=top )\d{{1,3}}|\d{{1,3}}(?= (?:{_EXTREME}) )"):
                query.top = int(top[0])
            elif place := wording.take(rf"({'|'.join(ORDINALS[1:])})(?= (?:{_EXTREME}) )"):
                query.top = ORDINALS.index(place[1]) + 1
            wording.take(rf"by(?= #(?:{numeric}) | \| )")
            other = rf"(?!#(?:{numeric}) ){group}"
            ranked = wording.take(rf"(?:which|what) {other}") or wording.take(
                rf"(?<!by )(?<!per )(?<!each )(?<!in )(?<!a ){other}"
            )
            self._subject = self._grouping_at(ranked) if ranked else None
            self._subject = self._subject or self._whom()
            if self._subject:
                wording.take("whos?")
        over_time = wording.take(rf"(?P<by>{'|'.join(_EVERY_SPAN)})") or wording.take(rf"(?:a|per) (?P<by>{_SPANS})")
        by = over_time or wording.take(rf"(?P<by>{_SPANS}) by (?P=by)") or wording.take(rf"{_EACH} (?:the )?{group}")
        if not by and wording.has("breakdown|break down|split"):
            by = wording.take(rf"(?!#(?:{numeric}) ){group}")
        query.grouping = self._grouping_at(by) if by else None
        query.averages_groups = bool(over_time and wording.take(OPERATIONS["average"]))

    def _take_operations(self) -> None:
        for name, pattern in OPERATIONS.items():
            if self._wording.take_all(pattern):
                self._asked.append(cast(Operation, name))
        if len(self._asked) > 1 and "list" in self._asked:
            self._asked.remove("list")

    def _mentioned(self) -> list[int]:
        return list(dict.fromkeys(int(found[1]) for found in self._wording.take_all(r"#(\d+)")))

    def _take_everything(self) -> None:
        wording, query, names = self._wording, self._query, self.names
        # In "what I paid in May", nothing was paid in.
        wording.take(rf"(?<=paid )in(?= (?:the )?(?:{ANY_PERIOD}) )(?<!was paid in)(?<!total paid in)")
        names.take_those_like_grammar()
        if shop := wording.has(rf"at (?!least|most)({_EXTREME}|totals?)"):
            raise NotComputable(f"I cannot tell what “{shop[1]}” refers to")
        names.take_payments()
        names.take_whole_cells()
        mark_columns(wording, self._table)
        mark_partial_names(wording, self._table, names.is_in_cells)
        query.conditions += filters.take_comparisons(wording, self._table)
        query.conditions += filters.take_time(wording, self._parts, self._today, set(self._said.words))
        query.conditions += filters.take_weekends(wording, self._table) + filters.take_flags(wording, self._parts)
        query.conditions += filters.take_currency(wording, self._parts) + filters.take_numbered(wording, self._table)
        self._take_directions()
        self._take_groups()
        self._take_operations()
        if wording.take("often") or "count" in self._asked:
            wording.take("times")
            self._asked += [] if "count" in self._asked else ["count"]
        names.take_the_rest()
        named, query.notes = names.conditions()
        query.conditions[:0] = named
        query.is_about_a_name = bool(named) and not self._said.has(NEGATION)
        if wording.take_all(_ROW_NOUNS) and self._said.has("most|fewest") and not self._said.has("most expensive"):
            self._asked.append("count")

    def _require_all_used(self, titles: set[str]) -> None:
        unused = [word for word in self._wording.unused if not (word.startswith("#") or titles & set(forms_of(word)))]
        if {"more", "less", "than", "compared", "compare", "versus", "vs"} & set(unused):
            raise NotComputable("I do not compare figures. Ask for each, or for the total by a column")
        if "or" in unused:
            raise NotComputable("I take “or” only between names, or between periods")
        if self._table.money.into is None and self._wording.has(MONEY_IN):
            raise NotComputable("nothing in it marks money as coming in")
        if unused:
            raise NotComputable(f"I cannot tell what “{' '.join(unused)}” refers to")

    def _count(self, mentioned: list[int]) -> list[Query]:
        query, table = self._query, self._table
        named = (table.columns[at] for at in mentioned if at not in self._dates_used())
        columns = [column for column in named if column.role is not Role.DESCRIPTION]
        if len(columns) > 1:
            raise NotComputable("it names several columns")
        for column in columns:
            # "How many cups" adds up a column of Cups, but "how many orders" does not add up the numbers of orders.
            is_tally = column.role is Role.QUANTITY or key_of(column.label).endswith("s")
            if column.kind == "number" and is_tally and "distinct" not in self._asked:
                return [replace(query, operation="sum", measures=[Measure("column", (column.position,))])]
            return [replace(query, operation="distinct", counted=column.position)]
        if "distinct" in self._asked:
            if not mentioned:
                raise NotComputable("I cannot tell which column's different values to count")
            return [replace(query, operation="distinct", counted=mentioned[0])]
        measures = measures_for(table, [], self._directions, "count") if self._directions else any_figure(table)
        queries = [replace(query, operation="count", measures=measures)]
        if (quantity := table.with_role(Role.QUANTITY, "number")) and query.is_about_a_name:
            queries.append(replace(query, operation="sum", measures=[Measure("column", (quantity.position,))]))
        return queries

    def _ranked(self, subject: Grouping, numeric: list[int]) -> list[Query]:
        """ "Which shop had the highest amount" may mean its largest row or its sum, and gets both."""
        query, table = replace(self._query, smallest_first="min" in self._asked, is_ranking=True), self._table
        if "count" in self._asked or (self._said.has("(?:most|fewest) (?:transactions|rows|often)") and not numeric):
            return [
                replace(each, grouping=subject, is_ranking=True, smallest_first=query.smallest_first)
                for each in self._count(numeric)
            ]
        measures = measures_for(table, numeric, self._directions, "sum")
        grouped = replace(query, operation="average" if "average" in self._asked else "sum", grouping=subject)
        grouped.measures = measures
        means_sums = len(self._asked) > 1 or self._said.has("(?:most|least|fewest|top|best|worst)(?! expensive)")
        if means_sums or subject.span or subject.column is None:
            return [grouped]
        operation: Operation = "min" if "min" in self._asked else "max"
        single = replace(self._query, operation=operation, measures=self._measures(numeric, operation))
        column = table.columns[subject.column]
        repeats = f"SELECT count(DISTINCT {column.cell}) < count(*) FROM {table.source}"
        is_repeated = len(self._parts) > 1 or self._parts[0].db.execute(repeats).fetchone()[0]
        return [single, grouped] if is_repeated and column.role is not Role.DESCRIPTION else [single]

    def _measures(self, numeric: list[int], operation: Operation) -> list[Measure]:
        is_about_price = self._said.has("expensive|cheapest|priciest|dearest")
        if is_about_price and not numeric and (price := self._table.with_role(Role.UNIT_PRICE, "number")):
            return [Measure("column", (price.position,))]
        directions: list[Direction] = self._directions or (["out"] if is_about_price else [])
        return measures_for(self._table, numeric, directions, operation)

    def _operations(self, numeric: list[int]) -> list[Operation]:
        asked, query = self._asked, self._query
        if set(numeric) & set(self._table.money.balances) and set(asked) <= {"sum", "latest", "list"}:
            if self._said.has("totals?|sum|add up"):
                query.notes.append("A running balance is not added up; this is its last value.")
            return ["latest"]
        if query.averages_groups or (not asked and query.grouping):
            return ["sum"]
        if not asked or (asked == ["list"] and query.grouping):
            is_list = self._said.has("when|which|what did (?:i|we) buy") or not (numeric or any_figure(self._table))
            return ["list" if is_list and not query.grouping else "sum"]
        # "How much was the largest" and "the highest total" ask for one figure.
        return asked if self._said.has("and|,") else [name for name in asked if name != "sum"] or asked

    def _dates_used(self) -> set[int | None]:
        return {condition.dated for condition in self._query.conditions}

    def _is_plural(self, column: Column) -> bool:
        """It only says what the rows are."""
        return column.role is Role.DESCRIPTION or bool(self._said.has(f"{re.escape(key_of(column.label))}e?s"))

    def queries(self, titles: set[str]) -> list[Query]:
        self._take_everything()
        self._require_all_used(titles)
        mentioned, table = self._mentioned(), self._table
        if self._said.has("how much is (?:left )?in") and not table.money.balances:
            raise NotComputable("it has no column of balances")
        if self._said.has("do (?:i|we) (?:spend|pay) (?:per|a|each) (?:week|month|year)") and not table.money.is_marked:
            raise NotComputable("I cannot tell how often each row is paid")
        numeric = [at for at in mentioned if table.columns[at].kind in ("number", "unclear")]
        if len(numeric) > 1 and not self._said.has("and|,"):
            raise NotComputable("it names several columns")
        if self._subject and self._query.grouping:
            raise NotComputable("I group by one thing at a time")
        if self._subject and {"max", "min"} & set(self._asked):
            return self._ranked(self._subject, numeric)
        if {"count", "distinct"} & set(self._asked):
            if set(self._asked) - {"count", "distinct", "sum"}:
                raise NotComputable("it asks for a count and for another figure at once")
            return self._count(mentioned)
        operations = self._operations(numeric)
        # "The total of the items" needs no column of items, but "total billable" does need its own.
        others = [table.columns[at] for at in mentioned if at not in numeric and at not in self._dates_used()]
        is_adding = bool({"sum", "average", "median"} & set(operations))
        if is_adding and (unused := [column for column in others if not self._is_plural(column)]):
            raise NotComputable(f"I cannot tell what to do with the column {unused[0].label}")
        return [replace(self._query, operation=name, measures=self._measures(numeric, name)) for name in operations]


def wording_of(question: str) -> Wording:
    """ "Top three" is "top 3", but "one" is seldom a number."""
    question = re.sub(
        r"(?i)where (?:does|did|has) (?:all )?(?:my|our|the) money (?:go|gone)", "spending by shop", question
    )
    return Wording(
        re.sub(
            r"(?i)(?<=top )\w+|\w+(?= (?:biggest|largest|days|weeks|months))",
            lambda word: with_digits(word[0]),
            question,
        )
    )


def asks_for_a_figure(wording: Wording) -> bool:
    """For certain. If it cannot be worked out, quoting some rows would be no answer."""
    certain = "|".join(OPERATIONS[name] for name in ("distinct", "average", "median", "count", "sum", "max", "min"))
    return bool(wording.has(f"{certain}|spen(?:d|t|ding)|earn(?:ed|ings)?")) and not _is_lookup(wording)


def _is_lookup(wording: Wording) -> bool:
    return bool(wording.has(_LOOKUP)) and not wording.has(ANY_PERIOD)


def may_ask_for_a_figure(wording: Wording) -> bool:
    hints = "|".join([*OPERATIONS.values(), MONEY_IN, MONEY_OUT, NET, "balance|by|per|transactions", ANY_PERIOD])
    return bool(wording.has(hints)) and not _is_lookup(wording)


def understand(wording: Wording, parts: list[Part], titles: set[str], today: date) -> list[Query]:
    """`parts` have the same columns. `titles` are words that have been used to choose them."""
    reading = _Reading(wording, parts, today)
    try:
        return reading.queries(titles)
    except NotComputable as error:
        error.names_rows = reading.names.has_found_any or bool(re.search(r"\d{3}", wording.left))
        raise
