"""The web work that runs in a worker process."""

import logging
from pathlib import Path
from typing import Any

from actors.common.text.decoding import encoding_of
from supervisors.job import Job

LONGEST_TEXT = 1_000_000
MOST_LINKS = 2000


class NotText(Exception):
    pass


def _pdf(path: str) -> dict[str, Any]:
    import pypdfium2

    document, pages = pypdfium2.PdfDocument(path), []
    for page in document:
        pages.append(
            page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")
        )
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


class Reader(Job):
    def run(self, do: str, **args: Any) -> Any:
        # The libraries would log addresses and queries.
        logging.disable()
        return getattr(self, do)(**args)

    def warm(self) -> None:
        _html("<html><body><p>The first page loads what the library leaves until it is needed.</p></body></html>", "")

    def read(self, path: str, url: str, kind: str, charset: str | None) -> dict[str, Any]:
        content = Path(path).read_bytes()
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

        found = DDGS(proxy=proxy or None, timeout=8).text(query, max_results=count)
        return [{"title": hit["title"], "url": hit["href"], "content": hit["body"]} for hit in found]
