"""Search, fetch, read, rank and write: the steps that every web command is made of."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import field
from http import HTTPStatus
from typing import Any

import httpx

from actors.common.runtime.http import Unavailable, get_json
from actors.common.runtime.pool import Pool
from actors.common.runtime.spool import spool
from actors.common.runtime.task import Task
from actors.common.text.formatting import one_line
from actors.common.toolkit.refusal import Refusal
from actors.messages import AGENT, RAG, Compose, RankPassages, Source, Span
from actors.web.addresses import Reach, web_address
from actors.web.fetching import fetch
from supervisors.record import record
from supervisors.worker import JobFailed, WorkerLost

LONGEST_QUERY = 500
READ_WITHIN = 20
# Of a longer page, only the start is searched for passages.
LONGEST_RANKED = 200_000
_CITE = "Use only the material, and cite each fact with its number, like [2]. If the material does not say, say so."

# A passage, and the number of its source.
Quote = tuple[str, int]


@record
class Page:
    url: str
    title: str
    text: str = field(repr=False)
    links: tuple[tuple[str, str], ...] = ()
    cut: bool = False
    # Its footer, which is no part of its main text.
    contact: str = ""
    # The page could not be read, so this is what the search said of it.
    snippet_only: bool = False

    @property
    def host(self) -> str:
        return httpx.URL(self.url).host.removeprefix("www.")

    def link(self) -> tuple[Span | str, ...]:
        return (Span(self.title or one_line(self.url, 100), (("a", self.url),)), f" · {self.host}")


class Pipeline:
    """For one command. `sources` are numbered from 1 in the order that they were first read."""

    def __init__(self, task: Task, readers: Pool, searchers: Pool, typed: httpx.URL | None = None) -> None:
        self.task, self._readers, self._searchers = task, readers, searchers
        self.reach = Reach(task.settings.web_private_hosts, typed)
        self.sources: list[Page] = []
        self.model_trouble = ""

    @property
    def source(self) -> Source:
        return Source.PRIVATE if self.reach.met_private else Source.OWNER

    def warm(self, *, ranking: bool = True) -> None:
        """Start the workers while the network is waited for."""
        self._readers.warm()
        if ranking:
            self.task.request(RAG, RankPassages())

    def search(self, query: str, count: int) -> list[Page]:
        if len(query) > LONGEST_QUERY:
            raise Refusal(f"A search can be at most {LONGEST_QUERY} characters.")
        pages: dict[str, Page] = {}
        for hit in self._hits(self.task.shared.redact(query), count):
            with contextlib.suppress(Refusal, KeyError, TypeError, AttributeError):
                url = str(web_address(hit["url"]))
                pages.setdefault(
                    url,
                    Page(
                        url,
                        one_line(hit.get("title") or "", 120),
                        one_line(hit.get("content") or "", 300),
                        snippet_only=True,
                    ),
                )
        return list(pages.values())[:count]

    def _hits(self, query: str, count: int) -> Any:
        settings = self.task.settings
        if settings.search_url:
            try:
                answer = get_json(self.task.shared.http, "SearXNG", settings.searxng_url, q=query, format="json")
            except Unavailable as error:
                if error.http_status == HTTPStatus.FORBIDDEN:
                    raise Refusal(f"{error} Add json to search.formats in its settings.") from None
                raise
            return answer.get("results", ()) if isinstance(answer, dict) else ()
        try:
            return self._searchers.call(self.task, "search", 30, query=query, count=count, proxy=settings.proxy)
        except (WorkerLost, JobFailed) as error:
            raise Refusal(
                f"The search failed ({one_line(str(error), 120)}). FRIDAY_SEARCH_URL can name a SearXNG server."
            ) from None

    def read(self, url: httpx.URL, seconds: float, may_follow: Callable[[httpx.URL], bool] = lambda _: True) -> Page:
        fetched = fetch(self.task, url, self.reach, seconds, may_follow)
        path = spool(self.task.settings, "", fetched.content).path
        try:
            found = self._readers.call(
                self.task,
                "read",
                READ_WITHIN,
                path=path,
                url=str(fetched.url),
                kind=fetched.kind,
                charset=fetched.charset,
            )
        except (WorkerLost, JobFailed) as error:
            cause = "it is not text" if getattr(error, "kind", "") == "NotText" else one_line(str(error), 100)
            raise Refusal(f"I could not read that page at {url.host}: {cause}.") from None
        finally:
            os.unlink(path)
        return Page(
            str(fetched.url.copy_with(userinfo=b"")),
            one_line(found["title"], 120),
            found["text"],
            tuple(map(tuple, found["links"])),
            found["cut"],
            found["contact"],
        )

    def gather(self, queries: Iterable[str], count: int, seconds: float) -> list[list[int]]:
        """Read what each query finds, side by side. Returns the numbers of each one's sources."""
        results = self.task.side_by_side(lambda query: self.search(query, count), queries)
        known = {page.url for page in self.sources}
        fresh = {hit.url: hit for hits in results for hit in hits if hit.url not in known}

        def visit(hit: Page) -> Page:
            with contextlib.suppress(Refusal):
                if (page := self.read(httpx.URL(hit.url), seconds)).text:
                    return Page(hit.url, hit.title or page.title, page.text)
            return hit

        self.sources += self.task.side_by_side(visit, fresh.values(), 12)
        numbers = {page.url: number for number, page in enumerate(self.sources, 1)}
        return [[numbers[hit.url] for hit in hits] for hits in results]

    def rank(self, question: str, numbers: Iterable[int], room: int, *, whole: bool = False) -> list[Quote]:
        pages = {str(number): self.sources[number - 1] for number in numbers}
        sources = tuple((label, page.text[:LONGEST_RANKED]) for label, page in pages.items() if page.text)
        found = self.task.request(RAG, RankPassages(question, sources, whole, room)) if sources else ()
        return [(text, int(label)) for text, label in found]

    def write(
        self, instruction: str, question: str, numbers: Iterable[int], seconds: float | None = None
    ) -> str | None:
        """The model's words, from the passages that best fit the question. None without a model that works."""
        if (
            not self.task.settings.has_model
            or self.model_trouble
            or not (quotes := self.rank(question, numbers, 0, whole=True))
        ):
            return None
        material = "\n".join(f"[{number}] {text}" for text, number in quotes)
        text = self.compose(f"{instruction} {_CITE}", material, seconds)
        # A number that is no source would look like one.
        real = {number for _, number in quotes}
        return text and re.sub(r" ?\[(\d+)\]", lambda cited: cited[0] if int(cited[1]) in real else "", text)

    def compose(self, instruction: str, material: str, seconds: float | None = None) -> str | None:
        try:
            text = self.task.request(AGENT, Compose(instruction, material), seconds)
        except Refusal as refusal:
            self.model_trouble = str(refusal)
            return None
        if not text:
            self.model_trouble = "The model gave an empty answer."
        return text or None
