"""Choosing a reader by what a file holds, since its name may say anything."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePath

from actors.common.text.decoding import encoding_of
from actors.common.text.quantities import size
from actors.rag.limits import LARGEST_UNPACKED
from actors.rag.readers.blocks import Block, Source, Unreadable

SUPPORTED = "I read PDF, DOCX, PPTX, XLSX, CSV, HTML, Markdown and plain text"
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8")
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx")


def read(source: Source, name: str) -> tuple[str, Iterator[Block]]:
    """The kind of file, and its blocks. Each reader's library is imported only for its own kind."""
    with source.path.open("rb") as file:
        head = file.read(1 << 16)
    suffix = PurePath(name).suffix.lower()
    if not head:
        raise Unreadable("is empty")
    if head.lstrip().startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head[:1024]):
        from actors.rag.readers import pdf

        return "pdf", pdf.read(source)
    if head.startswith(_IMAGES) or head[8:12] == b"WEBP":
        from actors.rag.readers import ocr

        return "image", ocr.read_image(source)
    if head.startswith(b"PK\x03\x04"):
        return _zipped(source)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return _old_office(source)
    if (encoding := encoding_of(head)) is None:
        raise Unreadable("is damaged" if suffix in _BINARY_SUFFIXES else f"is not a kind that I know. {SUPPORTED}")
    return _textual(source, suffix, head.decode(encoding, "replace"))


def _zipped(source: Source) -> tuple[str, Iterator[Block]]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise Unreadable("is damaged or was cut short") from None
    if (unpacked := sum(member.file_size for member in members)) > LARGEST_UNPACKED:
        raise Unreadable(f"unpacks to {size(unpacked)}, and my limit is {size(LARGEST_UNPACKED)}")
    folders = {member.filename.partition("/")[0] for member in members}
    if "word" in folders:
        from actors.rag.readers import word

        return "docx", word.read(source)
    if "ppt" in folders:
        from actors.rag.readers import slides

        return "pptx", slides.read(source)
    if "xl" in folders:
        from actors.rag.readers import sheets

        return "sheets", sheets.read_workbook(source)
    raise Unreadable(f"is a kind of archive that I do not know. {SUPPORTED}")


def _old_office(source: Source) -> tuple[str, Iterator[Block]]:
    content = source.path.read_bytes()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable("is protected by a password. Send a copy without one")
    if "Workbook".encode("utf-16-le") not in content or "WordDocument".encode("utf-16-le") in content:
        raise Unreadable("is in an old Office format. Save it as DOCX or PPTX")
    from actors.rag.readers import sheets

    return "sheets", sheets.read_workbook(source)


def _textual(source: Source, suffix: str, start: str) -> tuple[str, Iterator[Block]]:
    from actors.rag.readers import markup, sheets

    if start.startswith("{\\rtf"):
        raise Unreadable(f"is RTF. {SUPPORTED}")
    is_html = re.match(r"(?is)\s*+(?><\?xml.*?>\s*|<!--.*?-->\s*)*+<(!doctype html|html|head|body|table)\b", start)
    if suffix in _BINARY_SUFFIXES and not is_html:
        raise Unreadable(f"is damaged, or is not really a {suffix[1:].upper()} file")
    # The whole file, since its first accent may come late.
    content = source.path.read_bytes()
    text = content.decode(encoding_of(content) or "utf-8", "replace")
    if is_html or suffix in (".html", ".htm", ".xhtml"):
        return "html", markup.read_html(text)
    if suffix in (".csv", ".tsv") or (suffix not in (".md", ".markdown") and sheets.looks_tabular(start)):
        return "sheets", sheets.read_csv(source, text)
    if suffix in (".md", ".markdown") or (not suffix and re.search(r"(?m)^#{1,3} \w", start)):
        return "markdown", markup.read_markdown(text)
    return "text", markup.read_text(source, text)
