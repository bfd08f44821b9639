"""The words of a question that stand in a table's cells: "at tesco", "excluding rent and fuel"."""

import itertools
import re
from dataclasses import dataclass, field

from actors.rag.sheets.dates import month_named
from actors.rag.sheets.keys import forms_of, key_of
from actors.rag.sheets.labels import Role
from actors.rag.sheets.periods import ANY_PERIOD
from actors.rag.sheets.query import Condition, NotComputable
from actors.rag.sheets.table import Column, Part, quoted
from actors.rag.sheets.wording import GAP, NEGATION, Wording, is_grammar

_LONGEST_NAME = 6
_MOST_SPELLINGS = 300
_SHOWN = 4
_NEVER_NAMES = (
    "i",
    "we",
    "you",
    "it",
    "the",
    "a",
    "an",
    "my",
    "our",
    "this",
    "that",
    "all",
    "total",
    "average",
    "each",
)
_FREE_TEXT = (Role.PARTY, Role.DESCRIPTION, Role.CATEGORY)


@dataclass
class Name:
    # Its singular and its plural, as far as the table has them.
    keys: list[str]
    # The cells that hold it, by the position of their column.
    cells: dict[int, list[str]]
    # Whole cells are compared, so that North is not North East.
    is_exact: bool = False
    alike: list[str] = field(default_factory=list)

    def sql(self) -> str:
        if self.is_exact:
            return " OR ".join(f"c{at} IN ({', '.join(map(quoted, cells))})" for at, cells in self.cells.items())
        return " OR ".join(_holds(position, self.keys) for position in self.cells)


def _holds(position: int, keys: list[str]) -> str:
    return " OR ".join(f"instr(' ' || key_of(c{position}) || ' ', {quoted(f' {key} ')})" for key in keys)


def _listed(cells: list[str]) -> str:
    different = list({key_of(cell): " ".join(cell.split())[:40] for cell in cells}.values())
    return ", ".join(different[:_SHOWN]) + (", …" if len(different) > _SHOWN else "")


