"""The web actor."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import httpx

from actors.common.runtime.actor import Shared
from actors.common.runtime.pool import Pool
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import bold, clip, code, italic, lines, one_line, paragraphs, say
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import Arguments, phrase
from actors.common.toolkit.readers import own_words
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.said import Said
from actors.common.toolkit.tool import BY_OWNERS_WORD, Offer, tool
from actors.messages import Attachment, Body, Effects, Origin, Plan, Reply, Subject
from actors.web.addresses import web_address
from actors.web.citing import answer, source_lines
from supervisors.actor import Link

if TYPE_CHECKING:
    from actors.web.pipeline import Pipeline

JOB = "actors.web.jobs:Reader"
WORKER_MEMORY_MB = 1500
SHOWN_OF_A_PAGE = 3000
TOLD_OF_A_PAGE = 40_000
# /fast answers within two minutes, so a model that is slower gives way to extracts.
FAST_SECONDS = 105
_NOT_BY_MODEL = BY_OWNERS_WORD | {Origin.SCHEDULE}
_RESEARCHES = Effects(returns_outside=True, sends=("topic",))
_TOPIC = {"topic": "What is the topic?"}


def _plan_fetch(site: Site, *, url: str) -> Plan:
    """A user name before an @ can pass for the host."""
    return Plan((worded("That is on {host}.", host=web_address(url).raw_host.decode()),))


def _read_query(said: Said) -> Arguments | None:
    """Any sentence could be searched for, so it must ask for that."""
    is_asked = said.has(r"google|search\w*|look|web|online|internet|net|articles|links|duckduckgo|research")
    return own_words("query")(said) if is_asked else None


class WebActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        # A search waits on the network, and must not keep pages from being read.
        self._readers, self._searchers = Pool(self, JOB, 1, memory_mb=WORKER_MEMORY_MB), Pool(self, JOB, 1)

    def close(self) -> None:
        super().close()
        self._readers.close()
        self._searchers.close()

    def child_pid(self) -> int | None:
        return self._readers.pid or self._searchers.pid

    def _pipeline(self, task: Task, url: httpx.URL | None = None) -> "Pipeline":
        from actors.web.pipeline import Pipeline

        return Pipeline(task, self._readers, self._searchers, url if task.call.origin is Origin.TYPED else None)

    @tool(
        Effects(returns_outside=True, sends=("query",)),
        "Search the web",
        offer=Offer.ALWAYS,
        action="Search the web for {query}",
        command="web <query>",
        example="search the web for tide times in Brest",
        asks={"query": "What shall I search for?"},
        phrases=(
            phrase(
                r"(?:search (?:the web|online|the internet)|web search|google|do a web search)"
                r"(?: for)? (?P<query>\S.*)",
                verbatim=True,
            ),
        ),
        reader=_read_query,
    )
    def web_search(self, task: Task, *, query: str) -> Reply:
        if not (hits := self._pipeline(task).search(query, 6)):
            return say("The search found nothing.")
        body = paragraphs(*(lines(hit.link(), clip(hit.text, 200) or None) for hit in hits))
        return Reply(
            body,
            links=tuple(hit.url for hit in hits),
            subjects=tuple(Subject("page", hit.url, hit.title) for hit in hits),
            for_model="\n".join(f"{hit.title} {hit.url}\n{hit.text}" for hit in hits),
        )

    @tool(
        Effects(returns_outside=True, contacts=("url",)),
        "The main text of a web page or PDF",
        offer=Offer.ALWAYS,
        prepare=_plan_fetch,
        action="Open the page {url}",
        command="fetch <url>",
        asks={"url": "Which address?"},
        phrases=(phrase(r"(?:(?:fetch|read|get)(?: the page)?(?: at)? )?(?P<url>https?://\S+)", verbatim=True),),
    )
    def fetch_url(self, task: Task, *, url: str) -> Reply:
        pipeline = self._pipeline(task, address := web_address(url))
        pipeline.warm(ranking=False)
        page = pipeline.read(address, 30)
        if not page.text:
            raise Refusal(
                f"That page at {page.host} has no text that I can read. It may need JavaScript, or be a scan."
            )
        files: tuple[Attachment, ...] = ()
        if len(page.text) > SHOWN_OF_A_PAGE and task.call.origin is not Origin.MODEL:
            files = (spool(self.settings, f"{page.host}.txt", f"{page.url}\n\n{page.text}\n".encode(errors="replace")),)
        more = (
            [italic(f"📎 The file has {'the first' if page.cut else 'all'} {len(page.text):,} characters.")]
            if files
            else []
        )
        body = lines(page.link(), "", clip(page.text, SHOWN_OF_A_PAGE), *more)
        told, links = f"{page.title}\n{clip(page.text, TOLD_OF_A_PAGE)}", tuple(target for target, _ in page.links)
        return Reply(body, files=files, for_model=told, page_links=links, source=pipeline.source)

    @tool(
        Effects(returns_outside=True, sends=("question",)),
        "A short answer from the web, with sources",
        command="quick <question>",
        origins=_NOT_BY_MODEL,
        asks={"question": "What is the question?"},
    )
    def quick(self, task: Task, *, question: str) -> Reply:
        pipeline = self._pipeline(task)
        pipeline.warm()
        pipeline.gather([question], 5, 5)
        return answer(pipeline, f"Answer in at most three sentences: {question}", question, 600)

    @tool(
        _RESEARCHES,
        "A summary of several web sources",
        command="fast <topic>",
        origins=_NOT_BY_MODEL,
        asks=_TOPIC,
    )
    def fast(self, task: Task, *, topic: str) -> Reply:
        pipeline, deadline = self._pipeline(task), time.monotonic() + FAST_SECONDS
        pipeline.warm()
        pipeline.gather([topic], 10, 12)
        task.progress(f"📚 Reading {len(pipeline.sources)} sources", after=1)
        return answer(
            pipeline,
            f"Summarise in about 200 words what the sources say on: {topic}.",
            topic,
            2200,
            max(deadline - time.monotonic(), 1),
        )

    @tool(
        _RESEARCHES,
        "A cited briefing from several rounds of search",
        command="deep <topic>",
        origins=_NOT_BY_MODEL,
        asks=_TOPIC,
    )
    def deep(self, task: Task, *, topic: str) -> Reply:
        from actors.web import research

        pipeline = self._pipeline(task)
        pipeline.warm()
        text, basis = research.brief(pipeline, topic)
        kept: Body
        try:
            path = research.save(Path(self.settings.research_folder).expanduser(), topic, text)
        except OSError as error:
            kept, file = (
                (f"I could not save it ({error.strerror}).",),
                spool(self.settings, "briefing.md", text.encode(errors="replace")),
            )
        else:
            kept, file = ("Saved as ", code(str(path))), Attachment(str(path), path.name)
        return Reply(
            lines(("📑 ", bold(one_line(topic, 200))), basis, kept), files=(file,), for_model=clip(text, TOLD_OF_A_PAGE)
        )

    @tool(
        _RESEARCHES,
        "The same as /deep",
        name="research",
        command="research <topic>",
        origins=_NOT_BY_MODEL,
        asks=_TOPIC,
    )
    def deep_by_another_name(self, task: Task, *, topic: str) -> Reply | None:
        return self.deep.function(self, task, topic=topic)

    @tool(
        Effects(returns_outside=True, contacts=("url",)),
        "Follow a site's links, and report what is there",
        command="crawl <url> [what to look for]",
        from_slash=lambda rest: dict(zip(("url", "wanted"), rest.split(maxsplit=1), strict=False)),
        origins=_NOT_BY_MODEL,
        asks={"url": "Which site?"},
    )
    def crawl(self, task: Task, *, url: str, wanted: str = "") -> Reply:
        from actors.web.crawling import Crawl

        pipeline = self._pipeline(task, address := web_address(url))
        pipeline.warm(ranking=bool(wanted))
        report = italic(Crawl(pipeline, address, wanted).run())
        if not wanted:
            pages = source_lines(pipeline, range(1, len(pipeline.sources) + 1))
            return Reply(lines(report, *pages), source=pipeline.source)
        found = answer(pipeline, f"Say briefly what this site says on: {wanted}.", wanted, 1500)
        return replace(found, body=lines(found.body, "", report), source=pipeline.source)
