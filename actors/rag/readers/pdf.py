"""PDF. pypdfium2 gives the text, in reading order. pdfplumber, forty times slower, gives tables on demand."""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path

import pypdfium2 as pdfium

from actors.common.text.pdf_text import page_lines
from actors.common.text.quantities import count
from actors.rag.limits import MOST_OCR_PAGES, MOST_PAGES
from actors.rag.readers import ocr
from actors.rag.readers.blocks import Source, Text, Unreadable, row_text
from actors.rag.readers.markup import unwrapped

# A scan may carry a stamped page number or the scanner's name.
_LEAST_TEXT, _LONGEST_STAMP = 30, 200
_BOOK_PAGES = 50
_OCR_PIXELS = 2000
_LEAST_RULES = 4

Rows = list[list[str]]


def _ranges(numbers: list[int]) -> str:
    listed = set(numbers)
    starts, ends = [n for n in numbers if n - 1 not in listed], [n for n in numbers if n + 1 not in listed]
    runs = [f"{start}–{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)]
    return ", ".join(runs[:12]) + (", …" if len(runs) > 12 else "")


def read(source: Source) -> Iterator[Text]:
    try:
        document = pdfium.PdfDocument(source.path)
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise Unreadable("is protected by a password. Send a copy without one" if locked else "is damaged") from None
    with contextlib.closing(document):
        if len(document) > MOST_PAGES:
            raise Unreadable(f"has {len(document):,} pages, and my limit is {MOST_PAGES:,}")
        source.extent = count(len(document), "page")
        document.init_forms()
        unread, scanned = [], 0
        for number in range(1, len(document) + 1):
            source.progress(f"page {number:,} of {len(document):,}")
            with contextlib.closing(_page(document, number)) as page:
                lines = page_lines(page)
                if _is_scan(page, len("".join(lines).strip())):
                    # Starting OCR takes longer than reading a whole book, whose title page follows anyway.
                    if number == 1 and len(document) >= _BOOK_PAGES and document[1].get_textpage().count_chars():
                        source.warnings.append("I skipped the cover, which is a picture.")
                    elif ocr.available() and (scanned := scanned + 1) <= MOST_OCR_PAGES:
                        lines = ocr.lines_of(page.render(_OCR_PIXELS / max(page.get_size())).to_pil()) or lines
                    else:
                        unread.append(number)
            yield from (Text(paragraph, f"p. {number}") for _, paragraph in unwrapped(lines))
        if unread:
            why = f"I scan at most {MOST_OCR_PAGES} pages." if ocr.available() else ocr.MISSING
            source.warnings.append(f"No text on {'pages' if unread[1:] else 'page'} {_ranges(unread)}. {why}")


def _is_scan(page: pdfium.PdfPage, letters: int) -> bool:
    if not letters:
        return _has(page, 1, pdfium.raw.FPDF_PAGEOBJ_IMAGE, pdfium.raw.FPDF_PAGEOBJ_PATH)
    boxes = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    # A title with a logo is no scan.
    least = page.get_width() * page.get_height() / (6 if letters < _LEAST_TEXT else 2)
    return (
        letters < _LONGEST_STAMP and sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) > least
    )


def _page(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    page = document[number - 1]
    # What was typed into a form is not page text until it is flattened.
    if document.formenv and page.flatten() == pdfium.raw.FLATTEN_SUCCESS:
        page.close()
        return document[number - 1]
    return page


def _has(page: pdfium.PdfPage, least: int, *kinds: int) -> bool:
    found = page.get_objects(list(kinds))
    return any(number >= least for number, _ in enumerate(found, 1))


def _tables(path: Path, number: int) -> list[Rows]:
    with contextlib.closing(pdfium.PdfDocument(path)) as document:
        if not _has(document[number - 1], _LEAST_RULES, pdfium.raw.FPDF_PAGEOBJ_PATH):
            return []
        # Alone in a file, the page spares pdfplumber from reading the others.
        with contextlib.closing(pdfium.PdfDocument.new()) as single:
            single.import_pages(document, [number - 1])
            single.save(copy := io.BytesIO())
    import pdfplumber

    with pdfplumber.open(copy) as opened:
        found = opened.pages[0].extract_tables({"text_x_tolerance_ratio": 0.15})
    return [[[" ".join((cell or "").split()) for cell in row] for row in table] for table in found if len(table[0]) > 1]


def _is_header(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(filled) > len(cells) / 2 and sum(bool(re.match(r"\W*\d", cell)) for cell in filled) <= len(filled) / 5


def rows_on(path: Path, number: int) -> list[tuple[str, str]]:
    """Each row of a page's ruled tables: its bare cells, and the same with their headers."""
    rows = []
    for index, table in enumerate(_tables(path, number)):
        header = table[0] if _is_header(table[0]) else []
        if not header and index == 0 and number > 1:
            # A table that runs on has its headers on the page before, or else on the first.
            earlier = (t[0] for page in dict.fromkeys((1, number - 1)) for t in reversed(_tables(path, page)))
            header = next((cells for cells in earlier if len(cells) == len(table[0]) and _is_header(cells)), [])
        rows += [(" ".join(cells), row_text(header, cells)) for cells in table if cells is not header and any(cells)]
    return rows
