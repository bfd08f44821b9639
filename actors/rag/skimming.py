"""Whether a document holds some text, without indexing it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from actors.rag.readers import detect
from actors.rag.readers.blocks import ROW, Sheet, Source, Unreadable


def _lines(source: Source, name: str, wanted: str) -> Iterator[str]:
    kind, blocks = detect.read(source, name)
    for block in blocks:
        if isinstance(block, Sheet):
            yield from (" ".join(cells) for _, cells in block.rows)
        elif kind == "pdf" and wanted in " ".join(block.text.casefold().split()):
            from actors.rag.readers import pdf

            # It may be struck out, which a glance does not show.
            (page,) = pdf.closely_read(source, [int(block.place.removeprefix("p. "))])
            yield from (paragraph.lstrip(ROW) for paragraph in page.paragraphs)
        else:
            yield block.text.lstrip(ROW)


def paragraph_with(text: str, path: Path, name: str, progress: Callable[[str], None]) -> str | None:
    source, wanted = Source(path, progress, is_skimmed=True), " ".join(text.casefold().split())
    for line in _lines(source, name, wanted):
        progress("")
        if wanted in (paragraph := " ".join(line.split())).casefold():
            return paragraph
    if source.has_unread_scans:
        raise Unreadable("has scanned pages")
    return None
