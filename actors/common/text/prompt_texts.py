"""How a prompt from a job or an agent reads, on any channel."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from actors.common.text.answers import fallback
from actors.common.text.formatting import one_line, visible
from actors.common.text.quantities import duration
from actors.common.text.redaction import Redactor
from actors.messages import Outcome, Prompt, Span

MOST_OPTIONS = 20
# With every character escaped, this still fits one Discord message.
LONGEST_SHOWN = 2500
KEYCAPS = tuple(f"{digit}\ufe0f\u20e3" for digit in "12345")
AGENTS_HEADING = "💬 An agent on "
_START_KEPT, _END_KEPT = 1500, 700
# Without one of these it is shown as it is, since Markdown would drop some signs of a command.
_MARKDOWN = re.compile(r"(?m)^ {0,3}(?:```|~~~|#{1,4} \w)|`[^`\n]{1,300}`|\*\*\w[^*\n]{0,300}\*\*|\]\(https?://")
_BARE_DIFF = re.compile(r"(?m)^(?:diff --git |--- \S.*\n\+\+\+ \S)")


def heading(prompt: Prompt) -> str:
    if prompt.kind != "question":
        return AGENTS_HEADING + os.uname().nodename
    return f"{'🔐 Approval needed' if prompt.approval else '❓ A question'} on {os.uname().nodename}"


def file_name(prompt: Prompt) -> str:
    return f"whole-{prompt.id[:4]}.txt"


def _wording(prompt: Prompt, redact: Callable[[str], str]) -> str:
    rows = []
    for number, query in enumerate(prompt.queries, 1):
        text = f"{query.text} (pick any)" if query.multi else query.text
        rows += ["", f"Q{number}: {text}" if len(prompt.queries) > 1 else text]
        marks = KEYCAPS if len(query.options) <= len(KEYCAPS) else [f"{n}." for n in range(1, MOST_OPTIONS + 1)]
        rows += [f"{mark} {option}" for mark, option in zip(marks, query.options, strict=False)]
        if query.default is not None:
            rows.append(f"With no answer: {fallback(query).said}")
    return visible(redact("\n".join(rows[1:])))


def _abridged(text: str, name: str) -> str:
    """Both ends, so that neither a long start nor a long end pushes the other out of sight."""
    if len(text.expandtabs()) <= LONGEST_SHOWN:
        return text
    text = text.expandtabs()
    left_out = len(text) - _START_KEPT - _END_KEPT
    gap = f"⟨{left_out:,} characters are left out here. {name} has all of it.⟩"
    return f"{text[:_START_KEPT]}\n\n{gap}\n\n{text[-_END_KEPT:]}"


def formatted(text: str, *, is_prose: bool = False) -> list[Span]:
    """What may be approved keeps more of its signs than prose does."""
    if (diff := _BARE_DIFF.search(text)) and not re.search(r"```|~~~", text[: diff.start()]):
        return [*formatted(text[: diff.start()], is_prose=is_prose), Span(text[diff.start() :], (("pre", "diff"),))]
    if not _MARKDOWN.search(text):
        return [Span(text)]
    from actors.common.text.markdown import to_careful_spans, to_spans

    # A character reference may stand for one that hides text.
    return [replace(span, text=visible(span.text)) for span in (to_spans if is_prose else to_careful_spans)(text)]


class Presented(NamedTuple):
    # It goes as a file if it differs from the text.
    whole: str
    text: str
    # The text as it is shown, under the name of who asks.
    content: list[Span]


def presented(prompt: Prompt, redact: Redactor) -> Presented:
    # What is approved must be seen exactly, but a report can be masked strictly.
    whole = _wording(prompt, redact.own if prompt.kind == "question" else redact.strictly)
    text, asker = _abridged(whole, file_name(prompt)), visible(one_line(redact.own(prompt.asker), 200))
    content = formatted(text, is_prose=not prompt.approval)
    return Presented(whole, text, [Span(f"{asker}\n\n"), *content] if asker else content)


def taps(prompt: Prompt) -> tuple[str, ...]:
    """The options that one tap can answer with."""
    query, *others = prompt.queries
    return () if others else query.options


def instructions(prompt: Prompt) -> str:
    query, *others = prompt.queries
    if prompt.kind == "notice":
        return "It takes no answer from here."
    if prompt.kind == "report":
        how = "A reply to this message is its next instruction."
    elif prompt.approval:
        how = "Tap one, or reply yes, no, or “no, do this instead”."
    elif others:
        how = f"Reply with all {len(prompt.queries)} answers, like 1;2;your own words, or one to a line."
    elif query.multi:
        how = "Reply with the numbers, like 1,3, or in your own words."
    else:
        how = "Tap one, or reply with its number or your own words." if query.options else "Reply with your answer."
    return f"{how} Open for {duration(prompt.seconds)}."


def ending(outcome: Outcome) -> str:
    said = one_line("; ".join(choice.said or "(no answer)" for choice in outcome.choices), 300)
    return {
        "answered": f"✅ {outcome.name or outcome.user} answered: {said}",
        "default": f"⌛ No answer in time, so the default was taken: {said}",
        "timeout": "⌛ No answer in time.",
        "unreachable": f"⚠️ {outcome.reason}",
        "locked": "🔒 Denied by the lock.",
        "closed": f"🚫 Closed: {outcome.reason}.",
    }[outcome.status]


def last_words(prompt: Prompt, outcome: Outcome) -> str:
    # The lock denies nothing to a hook, whose agent then asks at its terminal.
    if prompt.topic and outcome.status == "locked":
        return "🔒 Closed by the lock. It can be answered at its terminal."
    is_denied = prompt.approval and outcome.choices and outcome.choices[0].picked == prompt.queries[0].options[1:2]
    return ending(outcome).replace("✅", "❌", 1) if is_denied else ending(outcome)
