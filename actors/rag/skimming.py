"""Whether a document holds some text, without indexing it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from actors.rag.readers import detect
from actors.rag.readers.blocks import ROW, Sheet, Source, Unreadable


def _lines(source: Source, name: str) -> Iterator[str]:
    for block in detect.read(source, name)[1]:
        if isinstance(block, Sheet):
            yield from (" ".join(cells) for _, cells in block.rows)
        else:
            yield block.text.lstrip(ROW)


def paragraph_with(text: str, path: Path, name: str, progress: Callable[[str], None]) -> str | None:
    source, wanted = Source(path, progress, is_skimmed=True), " ".join(text.casefold().split())
    for line in _lines(source, name):
        progress("")
        if wanted in (paragraph := " ".join(line.split())).casefold():
            return paragraph
    if source.has_unread_scans:
        raise Unreadable("has scanned pages")
    return None
