"""Following a site's own links, within bounds and as its robots.txt allows."""

import contextlib
import re
import time
from dataclasses import dataclass, field, replace

import httpx

from actors.common.runtime.http import Unavailable
from actors.common.text.quantities import count
from actors.common.toolkit.refusal import Refusal
from actors.web.addresses import web_address
from actors.web.fetching import AGENT, fetch
from actors.web.pipeline import Page, Pipeline

MOST_PAGES, DEEPEST, LONGEST_SECONDS = 40, 3, 90
AT_ONCE, PAGE_SECONDS = 4, 10
_NOT_A_PAGE = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|css|js|zip|gz|xz|tar|exe|dmg|iso|deb|mp[34]|webm|woff2?)$"
)


def _site(url: httpx.URL) -> tuple[str, int | None]:
    return url.host.removeprefix("www."), url.port


@dataclass
class Crawl:
    pipeline: Pipeline
    start: httpx.URL
    wanted: str
    failed: int = 0
    forbidden: set[str] = field(default_factory=set)
    # The links that are still to follow, each with its depth and how well its words fit what is wanted.
    waiting: dict[str, tuple[int, int]] = field(default_factory=dict)

    def run(self) -> str:
        """Adds the pages to the pipeline's sources, and says how it went."""
        from protego import Protego

        self._robots, task = Protego.parse(self._robots_text()), self.pipeline.task
        delay = self._robots.crawl_delay(AGENT) or 0
        if not self._may_visit(self.start):
            raise Refusal(f"The robots.txt of {self.start.host} does not let me crawl that.")
        seen, deadline = {str(self.start)}, time.monotonic() + LONGEST_SECONDS
        self._take(self.pipeline.read(self.start, PAGE_SECONDS, self._may_visit), 0, seen)
        tried = 1
        while self.waiting and tried < MOST_PAGES and time.monotonic() + delay < deadline:
            task.progress(f"🕸 {count(tried, 'page')} of {self.start.host}. /cancel stops this.")
            task.pause(delay)
            batch = sorted(self.waiting, key=lambda url: (-self.waiting[url][1], self.waiting[url][0]))[
                : min(1 if delay else AT_ONCE, MOST_PAGES - tried)
            ]
            depths, tried = [self.waiting.pop(url)[0] for url in batch], tried + len(batch)
            for page, depth in zip(task.side_by_side(self._visit, batch), depths, strict=True):
                self.failed += page is None
                if page:
                    self._take(page, depth, seen)
        notes = {
            "could not be read": self.failed,
            "barred by robots.txt": len(self.forbidden),
            "left at my limits": len(self.waiting),
        }
        return (
            "; ".join(
                [
                    f"Read {count(len(self.pipeline.sources), 'page')} of {self.start.host}",
                    *(f"{n} {what}" for what, n in notes.items() if n),
                ]
            )
            + "."
        )

    def _robots_text(self) -> str:
        try:
            return fetch(
                self.pipeline.task, self.start.join("/robots.txt"), self.pipeline.reach, PAGE_SECONDS
            ).content.decode("utf-8-sig", "replace")
        except Unavailable as error:
            # A site with no such file has no rules; one that cannot serve it must be left alone.
            if error.http_status >= 500 or error.http_status == 429:
                raise Refusal(f"I may not crawl without its robots.txt, and {error}") from None
            return ""

    def _may_visit(self, url: httpx.URL) -> bool:
        if _site(url) != _site(self.start):
            return False
        if not self._robots.can_fetch(str(url), AGENT):
            self.forbidden.add(str(url))
        return str(url) not in self.forbidden

    def _visit(self, url: str) -> Page | None:
        with contextlib.suppress(Refusal):
            return self.pipeline.read(httpx.URL(url), PAGE_SECONDS, self._may_visit)
        return None

    def _take(self, page: Page, depth: int, seen: set[str]) -> None:
        if not self.pipeline.sources:
            # A site's footer is the same on each page, so once is enough.
            self.pipeline.sources.append(replace(page, text=f"{page.text}\n{page.contact}"))
        elif all(
            page.url != known.url and (page.text != known.text or not page.text) for known in self.pipeline.sources
        ):
            self.pipeline.sources.append(page)
        seen.add(page.url)
        stems = [word[:5] for word in re.findall(r"\w{3,}", self.wanted.lower())]
        for target, words in page.links if depth < DEEPEST else ():
            with contextlib.suppress(Refusal):
                url = web_address(target) if target.startswith("http") else self.start
                if str(url) not in seen and not _NOT_A_PAGE.search(url.path) and self._may_visit(url):
                    seen.add(str(url))
                    self.waiting[str(url)] = (depth + 1, sum(stem in f"{words} {url.path}".lower() for stem in stems))
