"""What a workbook shows beyond its values: formats, hidden rows, struck-out cells, errors and empty formulas."""

import functools
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import IO, Any

from lxml import etree

from actors.rag.currencies import UNIT
from actors.rag.readers.blocks import Source
from actors.rag.readers.sparse import column_number
from actors.rag.readers.styling import Look, as_seen

# Formats that every workbook has without listing them.
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_MOST_REPEATS = 1000
_POSITIONS = {"superscript": Look.RAISED, "subscript": Look.LOWERED}


@dataclass
class Marks:
    """Of one row. Rows and columns count from 0."""

    row: int
    is_hidden: bool = False
    # By column: number formats as Excel writes them, and text to take in place of the value.
    formats: dict[int, str] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    struck: list[int] = field(default_factory=list)
    # How many rows a merged cell covers, where calamine does not say.
    heights: dict[int, int] = field(default_factory=dict)

    def merged_down(self, first_column: int) -> list[tuple[int, int]]:
        return [(column - first_column, self.row + height - 1) for column, height in self.heights.items()]


@functools.lru_cache(1000)
def unit_of(code: str) -> str:
    """The currency or percent sign in a number format."""
    section = re.sub(r"[_*].", "", code.partition(";")[0])
    if "%" in re.sub(r'"[^"]*"|\\.', "", section):
        return "%"
    # [$€-407] is the euro, and [$-407] only a language.
    literal = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]", r" \1 ", section).replace("\\", "").replace('"', "")
    found = re.search(rf"(?<![A-Za-z]){UNIT}(?![A-Za-z])", literal.replace("%", ""))
    return found[0] if found else ""


def _matters(code: str) -> bool:
    return bool(unit_of(code) or re.fullmatch("00+", code))


def _elements(file: IO[bytes], *tags: str) -> Iterator[Any]:
    """Each is dropped once it has been seen, so a long sheet takes little memory."""
    for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
        yield element
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def _is_on(element: Any, tag: str) -> bool:
    found = element.find(tag)
    return found is not None and found.get("val") not in ("0", "false")


class _Xlsx:
    def __init__(self, source: Source, archive: zipfile.ZipFile) -> None:
        self._source, self._archive = source, archive
        book, styles = self._tree("xl/workbook.xml"), self._tree("xl/styles.xml")
        targets = {each.get("Id"): each.get("Target") for each in self._tree("xl/_rels/workbook.xml.rels")}
        self._paths = {
            sheet.get("name"): posixpath.join("/xl", targets.get(value, "")).lstrip("/")
            for sheet in book.iterfind(".//{*}sheet")
            for name, value in sheet.items()
            if name.endswith("}id")
        }
        # Programs that work nothing out store 0, and ask whoever opens the file to do it.
        self._zero_is_no_value = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        codes = _BUILT_IN | {each.get("numFmtId"): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
        fonts = {str(at) for at, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_on(font, "{*}strike")}
        cell_styles = {str(at): each for at, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))}
        formats = {name: codes.get(each.get("numFmtId"), "") for name, each in cell_styles.items()}
        self._formats = {name: code for name, code in formats.items() if _matters(code)}
        self._struck = {name for name, each in cell_styles.items() if each.get("fontId") in fonts}
        self._styled_texts = self._shared_with_styles()

    def _tree(self, name: str) -> Any:
        content = self._archive.read(name) if name in self._archive.namelist() else b"<none/>"
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False))

    def _holds(self, name: str, pattern: bytes) -> bool:
        if name not in self._archive.namelist():
            return False
        with self._archive.open(name) as file:
            end = b""
            while chunk := file.read(1 << 22):
                if re.search(pattern, end + chunk):
                    return True
                end = chunk[-20:]
        return False

    def _styled(self, text: Any) -> str | None:
        """None if no part of it is struck out, raised or lowered."""
        runs = []
        for run in text.iterfind("{*}r"):
            position = run.find("{*}rPr/{*}vertAlign")
            look = _POSITIONS.get(position.get("val") if position is not None else "", Look.PLAIN)
            runs.append((run.findtext("{*}t") or "", Look.STRUCK if _is_on(run, "{*}rPr/{*}strike") else look))
        return "".join(as_seen(*run, self._source) for run in runs) if any(look for _, look in runs) else None

    def _shared_with_styles(self) -> dict[str, str]:
        if not self._holds("xl/sharedStrings.xml", rb"strike|vertAlign"):
            return {}
        with self._archive.open("xl/sharedStrings.xml") as file:
            styled = map(self._styled, _elements(file, "{*}si"))
            return {str(number): text for number, text in enumerate(styled) if text is not None}

    def _text_of(self, cell: Any) -> str | None:
        kind = cell.get("t")
        if kind == "inlineStr":
            return next(map(self._styled, cell), None)
        parts = {child.tag.rpartition("}")[2]: child.text or "" for child in cell}
        value = parts.get("v", "")
        if "f" in parts and kind != "str" and (not value or (value == "0" and self._zero_is_no_value)):
            return f"={parts['f']}"
        return value if kind == "e" else self._styled_texts.get(value) if kind == "s" else None

    def marks_in(self, sheet: str) -> Iterator[Marks]:
        path = self._paths.get(sheet, "")
        has_texts = bool(self._styled_texts) or self._holds(path, rb"""[<:]f[ >/]|t=["']e["']|strike|vertAlign""")
        if not path.endswith(".xml") or not (
            has_texts or self._formats or self._struck or self._holds(path, rb"""hidden=["'][1t]""")
        ):
            return
        with self._archive.open(path) as file:
            number = 0
            for row in _elements(file, "{*}row"):
                number, column = int(row.get("r") or number + 1), 0
                marks = Marks(number - 1, row.get("hidden") in ("1", "true"))
                for cell in row:
                    column = column_number(cell.get("r", "").rstrip("0123456789").encode()) or column + 1
                    if (style := cell.get("s", "0")) in self._formats:
                        marks.formats[column - 1] = self._formats[style]
                    if style in self._struck:
                        marks.struck.append(column - 1)
                    if has_texts and (text := self._text_of(cell)) is not None:
                        marks.texts[column - 1] = text
                yield marks


