"""Which of a table's figures are money out, money in and the running balance."""

import itertools
import sqlite3

from actors.rag.sheets import labels
from actors.rag.sheets.keys import key_of
from actors.rag.sheets.labels import Role
from actors.rag.sheets.table import Column, Flow, Money, Table, quoted

_SAMPLE = 300
_CENT = 0.011
_MOST_MARKS = 12


class _Reader:
    def __init__(self, db: sqlite3.Connection, table: Table) -> None:
        self._db, self._table = db, table
        named = (Role.CODE, Role.YEAR, Role.DATE)
        self._numeric = [column for column in table.of_kind("number", "unclear") if column.role not in named]

    def _sample(self, value: str) -> list[float]:
        return [
            found or 0 for (found,) in self._db.execute(f"SELECT {value} FROM {self._table.source} LIMIT {_SAMPLE}")
        ]

    def _spellings(self, column: Column) -> list[str]:
        sql = f"SELECT DISTINCT {column.cell} FROM {self._table.source} AND {column.cell} != '' LIMIT {_MOST_MARKS + 1}"
        return [cell for (cell,) in self._db.execute(sql)]

    def _steps(self, balance: Column, amounts: list[float]) -> list[int]:
        """For each row, 1 if the balance rises by its amount, -1 if it falls by it, and 0 otherwise."""
        pairs = list(itertools.pairwise(zip(self._sample(balance.value), amounts, strict=True)))
        oldest_first = [(after[0] - before[0], after[1]) for before, after in pairs]
        newest_first = [(before[0] - after[0], before[1]) for before, after in pairs]
        readings = [
            [(abs(change - amount) < _CENT) - (abs(change + amount) < _CENT) for change, amount in changes]
            for changes in (oldest_first, newest_first)
        ]
        return max(readings, key=lambda steps: sum(map(abs, steps)))

    def _runs_with(self, balance: Column, amount: Column) -> bool:
        if "unclear" in (balance.kind, amount.kind):
            return False
        steps = self._steps(balance, self._sample(amount.value))
        return len(steps) > 2 and sum(map(abs, steps)) > 0.8 * len(steps)

    def _balances(self) -> list[Column]:
        few = self._numeric if len(self._numeric) < 8 else []
        return [
            column
            for column in self._numeric
            # What each of several accounts or invoices owes may well be added up.
            if (column.role is Role.BALANCE and self._table.dated and not labels.OWED.search(key_of(column.label)))
            or any(self._runs_with(column, other) for other in few if other is not column)
        ]

    def _signs(self, column: Column, where: str = "1") -> tuple[int, int]:
        """How many are positive, and how many negative."""
        if where == "1" and not (column.has_negatives or column.has_sides):
            return self._table.rows, 0
        sql = f"SELECT total({column.value} > 0), total({column.value} < 0) FROM {self._table.source} AND ({where})"
        positive, negative = self._db.execute(sql).fetchone() if where != "0" else (0, 0)
        return int(positive), int(negative)

    def _mentioning(self, *words: str) -> str:
        """SQL for the rows that hold one of these words."""
        marks = ", ".join("?" * len(words))
        found = self._db.execute(
            f"SELECT * FROM words WHERE word IN ({marks}) AND sheet = ?", (*words, self._table.number)
        )
        tests = [f"instr(' ' || key_of(c{position}) || ' ', ' {word} ')" for word, _, position in found]
        return " OR ".join(tests[:50]) or "0"

    def _whole_column(self, column: Column | None) -> Flow | None:
        if column is None:
            return None
        positive, negative = self._signs(column)
        return Flow(f"nullif({'-' * (negative > positive)}{column.value}, 0)", column.position, column.label)

    def _by_sign(self, amount: Column, *, is_out_negative: bool) -> Money:
        words = ("debits in", "credits in") if amount.has_sides else ("negative", "positive")
        negative = Flow(
            f"CASE WHEN {amount.value} < 0 THEN -{amount.value} END", amount.position, f"{words[0]} {amount.label}"
        )
        positive = Flow(
            f"CASE WHEN {amount.value} > 0 THEN {amount.value} END", amount.position, f"{words[1]} {amount.label}"
        )
        out, into = (negative, positive) if is_out_negative else (positive, negative)
        return Money(out, into, is_marked=True, is_signed=not amount.has_sides)

    def _by_marker(self, amount: Column) -> Money | None:
        for column in self._table.of_kind("text"):
            is_how_paid = labels.HOW_PAID.search(key_of(column.label))
            if is_how_paid or len(marks := self._spellings(column)) > _MOST_MARKS:
                continue
            outs = [mark for mark in marks if mark == "-" or labels.MARKS_OUT.fullmatch(key_of(mark))]
            ins = [mark for mark in marks if mark == "+" or labels.MARKS_IN.fullmatch(key_of(mark))]
            others = [mark for mark in marks if mark not in (*outs, *ins)]
            # "S" alone is a size.
            is_clear = (outs and ins) or (not others and any(len(mark) > 1 for mark in marks))
            if not is_clear or len(others) > len(marks) / 2:
                continue
            out, into = [
                Flow(
                    f"CASE WHEN {column.cell} IN ({', '.join(map(quoted, found))}) THEN {amount.value} END",
                    amount.position,
                    f"{amount.label} where {column.label} is {' or '.join(found) or 'so marked'}",
                )
                for found in (outs, ins)
            ]
            return Money(out, into, is_marked=True)
        return None

    def _from_positives(self, amount: Column, balances: list[Column]) -> Money:
        if marked := self._by_marker(amount):
            return marked
        whole = Flow(amount.value, amount.position, amount.label)
        holds_earnings = self._signs(amount, self._mentioning(*labels.EARNED))[0] > 0
        if self._table.direction is Role.IN or labels.TAKINGS.search(key_of(amount.label)):
            return Money(into=whole)
        steps = set(self._steps(balances[0], self._sample(amount.value))) if balances else set()
        if {1, -1} <= steps or holds_earnings:
            return Money(doubt=f"{amount.label} holds money in as well as out, and nothing marks which is which")
        return Money(out=whole)

    def _from_signs(self, amount: Column, balances: list[Column]) -> Money:
        if amount.has_sides:
            return self._by_sign(amount, is_out_negative=True)
        positive, negative = self._signs(amount)
        if not negative:
            return self._from_positives(amount, balances)
        if labels.TAKINGS.search(key_of(amount.label)):
            return Money(into=Flow(amount.value, amount.position, amount.label))
        # A card's statement counts what is owed, so there paying it off is negative.
        paid_off = self._signs(amount, self._mentioning(*labels.CARD_PAID_OFF))
        if positive > negative and (paid_off[1] > paid_off[0] or labels.COSTS.search(key_of(amount.label))):
            return self._by_sign(amount, is_out_negative=False)
        if labels.label_key(amount.label) == "gross" and balances:
            return self._by_sign(amount, is_out_negative=True)
        if balances and self._runs_with(balances[0], amount):
            return self._by_sign(amount, is_out_negative=sum(self._steps(balances[0], self._sample(amount.value))) > 0)
        earned = self._signs(amount, self._mentioning(*labels.EARNED))
        if negative >= positive or earned[0] > earned[1]:
            return self._by_sign(amount, is_out_negative=True)
        is_of_shops = any(labels.SHOPS.search(key_of(label)) for label in self._table.header)
        if is_of_shops and positive > 2 * negative:
            return self._by_sign(amount, is_out_negative=False)
        return Money(doubt=f"I cannot tell whether money out is positive or negative in {amount.label}", is_signed=True)

    def _amount(self, candidates: list[Column]) -> Column | None:
        candidates = [column for column in candidates if column.units != ["%"]]
        named = [column for column in candidates if column.role is Role.AMOUNT]
        unnamed = [column for column in candidates if column.role in (Role.OTHER, Role.PAYMENTS, Role.DESCRIPTION)]
        if len(named) > 1:
            named = [column for column in named if labels.THE_AMOUNT.fullmatch(labels.label_key(column.label))]
        elif not named and not self._table.with_role(Role.UNIT_PRICE, "number", "unclear"):
            # Beside amounts with cents, whole numbers are most likely those of orders or cheques.
            named = [column for column in unnamed if column.decimals or column.units] or unnamed
        return named[0] if len(named) == 1 else None

    def _not_made(self) -> str:
        status = self._table.with_role(Role.STATUS, "text")
        marks = [mark for mark in self._spellings(status) if labels.NOT_MADE.fullmatch(key_of(mark))] if status else []
        return f"{status.cell} IN ({', '.join(map(quoted, marks))})" if status and marks else ""

    def _is_newest_first(self) -> bool:
        if not (dated := self._table.dated):
            return False
        sql = f"SELECT {dated.value} FROM {self._table.source} AND {dated.value} IS NOT NULL ORDER BY row"
        first, last = (self._db.execute(f"{sql} {way} LIMIT 1").fetchone() or ("",) for way in ("ASC", "DESC"))
        return bool(first > last)

    def read(self) -> Money:
        balances = self._balances()
        others = [column for column in self._numeric if column not in balances]
        out, into, payments = (
            next((column for column in others if column.role is role), None)
            for role in (Role.OUT, Role.IN, Role.PAYMENTS)
        )
        if payments and bool(out) != bool(into):
            out, into = out or payments, into or payments
        amount = None if out and into else self._amount(others)
        if amount and amount.kind == "number":
            money = self._from_signs(amount, [column for column in balances if column.kind == "number"])
        elif amount:
            money = Money(out=Flow(amount.value, amount.position, amount.label))
        else:
            money = Money(self._whole_column(out), self._whole_column(into), is_marked=bool(out and into))
        money.amount = amount.position if amount else None
        money.is_card = money.is_marked and self._mentioning(*labels.CARD_PAID_OFF) != "0"
        money.balances = [column.position for column in balances]
        money.not_made, money.is_newest_first = self._not_made(), self._is_newest_first()
        return money


def money_in(db: sqlite3.Connection, table: Table) -> Money:
    return _Reader(db, table).read()
