"""What is known of a table. Its rows are a stretch of its sheet's grid in SQLite, with the cells as written."""

import sqlite3
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from actors.common.text.quantities import count
from actors.rag.sheets.labels import Role, label_key, role_of
from supervisors.record import record

SCHEMA = """
CREATE TABLE sheets (description BLOB NOT NULL);
CREATE TABLE words (word TEXT, sheet INTEGER, position INTEGER, PRIMARY KEY (word, sheet, position)) WITHOUT ROWID;
"""


@dataclass
class Column:
    position: int
    label: str
    # It is "unclear" if its numbers could be read in two ways.
    kind: Literal["text", "number", "unclear", "date"] = "text"
    # SQL for a row's typed value, which is NULL if it has none.
    value: str = ""
    # For dates that could as well have the month first: SQL for that reading.
    other_value: str = ""
    # SQL for a row's currency or percent sign, and all that it gives.
    unit: str = "''"
    units: list[str] = field(default_factory=list)
    decimals: int = 0
    has_negatives: bool = False
    # Its numbers are marked as debits or credits, and a debit's value is negative.
    has_sides: bool = False
    # Some cells are neither blank nor of its kind.
    has_strays: bool = False
    example: str = ""

    @property
    def cell(self) -> str:
        return f"c{self.position}"

    @property
    def role(self) -> Role:
        return role_of(self.label)


@dataclass
class Flow:
    """Money in one direction."""

    # SQL for how much, which is NULL in a row that goes the other way.
    value: str
    column: int
    # Where it is taken from, in words.
    basis: str


@dataclass
class Money:
    out: Flow | None = None
    into: Flow | None = None
    # The sheet itself tells the two apart. If not, it is a list that may be of anything.
    is_marked: bool = False
    # It is one column with plus and minus, so the column's own sum means something.
    is_signed: bool = False
    is_card: bool = False
    # Why the directions cannot be told apart.
    doubt: str = ""
    amount: int | None = None
    balances: list[int] = field(default_factory=list)
    is_newest_first: bool = False
    # SQL that is true of payments that were declined or taken back.
    not_made: str = ""


@dataclass
class Table:
    number: int
    name: str
    grid: str
    first_row: int
    last_row: int
    columns: list[Column]
    rows: int = 0
    is_hidden: bool = False
    hidden_rows: list[int] = field(default_factory=list)
    money: Money = field(default_factory=Money)
    # The rows above, among and below its own that state a balance.
    stated_balances: list[str] = field(default_factory=list)
    # What was left out or looks wrong, which every figure repeats.
    notes: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [column.label for column in self.columns]

    @property
    def shape(self) -> tuple[str, ...]:
        """Tables with the same one are parts of one list."""
        return tuple(label_key(column.label) for column in self.columns)

    @property
    def direction(self) -> Role | None:
        """As its name says, if it holds only income or only expenses."""
        named = role_of(self.name.rpartition(", ")[2].rpartition("/")[2])
        return named if named in (Role.IN, Role.OUT) and not self.money.is_marked else None

    @property
    def source(self) -> str:
        """SQL to follow FROM. More conditions may follow it."""
        return f"{self.grid} WHERE row BETWEEN {self.first_row} AND {self.last_row}"

    @property
    def cells(self) -> str:
        return ", ".join(column.cell for column in self.columns)

    @property
    def dated(self) -> Column | None:
        """The column that says when each row happened."""
        dates = [column for column in self.columns if column.kind == "date"]
        return min(dates, key=lambda column: column.has_strays, default=None)

    def of_kind(self, *kinds: str) -> list[Column]:
        return [column for column in self.columns if column.kind in kinds]

    def with_role(self, role: Role, *kinds: str) -> Column | None:
        return next((column for column in self.of_kind(*kinds) if column.role is role), None)

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}" if self.name else f"row {row}"


@record
class Part:
    """A table, with the database that holds it and how it is cited."""

    table: Table
    db: sqlite3.Connection
    citation: str


def quoted(text: str) -> str:
    """As an SQL literal."""
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def note_on(rows: list[int], what: str) -> list[str]:
    more = f" and {count(len(rows) - 3, 'other')}" if len(rows) > 3 else ""
    return [f"{'Rows' if rows[1:] else 'Row'} {', '.join(map(str, rows[:3]))}{more}: {what}"] if rows else []


def keep(db: sqlite3.Connection, table: Table) -> None:
    db.execute("INSERT INTO sheets VALUES (?)", (msgspec.json.encode(table),))


def tables_in(db: sqlite3.Connection) -> list[Table]:
    return [msgspec.json.decode(found, type=Table) for (found,) in db.execute("SELECT description FROM sheets")]