class Names:
    """Each that is found leaves a mark like @0 in the question."""

    def __init__(self, wording: Wording, parts: list[Part]) -> None:
        self._wording, self._parts, self._columns = wording, parts, parts[0].table.columns
        self._found: list[Name] = []

    def _columns_with(self, word: str) -> set[int]:
        if not re.search(r"[^\W\d]", word):
            return {column.position for column in self._columns if column.kind == "text"}
        sql = "SELECT position FROM words WHERE word = ? AND sheet = ?"
        return {found for part in self._parts for (found,) in part.db.execute(sql, (word, part.table.number))}

    @property
    def has_found_any(self) -> bool:
        return bool(self._found)

    def is_in_cells(self, word: str) -> bool:
        return bool(self._columns_with(word))

    def _cells_with(self, position: int, keys: list[str]) -> list[str]:
        # Cells are compared once each, however many rows have them.
        cells: list[str] = []
        for part in self._parts:
            different = f"SELECT DISTINCT c{position} FROM {part.table.source} LIMIT -1"
            sql = f"SELECT * FROM ({different}) WHERE {_holds(position, keys)} LIMIT {_MOST_SPELLINGS}"
            cells += [cell for (cell,) in part.db.execute(sql)]
        return cells

    def _look_up(self, words: list[str]) -> Name | None:
        if any(word == GAP or word[0] in "#@" for word in words) or not (keys := key_of(" ".join(words)).split()):
            return None
        endings = [form for form in forms_of(keys[-1]) if self._columns_with(form)]
        positions = {position for form in endings for position in self._columns_with(form)}
        for word in keys[:-1]:
            positions &= self._columns_with(word)
        forms = [" ".join([*keys[:-1], form]) for form in endings]
        cells = {position: found for position in sorted(positions) if (found := self._cells_with(position, forms))}
        return Name(forms, cells) if cells else None

    def _mark(self, words: list[str], name: Name) -> None:
        self._wording.take(re.escape(" ".join(words)), f"@{len(self._found)}")
        self._found.append(name)

    def take_those_like_grammar(self) -> None:
        """ "At Best Buy" asks for no best, and "at Total" for no total."""
        for lead in re.finditer(rf" (at|from|to|on|for|with|and|or|i|we|{NEGATION})(?= (.*))", self._wording.left):
            following = lead[2].split()
            for length in range(min(len(following), _LONGEST_NAME), 0, -1):
                words = following[:length]
                if words[0] in ("the", "a", "my", "all", "least", "most") or (
                    length == 1 and (lead[1] != "at" or not is_grammar(words[0]))
                ):
                    continue
                name = None if re.fullmatch(ANY_PERIOD, " ".join(words)) else self._look_up(words)
                cells = [cell for found in name.cells.values() for cell in found] if name else []
                is_proper = length == 1 or words[-1] not in (
                    "in",
                    "on",
                    "at",
                    "to",
                    "for",
                    "and",
                    "or",
                    "from",
                    "the",
                    ",",
                )
                is_start = name and any(key_of(cell).startswith(tuple(name.keys)) for cell in cells)
                if name and is_proper and (is_start or length == 1):
                    self._mark(words, name)
                    break

    def take_payments(self) -> None:
        """On a card's statement they pay it off, and in a list of invoices they are those that are marked Paid."""
        table = self._parts[0].table
        # Without such words, a payment is as likely a purchase.
        said = self._wording.has(
            "(?<=total )payments|payments?(?= (?:(?:did |have )?i (?:make|made)|(?:to|on) (?:my|the) card) )"
        )
        if table.money.is_card and said and (name := self._look_up([said[0]])):
            self._mark([said[0]], name)
        status = table.with_role(Role.STATUS, "text")
        is_invoices = status and not table.money.is_marked and status.position in self._columns_with("paid")
        if is_invoices and self._wording.has("pay") and (name := self._look_up(["paid"])):
            self._mark(["pay"], name)

    def take_whole_cells(self) -> None:
        """Words that would pass for grammar or for a header: Paid as a status, Will, the grade A, the category Work."""
        headers = {key_of(column.label): column.position for column in self._columns}
        for before, word in itertools.pairwise(["", *self._wording.words]):
            if not (word.isalpha() and (is_grammar(word) or word in headers or month_named(word) or len(word) == 1)):
                continue
            is_subject = before in ("did", "does", "has") and word not in _NEVER_NAMES
            is_object = before in ("on", "for", "in", "from") and word not in _NEVER_NAMES
            is_marked = is_subject or word in self._wording.capitalised
            is_month = re.fullmatch(ANY_PERIOD, word) and self._parts[0].table.dated
            if (is_month and not is_subject) or not (name := self._look_up([word])):
                continue
            whole = [at for at, cells in name.cells.items() if any(key_of(cell) == word for cell in cells)]
            is_status = any(self._columns[at].role is Role.STATUS or headers.get(word) == at for at in whole)
            if is_status or (word not in headers and ((whole and (is_marked or is_object)) or is_subject)):
                self._mark([word], name)

    def take_the_rest(self) -> None:
        for length in range(_LONGEST_NAME, 0, -1):
            words = self._wording.words
            for at in range(len(words) - length + 1):
                run = words[at : at + length]
                # "Grade A" names a cell, though "a" alone would not.
                follows_column = at > 0 and words[at - 1].startswith("#") and len(run[0]) == 1 and run[0].isalpha()
                is_loose = (is_grammar(run[0]) or is_grammar(run[-1]) or "," in run) and not follows_column
                if not is_loose and self._wording.has(re.escape(" ".join(run))) and (name := self._look_up(run)):
                    self._mark(run, name)

    def _narrow(self, number: int, name: Name) -> None:
        """To the column that is meant, and to whole cells where those are what is meant."""
        for position in name.cells:
            before = rf"#{position}(?: is| of| has| contains| containing)?(?= (?:{NEGATION} )?@{number} )"
            if self._wording.take(before) or self._wording.take(rf"(?<=@{number} )#{position}"):
                name.cells = {position: name.cells[position]}
                break
        exact = {
            position: whole
            for position, cells in name.cells.items()
            if (whole := [cell for cell in cells if key_of(cell) in name.keys])
        }
        if exact and not any(_is_free_text(self._columns[position]) for position in exact):
            name.alike = [cell for at, whole in exact.items() for cell in name.cells[at] if cell not in whole]
            name.cells, name.is_exact = exact, True
        columns = [self._columns[position] for position in name.cells]
        if len(columns) > 1 and sum(column.role not in _FREE_TEXT and column.label != "Name" for column in columns) > 1:
            labels = " and ".join(column.label for column in columns)
            raise NotComputable(f"“{name.keys[0]}” is in both {labels}. Name the column")
        if not name.is_exact and len(name.keys[0]) > 3:
            sql = "SELECT word FROM words WHERE word > ?1 AND word < ?1 || char(1114111) AND sheet = ?2 LIMIT 9"
            longer = (part.db.execute(sql, (name.keys[0], part.table.number)) for part in self._parts)
            name.alike = [word for rows in longer for (word,) in rows if word not in name.keys]

    def conditions(self) -> tuple[list[Condition], list[str]]:
        """And notes on what was counted. Names that "and" or "or" joins are alternatives."""
        for number, name in enumerate(self._found):
            self._narrow(number, name)
        conditions, notes, has_negation = [], [], self._wording.has(NEGATION)
        between = r"(?: (?:at|on|in|for|from|to|the|my))*"
        for found in self._wording.take_all(
            rf"({NEGATION}{between} )?@\d+(?:(?: ,)?(?: and| or| nor| ,){between} @\d+)*"
        ):
            names = [self._found[int(number)] for number in re.findall(r"@(\d+)", found[0])]
            conditions.append(self._condition(names, is_negated=bool(found[1])))
        for name in self._found:
            cells = [cell for found in name.cells.values() for cell in found]
            if len({key_of(cell) for cell in cells}) > 1 and not has_negation:
                notes.append(f"That takes in: {_listed(cells)}")
            if name.alike:
                notes.append(f"Not taken in, though alike: {_listed(name.alike)}")
        return conditions, notes

    def _condition(self, names: list[Name], *, is_negated: bool) -> Condition:
        tests: dict[str, list[str]] = {}
        for name in names:
            verb, opposite = ("is", "is not") if name.is_exact else ("has", "lacks")
            subject = " or ".join(self._columns[position].label for position in name.cells)
            said = next(iter(name.cells.values()))[0] if name.is_exact else f"“{name.keys[0]}”"
            tests.setdefault(f"{subject} {opposite if is_negated else verb}", []).append(said)
        words = (" and " if is_negated else " or ").join(f"{test} {' or '.join(said)}" for test, said in tests.items())
        either = " OR ".join(name.sql() for name in names)
        sql = f"NOT ({either})" if is_negated else f"({either})"
        return Condition(words, lambda *_: sql)


def _is_free_text(column: Column) -> bool:
    """A bank writes TESCO in one row and TESCO STORES 123 in the next."""
    return column.role in (Role.PARTY, Role.DESCRIPTION) or column.label.startswith("column ")
