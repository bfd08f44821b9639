"""PDF. pypdfium2 gives the text, in reading order. pdfplumber, forty times slower, gives tables on demand."""

import contextlib
import functools
import io
import multiprocessing
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium

from actors.common.runtime.extras import is_installed
from actors.common.text.pdf_text import page_lines
from actors.common.text.quantities import count
from actors.rag.limits import MOST_OCR_PAGES, MOST_PAGES
from actors.rag.readers.blocks import NEEDS_OCR, Source, Text, Unreadable, row_text
from actors.rag.readers.markup import unwrapped

# A scan may carry a stamped page number or the scanner's name.
_LEAST_TEXT, _LONGEST_STAMP = 30, 200
_BOOK_PAGES = 50
_OCR_PIXELS = 2000
_LEAST_RULES = 4

# Pages.
SHORT, _AT_ONCE = 20, 24
_MOST_HELPERS = 4

Rows = list[list[str]]


class Page(NamedTuple):
    paragraphs: list[str]
    is_scan: bool


def _ranges(numbers: list[int]) -> str:
    listed = set(numbers)
    starts, ends = [n for n in numbers if n - 1 not in listed], [n for n in numbers if n + 1 not in listed]
    runs = [f"{start}–{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)]
    return ", ".join(runs[:12]) + (", …" if len(runs) > 12 else "")


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise Unreadable("is protected by a password. Send a copy without one" if locked else "is damaged") from None
    document.init_forms()
    return document


def _paragraphs(lines: list[str]) -> list[str]:
    return [paragraph for _, paragraph in unwrapped(lines)]


def _glance(path: Path, numbers: range) -> list[Page]:
    """PDFium's own text, which is quick. It runs in other processes, so that every core is used."""
    pages = []
    with contextlib.closing(_open(path)) as document:
        for number in numbers:
            with contextlib.closing(_page(document, number)) as page:
                lines = page_lines(page)
                pages.append(Page(_paragraphs(lines), _is_scan(page, len("".join(lines).strip()))))
    return pages


def _glanced(path: Path, length: int) -> Iterator[Page]:
    stretches = [range(first, min(first + _AT_ONCE, length + 1)) for first in range(1, length + 1, _AT_ONCE)]
    helpers = ProcessPoolExecutor(min(os.cpu_count() or 1, _MOST_HELPERS), multiprocessing.get_context("fork"))
    try:
        for pages in helpers.map(functools.partial(_glance, path), stretches):
            yield from pages
    finally:
        helpers.shutdown(wait=False, cancel_futures=True)


def closely_read(source: Source, numbers: Iterable[int]) -> Iterator[Page]:
    from actors.rag.readers import pdf_layout

    with contextlib.closing(_open(source.path)) as document:
        for number in numbers:
            with contextlib.closing(_page(document, number)) as page:
                lines = pdf_layout.lines_of(page, source)
                yield Page(_paragraphs(lines), _is_scan(page, len("".join(lines).strip())))


def _scanned(source: Source, document: pdfium.PdfDocument, number: int) -> list[str] | None:
    if source.is_skimmed or not (is_installed("ocr") and source.allowance.take_scan()):
        return None
    from actors.rag.readers import ocr

    with contextlib.closing(_page(document, number)) as page:
        return _paragraphs(ocr.lines_of(page.render(_OCR_PIXELS / max(page.get_size())).to_pil()))


def read(source: Source) -> Iterator[Text]:
    """A long one is only glanced at. Its pages are read closely when an answer needs them."""
    with contextlib.closing(_open(source.path)) as document:
        if (length := len(document)) > MOST_PAGES:
            raise Unreadable(f"has {length:,} pages, and my limit is {MOST_PAGES:,}")
        source.extent = count(length, "page")
        source.is_glanced = length > SHORT and not source.depth
        pages: Iterable[Page] = closely_read(source, range(1, length + 1))
        if source.is_skimmed and not source.depth:
            pages = _glance(source.path, range(1, length + 1))
        elif source.is_glanced:
            pages = _glanced(source.path, length)
        unread = []
        for number, (paragraphs, is_scan) in enumerate(pages, 1):
            source.progress(f"page {number:,} of {length:,}")
            # Starting OCR takes longer than reading a whole book, whose title page follows anyway.
            if is_scan and number == 1 and length >= _BOOK_PAGES and document[1].get_textpage().count_chars():
                source.warn("I skipped the cover, which is a picture.")
            elif is_scan and (scanned := _scanned(source, document, number)) is not None:
                paragraphs = scanned or paragraphs
            elif is_scan:
                unread.append(number)
            yield from (Text(paragraph, f"p. {number}") for paragraph in paragraphs)
        if unread:
            source.has_unread_scans = True
            why = f"I scan at most {MOST_OCR_PAGES} pages." if is_installed("ocr") else NEEDS_OCR
            source.warn(f"No text on {'pages' if unread[1:] else 'page'} {_ranges(unread)}. {why}")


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
