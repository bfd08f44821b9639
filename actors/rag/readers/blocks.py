"""What every reader produces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from actors.common.runtime.extras import install_hint
from actors.common.text.quantities import size
from actors.rag.limits import LARGEST_UNPACKED, MOST_MEMBERS, MOST_OCR_PAGES
from supervisors.record import record

NEEDS_OCR = f"To read scans and photos, {install_hint('ocr')}"


class Unreadable(Exception):
    """The message says why, and follows the file's name."""


@record
class Text:
    """A paragraph. `place` is how it is cited."""

    text: str
    place: str
    heading: str = ""


@record
class Sheet:
    """Rows with their numbers, to be computed over as well as searched."""

    name: str
    rows: Iterable[tuple[int, Sequence[str]]]
    # Whether "1,234" is over a thousand, where nothing else in the table says.
    comma_groups: bool = True
    is_delimited: bool = False
    is_hidden: bool = False
    # It is complete once the rows have been read.
    hidden_rows: list[int] = field(default_factory=list)


Block = Text | Sheet


@dataclass
class Allowance:
    """What one file may hold, with all that is packed inside it."""

    members: int = 0
    unpacked: int = 0
    scanned: int = 0

    @property
    def is_spent(self) -> bool:
        return self.members > MOST_MEMBERS or self.unpacked > LARGEST_UNPACKED

    def take_member(self) -> None:
        self.members += 1
        if self.is_spent:
            raise Unreadable(f"holds over {MOST_MEMBERS} files, which is my limit")

    def take_bytes(self, unpacked: int) -> None:
        self.unpacked += unpacked
        if self.is_spent:
            raise Unreadable(f"unpacks to {size(self.unpacked)}, and my limit is {size(LARGEST_UNPACKED)}")

    def take_scan(self) -> bool:
        self.scanned += 1
        return self.scanned <= MOST_OCR_PAGES


@dataclass
class Source:
    """Readers leave `extent` ("3 pages") and any warnings here."""

    path: Path
    progress: Callable[[str], None]
    extent: str = ""
    warnings: list[str] = field(default_factory=list)
    # Set for a long PDF, whose pages have yet to be read closely.
    is_glanced: bool = False
    # It is one of many that are searched, so there is no time for OCR or for reading closely.
    is_skimmed: bool = False
    has_unread_scans: bool = False
    # How many archives or e-mails it is inside.
    depth: int = 0
    allowance: Allowance = field(default_factory=Allowance)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def row_text(header: Sequence[str], cells: Sequence[str]) -> str:
    labels = [*header, *[""] * (len(cells) - len(header))]
    return "; ".join(
        f"{label}: {cell}" if label and label != cell else cell
        for label, cell in zip(labels, cells, strict=False)
        if cell
    )


def is_labelled_row(text: str) -> bool:
    return text.startswith(ROW) and "; " in text and ": " in text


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
