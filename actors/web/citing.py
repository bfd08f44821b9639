"""Laying out what was found, each claim with its source."""

import re
from collections.abc import Iterable

from actors.common.text.formatting import bold, italic, lines, paragraphs
from actors.messages import Body, Reply, Status, markdown
from actors.web.pipeline import Pipeline, Quote


def cited_in(written: str | None, quotes: list[Quote]) -> list[int]:
    found = [int(n) for group in re.findall(r"\[([\d, ]+)\]", written or "") for n in re.findall(r"\d+", group)]
    return sorted({*found} or {number for _, number in quotes})


def source_lines(pipeline: Pipeline, numbers: Iterable[int]) -> list[Body]:
    pages = ((number, pipeline.sources[number - 1]) for number in numbers if 0 < number <= len(pipeline.sources))
    return [(f"[{number}] ", *page.link(), " (snippet only)" if page.snippet_only else "") for number, page in pages]


def answer(pipeline: Pipeline, instruction: str, question: str, room: int, seconds: float | None = None) -> Reply:
    """Written by the model if there is one; otherwise the best sentences, quoted."""
    numbers = range(1, len(pipeline.sources) + 1)
    written = pipeline.write(instruction, question, numbers, seconds)
    quotes = [] if written and "[" in written else pipeline.rank(question, numbers, room)
    if not (written or quotes):
        return Reply(
            lines(
                "I found nothing on that. I looked at:" if numbers else "I found nothing on that.",
                *source_lines(pipeline, numbers[:8]),
            ),
            status=Status.FAILED,
        )
    links = tuple(page.url for page in pipeline.sources)
    text: Body = (markdown(written, links),) if written else paragraphs(*(f"{quote} [{n}]" for quote, n in quotes))
    trouble = [italic(f"{pipeline.model_trouble} These are extracts.\n")] if pipeline.model_trouble else []
    body = lines(*trouble, text, "", bold("Sources"), *source_lines(pipeline, cited_in(written, quotes)))
    return Reply(body, links=links, source=pipeline.source)
