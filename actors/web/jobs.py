"""The web work that runs in a worker process."""

import logging
from pathlib import Path
from typing import Any

from actors.common.text.decoding import encoding_of
from actors.common.text.pdf_text import page_lines
from supervisors.job import Job

LONGEST_TEXT = 1_000_000
MOST_LINKS = 2000


class NotText(Exception):
    pass


def _pdf(path: str) -> dict[str, Any]:
    import pypdfium2

    document, pages = pypdfium2.PdfDocument(path), []
    for page in document:
        pages.append("\n".join(page_lines(page)))
        if sum(map(len, pages)) > LONGEST_TEXT:
            break
    return {"title": document.get_metadata_value("Title"), "text": "\n\n".join(pages)}


def _html(content: bytes | str, url: str) -> dict[str, Any]:
    import trafilatura

    tree = trafilatura.load_html(content)
    if tree is None:
        return {}
    tree.make_links_absolute(url, handle_failures="discard")
    found = {
        "title": " ".join((tree.findtext(".//title") or "").split()),
        "contact": " ".join(" ".join(tree.xpath("//footer//text() | //address//text()")).split())[:2000],
        "links": [
            (a.get("href"), a.text_content()[:100])
            for a in tree.xpath("//a[@href][not(contains(@rel, 'nofollow'))]")[:MOST_LINKS]
        ],
    }
    return {**found, "text": trafilatura.extract(tree, include_comments=False) or ""}


def _if_known(charset: str | None) -> str | None:
    """Servers name sets that do not exist, such as utf8mb4. Such a page is read as if it named none."""
    try:
        b"a".decode(charset or "", "replace")
    except (LookupError, ValueError):
        return None
    return charset


class Reader(Job):
    def __init__(self) -> None:
        super().__init__()
        # The libraries would log addresses and queries.
        logging.disable()

    def warm(self) -> None:
        _html("<html><body><p>The first page loads what the library leaves until it is needed.</p></body></html>", "")

    def read(self, path: str, url: str, kind: str, charset: str | None) -> dict[str, Any]:
        content = Path(path).read_bytes()
        charset = _if_known(charset)
        if content.startswith(b"%PDF"):
            page = _pdf(path)
        elif "html" in kind or (kind != "text/plain" and b"<html" in content[:2000].lower()):
            page = _html(content.decode(charset, "replace") if charset else content, url)
        elif encoding := charset or encoding_of(content):
            page = {"text": content.decode(encoding, "replace")}
        else:
            raise NotText
        text = page.get("text", "").strip()
        return {
            "title": "",
            "contact": "",
            "links": [],
            **page,
            "text": text[:LONGEST_TEXT],
            "cut": len(text) > LONGEST_TEXT,
        }

    def search(self, query: str, count: int, proxy: str) -> list[dict[str, str]]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        try:
            found = DDGS(proxy=proxy or None, timeout=8).text(query, max_results=count)
        except DDGSException as error:
            # The library has no class of its own for this.
            if "No results" not in str(error):
                raise
            found = []
        return [{"title": hit["title"], "url": hit["href"], "content": hit["body"]} for hit in found]
