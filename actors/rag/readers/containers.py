"""Files that hold other files: e-mail, zip archives and EPUB books."""

import email
import email.policy
import io
import posixpath
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from actors.common.text.formatting import clip, visible
from actors.common.text.quantities import count
from actors.rag.limits import DEEPEST_NESTING, MOST_MEMBERS
from actors.rag.readers import markup
from actors.rag.readers.blocks import Block, Sheet, Source, Text, Unreadable, table_rows

Read = Callable[[Source, str], tuple[str, Iterator[Block]]]
# A smaller picture in a message is a logo or a signature.
_SMALLEST_PHOTO = 30_000


def _named(name: str, inner: str) -> str:
    return f"{name}, {inner}" if inner else name


def _member(source: Source, name: str, content: IO[bytes], read: Read) -> Iterator[Block]:
    """One that cannot be read costs only itself."""
    name = clip(visible(" ".join(name.split())), 100)
    if source.depth >= DEEPEST_NESTING:
        source.warn(f"I did not read {name}: it is packed more than {DEEPEST_NESTING} deep.")
        return
    source.allowance.take_member()
    with tempfile.NamedTemporaryFile(dir=source.path.parent) as file:
        inner = replace(source, path=Path(file.name), extent="", warnings=[], depth=source.depth + 1)
        try:
            shutil.copyfileobj(content, file)
            file.flush()
            for block in read(inner, name)[1]:
                if isinstance(block, Sheet):
                    yield replace(block, name=_named(name, block.name))
                else:
                    yield replace(block, place=_named(name, block.place))
        except Unreadable as error:
            if source.allowance.is_spent:
                raise
            source.warn(f"I did not read {name}: it {error}.")
        except Exception:  # noqa: BLE001 - each library has its own errors for a damaged file
            source.warn(f"I did not read all of {name}: it is damaged.")
    for warning in inner.warnings:
        source.warn(f"{name}: {warning}")


def read_zip(source: Source, read: Read) -> Iterator[Block]:
    with zipfile.ZipFile(source.path) as archive:
        # What macOS and Office leave beside files holds nothing of them.
        members = [
            member
            for member in archive.infolist()
            if not (member.is_dir() or posixpath.basename(member.filename).startswith(("._", ".DS_Store", "~$")))
        ]
        if len(members) > MOST_MEMBERS:
            raise Unreadable(f"holds {len(members):,} files, and my limit is {MOST_MEMBERS}")
        source.extent = count(len(members), "file")
        yield from table_rows(([member.filename] for member in members), "contents")
        for member in members:
            if member.flag_bits & 1:
                source.warn(f"I did not read {member.filename}: it is protected by a password.")
                continue
            with archive.open(member) as content:
                yield from _member(source, member.filename, content, read)


def _attachments(message: EmailMessage, body: object) -> Iterator[tuple[str, bytes]]:
    """At any depth, with their names. The same text in another form is none."""
    for part in message.iter_parts():
        assert isinstance(part, EmailMessage)
        kind = part.get_content_type()
        if kind == "message/rfc822":
            yield part.get_filename() or "forwarded.eml", part.get_content().as_bytes()
        elif part.is_multipart():
            yield from _attachments(part, body)
        elif part is not body and isinstance(content := part.get_payload(decode=True), bytes):
            is_other_form = message.get_content_subtype() == "alternative" and kind.startswith("text/")
            is_logo = kind.startswith("image/") and not part.is_attachment() and len(content) < _SMALLEST_PHOTO
            if not (is_other_form or is_logo or kind.endswith("-signature")):
                yield part.get_filename() or "attachment", content


def read_email(source: Source, read: Read) -> Iterator[Block]:
    content = source.path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    # Spaces that were added to the ends of lines would hide the marks that join them.
    content = re.sub(rb"=[ \t]+(?=\r?\n)", b"=", content)
    message = email.message_from_bytes(content, policy=email.policy.default)
    headers = [[f"{name}: {message[name]}"] for name in ("From", "To", "Cc", "Date", "Subject") if message[name]]
    body = message.get_body(("html", "plain"))
    attachments = list(_attachments(message, body))
    headers += [[f"Attachments: {', '.join(name for name, _ in attachments) or 'none'}"]]
    yield from table_rows(headers, "header")
    if body:
        text = (
            body.get_content()
            if body.get_content_charset()
            else bytes(body.get_payload(decode=True)).decode(errors="replace")
        )
        is_html = body.get_content_subtype() == "html"
        for block in markup.read_html(source, text) if is_html else markup.read_text(source, text):
            yield replace(block, place="message")
    source.extent = "e-mail" + (f" with {count(len(attachments), 'attachment')}" if attachments else "")
    for name, attached in attachments:
        yield from _member(source, name, io.BytesIO(attached), read)


def read_book(source: Source) -> Iterator[Text]:
    """An EPUB is pages of HTML, and a list of them in their order."""
    from xml.etree import ElementTree

    with zipfile.ZipFile(source.path) as archive:
        root = ElementTree.fromstring(archive.read("META-INF/container.xml")).find(".//{*}rootfile")
        package_path = root.get("full-path", "") if root is not None else ""
        package = ElementTree.fromstring(archive.read(package_path))
        files = {item.get("id"): unquote(item.get("href", "")) for item in package.iterfind(".//{*}item")}
        chapters = [
            posixpath.normpath(posixpath.join(posixpath.dirname(package_path), files[entry.get("idref")]))
            for entry in package.iterfind(".//{*}itemref")
        ]
        if "META-INF/encryption.xml" in archive.namelist():
            locked = archive.read("META-INF/encryption.xml").decode(errors="replace")
            if any(chapter in locked for chapter in chapters):
                raise Unreadable("is locked by its seller (DRM)")
        styles = "".join(
            archive.read(name).decode(errors="replace") for name in archive.namelist() if name.endswith(".css")
        )
        for number, chapter in enumerate(chapters, 1):
            source.progress(f"part {number} of {len(chapters)}")
            # To an HTML parser, <title/> is never closed.
            html = re.sub(r"<(title|script|style)\b[^<>]*/>", "", archive.read(chapter).decode(errors="replace"))
            for block in markup.read_html(source, f"{html}<style>{styles}</style>"):
                yield replace(block, place=block.place or f"part {number}")
