"""A briefing from several rounds of search. Each round's questions come from what the last one found."""

import itertools
import re
import time
from collections import Counter
from pathlib import Path

from actors.common.runtime.clock import local
from actors.common.text.formatting import one_line
from actors.common.text.quantities import count
from actors.common.toolkit.refusal import Refusal
from actors.web.citing import cited_in
from actors.web.pipeline import Pipeline, Quote

ROUNDS, QUERIES_A_ROUND, PAGES_A_QUERY = 3, 2, 5
PAGE_SECONDS = 15
SECTION_ROOM = 1500
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
# Words that any text has, and that therefore lead nowhere.
_COMMON = (
    "about after also been before being between could during "
    "every first from have however into more most much other over "
    "same should since some such than that their them then there these they this those "
    "through under used using very were what when where which while will with would your"
)


def _literal(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#])", r"\\\1", " ".join(text.split()))


def _follow_ups(pipeline: Pipeline, topic: str, asked: list[str]) -> list[str]:
    quotes = pipeline.rank(topic, range(1, len(pipeline.sources) + 1), 2 * SECTION_ROOM)
    if pipeline.task.settings.has_model and not pipeline.model_trouble:
        wanted = (
            f"I am researching: {topic}. Searched so far: {'; '.join(asked)}. "
            f"Write {QUERIES_A_ROUND} new web searches for what is still missing, one to a line, and nothing else."
        )
        suggested = (pipeline.compose(wanted, "\n".join(text for text, _ in quotes)) or "").splitlines()
        queries = [
            one_line(re.sub(r"^\W*(?:\d+[.)])?\W*|[\"*]+$", "", line), 150)
            for line in suggested
            if not line.endswith(":")
        ]
        if fresh := [query for query in dict.fromkeys(queries) if query and query not in asked]:
            return fresh[:QUERIES_A_ROUND]
    # Without a model: the words that most sources use about the topic, and that no search has had yet.
    used = set(re.findall(r"\w+", f"{' '.join(asked)} {_COMMON}".lower()))
    stems = {word[:5] for word in used}
    sentences = [(sentence, number) for text, number in quotes for sentence in _SENTENCE_END.split(text.lower())]
    on_topic = [pair for pair in sentences if any(word[:5] in pair[0] for word in re.findall(r"\w{4,}", topic.lower()))]
    uses = dict.fromkeys((word, number) for text, number in on_topic for word in re.findall(r"[^\W\d]{5,}", text))
    common = Counter(word for word, _ in uses if word[:5] not in stems).most_common(QUERIES_A_ROUND)
    return [f"{topic} {word}" for word, _ in common]


def _section(pipeline: Pipeline, query: str, numbers: list[int], quoted: set[str]) -> tuple[str, list[int]]:
    written = pipeline.write(
        f"Write one section of a briefing, in one to three paragraphs with no heading, on: {query}.", query, numbers
    )
    quotes: list[Quote] = []
    for passage, number in pipeline.rank(query, numbers, SECTION_ROOM):
        fresh = [sentence for sentence in _SENTENCE_END.split(passage) if sentence not in quoted]
        quoted.update(fresh)
        if any(map(str.isalpha, "".join(fresh))):
            quotes.append((" ".join(fresh), number))
    # A picture in the file would be fetched by whatever opens it, and a link could hide its address.
    text = (
        written.replace("![", "[").replace("](", "] (").replace("]:", "] :").replace("<", "\\<")
        if written
        else "\n".join(f"- {_literal(quote)} [{n}]" for quote, n in quotes)
    )
    return text, [number for number in cited_in(written, quotes) if 0 < number <= len(pipeline.sources)]


def brief(pipeline: Pipeline, topic: str) -> tuple[str, str]:
    """The briefing in Markdown, and a line on what went into it."""
    task, queries, gaps = pipeline.task, [topic], []
    found: dict[str, list[int]] = {}
    for number in range(1, ROUNDS + 1):
        task.progress(f"🔎 Round {number} of {ROUNDS}: {'; '.join(queries)}\n/cancel stops this.")
        pages_each = PAGES_A_QUERY + 3 if number == 1 else PAGES_A_QUERY
        try:
            found |= zip(queries, pipeline.gather(queries, pages_each, PAGE_SECONDS), strict=True)
        except Refusal as refusal:
            if number == 1:
                raise
            gaps.append(f"Round {number} was cut short: {refusal}")
            break
        queries = _follow_ups(pipeline, topic, list(found)) if number < ROUNDS and pipeline.sources else []
        if not queries:
            break
    sections, cited, quoted = [], set(), set[str]()
    for query, numbers in found.items():
        task.progress(f"✍️ Writing on: {query}")
        text, used = _section(pipeline, query, numbers, quoted)
        if text:
            sections.append(f"## {'Overview' if query == topic else _literal(query)}\n\n{text}")
        cited.update(used)
    if not sections:
        raise Refusal("I found nothing on that.")
    by_model = task.settings.has_model and not pipeline.model_trouble
    basis = (
        f"{'Written by the model' if by_model else 'Extracts'} from "
        f"{count(len(found), 'search', 'searches')} and {count(len(pipeline.sources), 'page')}."
    )
    basis = " ".join(filter(None, [basis, *gaps, pipeline.model_trouble]))
    pages = ((number, pipeline.sources[number - 1]) for number in sorted(cited))
    sources = "\n".join(
        f"- [{n}] {_literal(page.title or page.host)}: <{page.url}>{' (snippet only)' if page.snippet_only else ''}"
        for n, page in pages
    )
    dated = f"{local(task.shared, time.time()):%Y-%m-%d}. {basis}"
    return "\n\n".join([f"# {_literal(topic)}", dated, *sections, f"## Sources\n\n{sources}\n"]), basis


def save(folder: Path, topic: str, text: str) -> Path:
    """Never over an earlier one."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = "-".join([time.strftime("%Y-%m-%d"), *re.findall(r"[^\W_]+", topic.lower())])[:60]
    paths = (folder / (f"{stem}-{copy}.md" if copy > 1 else f"{stem}.md") for copy in itertools.count(1))
    with (path := next(path for path in paths if not path.exists())).open(
        "x", encoding="utf-8", errors="replace"
    ) as file:
        file.write(text)
    return path
