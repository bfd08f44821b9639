"""What every reader produces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class Unreadable(Exception):
    """The message says why, and follows the file's name."""


@dataclass(frozen=True)
class Text:
    """A paragraph. `place` is how it is cited."""

    text: str
    place: str
    heading: str = ""


@dataclass(frozen=True)
class Sheet:
    """Rows with their numbers, to be computed over as well as searched."""

    name: str
    rows: Iterable[tuple[int, Sequence[str]]]
    # Whether "1,234" has a thousands separator: yes, no, or None if the file does not say.
    comma_groups: bool | None = True


Block = Text | Sheet


@dataclass
class Source:
    """Readers leave `extent` ("3 pages") and any warnings here."""

    path: Path
    progress: Callable[[str], None]
    extent: str = ""
    warnings: list[str] = field(default_factory=list)


def row_text(header: Sequence[str], cells: Sequence[str]) -> str:
    labels = [*header, *[""] * (len(cells) - len(header))]
    return "; ".join(
        f"{label}: {cell}" if label and label != cell else cell
        for label, cell in zip(labels, cells, strict=False)
        if cell
    )


def table_rows(
    rows: Iterable[Sequence[str | None]], place: str, heading: str = "", *, marked: bool = False
) -> Iterator[Text]:
    """Each row with its headers, as one paragraph that is never cut into sentences. `marked` says that it has some."""
    cleaned = [cells for row in rows if any(cells := [" ".join((cell or "").split()) for cell in row])]
    headed = len(cleaned) > 1 and len(set(filter(None, cleaned[0]))) > 1
    if not marked and {len(cells) for cells in cleaned} == {2}:
        # Two columns are names with their values, unless words stand over figures.
        figures = [any(map(str.isdigit, cells[1][:2])) for cells in cleaned]
        if figures[0] or not all(figures[1:]):
            cleaned, headed = [[": ".join(filter(None, (name.rstrip(":"), value)))] for name, value in cleaned], False
    for number, cells in enumerate(cleaned):
        yield Text(ROW + row_text(cleaned[0] if headed and number else (), cells), place, heading)


# Marks a paragraph as a table's row.
ROW = "\x1f"
