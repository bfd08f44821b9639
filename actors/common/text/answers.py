"""Reading what a person typed in answer to a prompt."""

import contextlib
import re
from dataclasses import replace
from typing import Literal

from actors.common.text.quantities import count
from actors.messages import Choice, Prompt, Query

Verdict = Literal["approve", "deny", "cancel"]

_VERDICTS: dict[Verdict, tuple[str, ...]] = {
    "approve": ("approve", "approved", "allow", "yes", "y", "yes please", "do it", "go ahead"),
    "deny": ("deny", "denied", "no", "n", "nope", "no thanks", "don't", "dont", "don't do it", "do not do it"),
    "cancel": ("cancel", "stop", "abort", "never mind", "nevermind"),
}


class Hint(Exception):
    """That is no answer. The message says how to give one, and the prompt stays open."""


def verdict_of(text: str) -> Verdict | None:
    """Only the whole of a message counts. "yes?" is a question, so it does not approve."""
    words = " ".join(text.lower().replace("’", "'").replace(",", " ").split()).rstrip(".!。！ ")
    return next((name for name, phrases in _VERDICTS.items() if words in phrases), None)


def reason_for_denying(text: str) -> str | None:
    """From "no, restart nginx instead"."""
    found = re.fullmatch(
        r"(?is)(?:no|nope|deny|don['’]?t)(?:\s*[,.:;!–—-]+\s*|\s+(?=.*\binstead\b))(\w.*)", text.strip()
    )
    return text.strip() if found and not verdict_of(text) else None


def _option(query: Query, typed: str) -> str | None:
    """The option that a number or label names."""
    typed = re.sub("[\ufe0f\u20e3]", "", typed).strip()
    spellings = (typed, typed.rstrip(".!"), typed.strip("\"“”'"))
    by_label = [o for same in (str, str.casefold) for text in spellings for o in query.options if same(o) == same(text)]
    number = re.fullmatch(r"#?(\d{1,9})[.)]?", typed)
    by_number = query.options[int(number[1]) - 1] if number and 1 <= int(number[1]) <= len(query.options) else None
    if by_label and by_number and by_label[0] != by_number:
        raise Hint(
            f"{typed} is both an option and an option's number. "
            f'Send "{typed}" in quotes for the one, or #{typed} for the other.'
        )
    if number and not (by_label or by_number):
        raise Hint(f"There is no option {typed}. Pick from 1 to {len(query.options)}, or answer in words.")
    return by_label[0] if by_label else by_number


def read_choice(query: Query, typed: str) -> Choice:
    typed = typed.strip()
    if not (query.options and typed):
        return Choice(text=typed)
    if whole := _option(query, typed):
        return Choice((whole,))
    if query.multi and re.fullmatch(r"[\d\s,-]+", typed):
        typed = re.sub(
            r"\b(\d\d?) ?- ?(\d\d?)\b", lambda m: ",".join(map(str, range(int(m[1]), int(m[2]) + 1))) or m[0], typed
        )
    numbers_only = re.fullmatch(r"(?:[#\d\s,&+\ufe0f\u20e3]|and)+", typed)
    parts = [part for part in re.split(r"[\s,&+]+|and" if numbers_only else r",|\band\b", typed) if part.strip()]
    worded = [part for part in parts if not re.fullmatch(r"[#\d\s\ufe0f\u20e3]+", part)]
    if not parts or not all(_option(query, part) for part in worded):
        return Choice(text=typed)
    picked = tuple(dict.fromkeys(filter(None, (_option(query, part) for part in parts))))
    if len(picked) > 1 and not query.multi:
        raise Hint("Pick just one option.")
    return Choice(picked)


def read_answer(prompt: Prompt, typed: str) -> tuple[Choice, ...]:
    queries, typed = prompt.queries, typed.strip()
    if prompt.approval:
        said = {"1": "approve", "2": "deny"}.get(typed.rstrip("\ufe0f\u20e3")) or verdict_of(typed)
        if reason := reason_for_denying(typed):
            return (Choice((queries[0].options[1],), reason),)
        if said is None:
            raise Hint("Answer just yes or no, or say what to do instead, like: no, rebase first")
        return (Choice((queries[0].options[said != "approve"],)),)
    parts = [typed] if len(queries) == 1 else typed.splitlines() if "\n" in typed else re.split("[;；]", typed)
    if len(parts) > len(queries):
        parts = [part for part in parts if part.strip()] if "\n" in typed else parts[: -1 if parts[-1] == "" else None]
    if len(parts) != len(queries) or not any(map(str.strip, parts)):
        raise Hint(
            f"I need {count(len(queries), 'answer')}, separated by ; "
            f"or one to a line, and found {sum(map(bool, parts))}."
        )
    numbered = [re.fullmatch(rf"(?i)\s*(?:q{n}[:.)]?|{n}[:.)])\s+(.*)", part) for n, part in enumerate(parts, 1)]
    if len(parts) > 1 and all(numbered):
        parts = [found[1] for found in numbered if found]
    return tuple(
        read_choice(query, part) if part.strip() else fallback(query)
        for query, part in zip(queries, parts, strict=True)
    )


def is_cancellation(prompt: Prompt, typed: str) -> bool:
    offered = (verdict_of(option) == "cancel" for query in prompt.queries for option in query.options)
    return not prompt.approval and verdict_of(typed) == "cancel" and not any(offered)


def stands_alone(prompt: Prompt, typed: str, *, free_text: bool = True) -> bool:
    """Whether a message that replies to nothing can be meant for a prompt, rather than be talk in the channel."""
    with contextlib.suppress(Hint):
        if any(choice.picked for choice in read_answer(prompt, typed)):
            return True
    return free_text and not (prompt.approval or typed.rstrip().endswith("?") or re.search(r"<@|(?<!\S)@\w", typed))


def is_only_words(prompt: Prompt, typed: str) -> bool:
    """Whether it would be taken as the whole answer, though nothing about it shows that it is one."""
    try:
        return len(prompt.queries) == 1 and not read_answer(prompt, typed)[0].picked
    except Hint:
        return False


def fallback(query: Query) -> Choice:
    """For a question that got no answer."""
    if query.default is None:
        return Choice()
    if query.default in query.options:
        return Choice((query.default,), default=True)
    # Among options that are numbers, a number is a value and not a position.
    is_value = query.default.isdecimal() and any(map(str.isdecimal, query.options))
    given = Choice(text=query.default) if is_value else read_choice(query, query.default)
    return replace(given, default=True)
