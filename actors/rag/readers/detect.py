"""Choosing a reader by what a file holds, since its name may say anything."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePath

from actors.common.text.decoding import encoding_of
from actors.rag.readers.blocks import Block, Source, Unreadable

SUPPORTED = "I read PDF, DOCX, PPTX, XLSX, ODT, ODS, CSV, RTF, EPUB, e-mail, HTML, text, and zip archives of these"
_IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8")
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx", ".odt", ".ods", ".epub", ".zip")
_MARKDOWN = (".md", ".markdown")
_MAIL_HEADER = re.compile(rb"(?im)^(from|to|subject|date|received|mime-version|message-id): ")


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
    if head[4:8] == b"ftyp":
        raise Unreadable("is a HEIC picture, a video or a recording. A picture can be sent as a photo")
    if head.startswith(b"PK\x03\x04"):
        return _zipped(source)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return _old_office(source)
    if head.lstrip().startswith(b"{\\rtf"):
        from actors.rag.readers import rtf

        return "rtf", rtf.read(source)
    if _is_email(head, suffix):
        from actors.rag.readers import containers

        return "email", containers.read_email(source, read)
    if (encoding := encoding_of(head)) is None:
        raise Unreadable("is damaged" if suffix in _BINARY_SUFFIXES else f"is not a kind that I know. {SUPPORTED}")
    return _textual(source, suffix, head.decode(encoding, "replace"))


def _is_email(head: bytes, suffix: str) -> bool:
    first_block = re.split(rb"\n\r?\n", head.removeprefix(b"\xef\xbb\xbf").lstrip(), maxsplit=1)[0]
    headers = {name.lower() for name in _MAIL_HEADER.findall(first_block)}
    if suffix == ".eml":
        return bool(headers)
    return len(headers) > 2 and bool(headers & {b"received", b"mime-version", b"message-id"})


def _zipped(source: Source) -> tuple[str, Iterator[Block]]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            members = archive.infolist()
            kind = archive.open("mimetype").read(100) if "mimetype" in archive.namelist() else b""
    except zipfile.BadZipFile:
        raise Unreadable("is damaged or was cut short") from None
    source.allowance.take_bytes(sum(member.file_size for member in members))
    names = {member.filename for member in members}
    folders = {name.partition("/")[0] for name in names} if "[Content_Types].xml" in names else set()
    if "word" in folders:
        from actors.rag.readers import word

        return "docx", word.read(source)
    if "ppt" in folders:
        from actors.rag.readers import slides

        return "pptx", slides.read(source)
    if "xl" in folders or b"opendocument.spreadsheet" in kind:
        from actors.rag.readers import workbooks

        return "sheets", workbooks.read(source, is_ods=bool(kind))
    if b"opendocument" in kind:
        from actors.rag.readers import opendocument

        return "odt", opendocument.read(source)
    from actors.rag.readers import containers

    if "META-INF/container.xml" in names:
        return "epub", containers.read_book(source)
    return "zip", containers.read_zip(source, read)


def _old_office(source: Source) -> tuple[str, Iterator[Block]]:
    content = source.path.read_bytes()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable("is protected by a password. Send a copy without one")
    if "__substg1".encode("utf-16-le") in content:
        raise Unreadable("is an Outlook message. Save it as EML or PDF")
    if "Workbook".encode("utf-16-le") not in content or "WordDocument".encode("utf-16-le") in content:
        raise Unreadable("is in an old Office format. Save it as DOCX or PPTX")
    from actors.rag.readers import workbooks

    return "sheets", workbooks.read(source)


def _textual(source: Source, suffix: str, start: str) -> tuple[str, Iterator[Block]]:
    from actors.rag.readers import delimited, markup

    is_html = re.match(r"(?is)\s*+(?><\?xml.*?>\s*|<!--.*?-->\s*)*+<(!doctype html|html|head|body|table)\b", start)
    if suffix in _BINARY_SUFFIXES and not is_html:
        raise Unreadable(f"is damaged, or is not really a {suffix[1:].upper()} file")
    # The whole file, since its first accent may come late.
    encoding = encoding_of(source.path.read_bytes()) or "utf-8"
    is_page = is_html or suffix in (".html", ".htm", ".xhtml")
    if not is_page and (suffix in (".csv", ".tsv") or (suffix not in _MARKDOWN and delimited.looks_tabular(start))):
        return "sheets", delimited.read(source, encoding)
    # A crash leaves a run of NULs in a log.
    text = source.path.read_text(encoding, "replace").replace("\0", "")
    if is_page and suffix in (".xls", ".xlsx"):
        return "sheets", markup.html_sheets(source, text)
    if is_page:
        return "html", markup.read_html(source, text)
    if suffix in _MARKDOWN or (not suffix and re.search(r"(?m)^#{1,3} \w", start)):
        return "markdown", markup.read_markdown(source, text)
    return "text", markup.read_text(source, text)