def _ods_row(row: Any, marks: Marks) -> None:
    column = 0
    for cell in row:
        kind, shown = cell.get(f"{_OFFICE}value-type"), "".join(cell.itertext()).strip()
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        unit = re.search(UNIT, shown) if kind in ("currency", "float", "percentage") else None
        for at in range(column, column + min(repeats, _MOST_REPEATS) if cell.attrib.keys() else 0):
            if kind == "percentage":
                marks.formats[at] = "0%"
            elif currency := (unit and unit[0]) or cell.get(f"{_OFFICE}currency"):
                marks.formats[at] = f'"{currency}"' + ("0.00" if re.search(r"[.,]\d\d\b", shown) else "0")
            elif kind == "float" and re.fullmatch(r"0\d+", shown):
                marks.texts[at] = shown
            elif (formula := cell.get(f"{_TABLE}formula")) and not kind:
                marks.texts[at] = f"={formula.partition('=')[2]}"
            if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                marks.heights[at] = height
        column += repeats


def _ods_marks(archive: zipfile.ZipFile, sheet: str) -> Iterator[Marks]:
    with archive.open("content.xml") as file:
        number = 0
        for row in _elements(file, f"{_TABLE}table-row"):
            if next(row.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name") != sheet:
                continue
            marks = Marks(number, row.get(f"{_TABLE}visibility", "visible") != "visible")
            _ods_row(row, marks)
            for _ in range(int(row.get(f"{_TABLE}number-rows-repeated", 1))):
                yield replace(marks, row=number)
                number += 1


def _xls_marks(book: Any, name: str) -> Iterator[Marks]:
    sheet = book.sheet_by_name(name)
    for number in range(sheet.nrows):
        marks = Marks(number, bool(number in sheet.rowinfo_map and sheet.rowinfo_map[number].hidden))
        for column in range(sheet.row_len(number)):
            style = book.xf_list[sheet.cell_xf_index(number, column)]
            if _matters(code := book.format_map[style.format_key].format_str or ""):
                marks.formats[column] = code
            if book.font_list[style.font_index].struck_out:
                marks.struck.append(column)
        yield marks


def reader_for(source: Source, file: IO[bytes]) -> Callable[[str], Iterator[Marks]]:
    """From a sheet's name to its rows' marks, in order."""
    if not zipfile.is_zipfile(file):
        import xlrd

        book = xlrd.open_workbook(str(source.path), formatting_info=True, ignore_workbook_corruption=True)
        return functools.partial(_xls_marks, book)
    archive = zipfile.ZipFile(file)
    if "content.xml" in archive.namelist():
        return functools.partial(_ods_marks, archive)
    if "xl/workbook.bin" in archive.namelist():
        source.warn("I cannot see currencies or hidden rows in an XLSB file. Save it as XLSX if it has any.")
    return _Xlsx(source, archive).marks_in
