"""Which tables a question is about, and which of them are one list."""

import itertools
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePath

from actors.rag.sheets import labels
from actors.rag.sheets.dates import month_named
from actors.rag.sheets.figures import Chart, compute
from actors.rag.sheets.keys import key_of
from actors.rag.sheets.labels import Role
from actors.rag.sheets.periods import ANY_PERIOD
from actors.rag.sheets.query import NotComputable
from actors.rag.sheets.questions import asks_for_a_figure, may_ask_for_a_figure, understand, wording_of
from actors.rag.sheets.table import Part
from actors.rag.sheets.wording import MONEY_IN, MONEY_OUT, Wording, is_grammar

MOST_ANSWERS = 6
_ASKS_BALANCE = r"(?:(?:opening|starting|closing|current|final) )?balance"
_COMPARED_ROWS = 50_000

Quote = tuple[str, str]


@dataclass
class Answers:
    figures: list[Quote] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    # Why there is no figure, although one was asked for.
    doubts: list[Quote] = field(default_factory=list)
    # The question can be after nothing but a figure.
    is_certain: bool = False
    # It names rows by their cells, so quoting those may answer it.
    names_rows: bool = False


def _titles(part: Part) -> list[str]:
    """The keys of its file's name and of its sheet's."""
    names = (name.removesuffix(" (hidden sheet)") for name in part.citation.split(", "))
    return [key_of(PurePath(name).stem if re.search(r"\.[a-z]{3,4}$", name) else name) for name in names]


def _naming(wording: Wording, part: Part) -> set[str]:
    """The words by which the question names this table."""
    for title in filter(None, _titles(part)):
        if wording.has(f"{re.escape(title)} (?:sheet|tab|file)|(?:sheet|tab|file) {re.escape(title)}"):
            return set(title.split())
        is_period = re.search(rf"\b(?:{ANY_PERIOD})\b", title)
        if (is_period and part.table.dated) or all(map(is_grammar, title.split())) or title in part.table.shape:
            continue
        if wording.has(re.escape(title)):
            return set(title.split())
        month = month_named(title.split()[0])
        if same := {word for word in wording.words if month and month_named(word) == month}:
            return same | set(title.split())
    return set()


def _shares_rows(parts: list[Part]) -> bool:
    """Two exports may overlap, and then their sum would count payments twice."""
    seen: set[int] = set()
    for part in parts if parts[0].table.dated and len(parts) > 1 else ():
        sql = f"SELECT {part.table.cells} FROM {part.table.source} ORDER BY row %s LIMIT {_COMPARED_ROWS}"
        rows = {hash(row) for way in ("ASC", "DESC") for row in part.db.execute(sql % way)}
        if rows & seen:
            return True
        seen |= rows
    return False


def _lists(parts: list[Part]) -> list[list[Part]]:
    together: dict[object, list[Part]] = {}
    for number, part in enumerate(parts):
        is_alone = _stands_apart([part]) or part.table.is_hidden
        kinds = tuple(column.kind for column in part.table.columns)
        together.setdefault(number if is_alone else (part.table.shape, kinds, part.table.direction), []).append(part)
    return list(together.values())


def _stands_apart(parts: list[Part]) -> bool:
    return any(map(labels.STANDS_APART.search, _titles(parts[0])[1:]))


def _without_strays(wording: Wording, parts: list[Part]) -> list[Part]:
    """Without the summary above or below a statement, and without the income when the question is about spending."""
    asked = {role for role, words in ((Role.IN, MONEY_IN), (Role.OUT, MONEY_OUT)) if wording.has(words)}
    longest = {part.db: max(other.table.rows for other in parts if other.db is part.db) for part in parts}
    statements = {(part.db, part.table.grid) for part in parts if part.table.dated and part.table.money.is_marked}
    shapes = {part.table.shape for part in parts if part.table.rows == longest[part.db]}
    meant = [
        part
        for part in parts
        if (part.table.dated or (part.db, part.table.grid) not in statements)
        and (part.table.rows > 1 or part.table.shape in shapes)
        and (not asked or part.table.direction in (None, *asked))
    ]
    return meant or parts


def _cited(parts: list[Part]) -> str:
    files = dict.fromkeys(part.citation.partition(", ")[0] for part in parts)
    return parts[0].citation if len(parts) == 1 else f"{'; '.join(files)}: {len(parts)} sheets together"


def answer(question: str, parts: list[Part], today: date) -> Answers:
    for name in {name for part in parts for name in part.citation.split(", ") if "." in name}:
        question = re.sub(re.escape(name), "file", question, flags=re.IGNORECASE)
    wording = wording_of(question)
    answers = Answers(is_certain=asks_for_a_figure(wording))
    wants_figure = may_ask_for_a_figure(wording)
    namings = [_naming(wording, part) for part in parts]
    named = [part for part, naming in zip(parts, namings, strict=True) if naming]
    chosen = named or [part for part in parts if not part.table.is_hidden] or parts
    chosen = named or _without_strays(wording, chosen)
    answered: set[tuple[str, ...]] = set()
    doubted: list[tuple[tuple[str, ...], Quote]] = []
    for whole in sorted(_lists([part for part in chosen if part.table.rows]), key=_stands_apart):
        is_overlapping = _shares_rows(whole)
        for group in [[part] for part in whole] if is_overlapping else [whole]:
            table = group[0].table
            columns = f"Its columns: {', '.join(table.header[:40])}"
            try:
                queries = understand(wording_of(question), group, set().union(*namings), today)
                if not wants_figure:
                    answers.names_rows |= any(query.conditions for query in queries)
                    doubted.append((table.shape, (f"I cannot tell which rows you mean. {columns}", _cited(group))))
                    continue
                worked = [compute(group, query) for query in queries]
            except NotComputable as error:
                doubt = f"I did not work that out: {error}. {columns}"
                if table.stated_balances and re.fullmatch(_ASKS_BALANCE, " ".join(wording.unused)):
                    answers.figures.append(("\n".join(["The file states:", *table.stated_balances]), _cited(group)))
                    continue
                answers.names_rows |= error.names_rows
                doubted.append((() if table.direction else table.shape, (doubt, _cited(group))))
                continue
            lines = list(itertools.chain.from_iterable(each.lines for each in worked))
            if is_overlapping and group[0] is whole[-1]:
                lines.append("These share some rows, so I did not add them together.")
            if not named:
                hidden = [
                    part
                    for part in parts
                    if part.table.is_hidden and part not in chosen and part.table.shape == table.shape
                ]
                lines += [f"Left out: {part.table.name}" for part in hidden]
            answered.add(table.shape)
            answers.figures.append(("\n".join(lines), _cited(group)))
            answers.charts += [chart for each in worked for chart in each.charts]
    if answered:
        # A table with other columns was most likely not meant.
        answers.figures += [doubt for shape, doubt in doubted if shape in answered]
    if (more := len(answers.figures) - MOST_ANSWERS) > 0:
        answers.figures[MOST_ANSWERS:] = [(f"Name a sheet for one of the {more} other tables.", "left out")]
    answers.doubts = [doubt for _, doubt in doubted[:1]]
    return answers
