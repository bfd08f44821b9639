"""What differs between two documents, sentence by sentence and row by row."""

import difflib
import itertools
from collections.abc import Callable

from actors.common.text.quantities import count
from actors.rag.index import Document
from actors.rag.pdf_pages import every_passage
from actors.rag.readers.blocks import ROW
from actors.rag.words import PARAGRAPH_NUMBER

MOST_COMPARED = 50_000
# With less than this share in common, they are two documents rather than two versions of one.
_LEAST_ALIKE = 0.1


def _units(document: Document, progress: Callable[[str], None]) -> list[tuple[str, str]]:
    units = (unit for passage in every_passage(document, progress) for unit in passage.units)
    return [(text.lstrip(ROW), place) for text, place in itertools.islice(units, MOST_COMPARED)]


def _key(text: str) -> str:
    """A new clause renumbers those after it, and changes none of them."""
    numbered = PARAGRAPH_NUMBER.match(text)
    return "".join(text[numbered.end() if numbered else 0 :].split())


def differences(old: Document, new: Document, progress: Callable[[str], None]) -> list[str]:
    """A heading, and then a paragraph for each change."""
    before, after = _units(old, progress), _units(new, progress)
    matcher = difflib.SequenceMatcher(None, [_key(text) for text, _ in before], [_key(text) for text, _ in after])
    changes = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = before[old_start:old_end], after[new_start:new_end]
        # One format may end a sentence where another does not.
        if kind != "equal" and "".join(_key(text) for text, _ in removed) != "".join(_key(text) for text, _ in added):
            lines = [*(f"− {text}" for text, _ in removed), *(f"+ {text}" for text, _ in added)]
            changes.append("\n".join(filter(None, [(added or removed)[0][1], *lines])))
    cut = (
        f" I compared only their first {MOST_COMPARED:,} sentences or rows."
        if MOST_COMPARED in (len(before), len(after))
        else ""
    )
    if not changes:
        return [f"{old.name} and {new.name} have the same text.{cut}"]
    unlike = " They have almost nothing in common." if matcher.ratio() < _LEAST_ALIKE and len(before) > 9 else ""
    return [f"{count(len(changes), 'difference')} from {old.name} (−) to {new.name} (+).{unlike}{cut}", *changes]
