"""From the classifier's scores to what is done or offered. A request is sure only if every word is accounted for."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from actors.common.text.numbers import with_digits
from actors.common.toolkit.said import GAP, NEGATION, Said, words_in
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import Step
from actors.router.meaning.examples import UNRELATED, Examples
from actors.router.meaning.guess import Guess
from actors.router.meaning.typos import as_typed, with_words_replaced
from actors.router.rules import Rules
from supervisors.record import record

# The score from which a tool is taken to be meant, the lead that it needs, and the score from which it is offered.
SURE, LEAD, LIKELY = 0.32, 0.14, 0.15
# Beside the score of "none of these", the share that a tool needs to be offered.
NEAR_UNRELATED = 0.7
# What a word costs that the tool is not known to be asked with, and a weighty one that its reader left.
STRANGE_WORD, UNREAD_WORD = 0.02, 0.05
# These change what is asked for, so each must be read, or be used as in the tool's examples.
_WEIGHTY = re.compile(
    rf"{NEGATION}|without|except|but|unless|if|when|whenever|after|before|until|till?|every|daily|instead|twice"
    r"|tomorrow|yesterday|tonight|ago|next|then|.*[\d/].*|\w+\.\w+"
)
# Here such a word only asks, or fills a pause.
_WEIGHTLESS = re.compile(r"(?i)^\W*when\b|\bthen\W*$|\b(?:see|check|know|wonder\w*|me) if\b|n't (?:it|i)\b")
_HOW_TO = re.compile(r"(?i)\bhow (?:to|(?:do|can|would|should) (?:i|you|we|one)) (?!say\b|use you)")
# These arguments are read by a grammar of FRIDAY's own. All others are the owner's words, and are never mended.
_MENDED_ARGUMENTS = ("when", "date", "length", "expression", "quantity", "unit", "level", "by")


@record
class _Candidate:
    step: Step
    score: float
    unread: tuple[str, ...]


def _unmended(args: Mapping[str, Any], slips: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: as_typed(value, slips) if isinstance(value, str) and name not in _MENDED_ARGUMENTS else value
        for name, value in args.items()
    }


def _candidate(tool: Tool, score: float, text: str, slips: Mapping[str, str], examples: Examples) -> _Candidate | None:
    wording = examples.wordings[tool.name]
    said = Said(text, wording.words, examples.ordinary, examples.names)
    args = tool.reader(said) if tool.reader else {}
    if args is None or _HOW_TO.search(said.rest):
        return None
    left = [GAP, *words_in(_WEIGHTLESS.sub(f" {GAP} ", said.rest)), GAP]
    unread = [
        word
        for before, word, after in zip(left, left[1:], left[2:], strict=False)
        if _WEIGHTY.fullmatch(word if word == "one" else with_digits(word))
        and not {(before, word), (word, after)} & wording.pairs
    ]
    # A second name, as in "restart nginx and cron".
    unread += [
        after
        for word, after in itertools.pairwise(left)
        if word == "and" and after != GAP and after not in examples.ordinary
    ]
    if any(re.fullmatch(f"{NEGATION}|without|except|unless", word) for word in unread):
        return None
    score -= STRANGE_WORD * sum(not said.is_wording(word) for word in left) + UNREAD_WORD * len(unread)
    step = Step(tool.name, _unmended(args, slips), is_guess=True, names=tuple(said.names))
    return _Candidate(step, score, tuple(unread))


def _on_unknown_host(
    tool: Tool, score: float, text: str, slips: Mapping[str, str], examples: Examples
) -> _Candidate | None:
    """ "… on vps" must not be answered for this machine. The gate says that there is no such host."""
    found = re.fullmatch(r"(?i)(.+) on (?:the |my )?([a-z][\w-]*)\W*", text)
    if not found or tool.reach is Reach.NONE or found[2].lower() in examples.ordinary:
        return None
    rest = _candidate(tool, score, found[1], slips, examples)
    names_it_already = rest and (rest.step.args or not tool.reader)
    return replace(rest, step=replace(rest.step, host=found[2])) if rest and names_it_already else None


def weigh(
    text: str, slips: Mapping[str, str], scores: Mapping[str, float], rules: Rules, examples: Examples, wariness: float
) -> Guess:
    """`wariness` is added to the score that it takes to be sure."""
    mended = with_words_replaced(text, slips)
    if slips and (found := rules.match(mended)) and found.tool.name in examples.by_tool:
        return Guess((Step(found.tool.name, _unmended(found.args, slips), found.host, is_guess=True),))
    tools, unrelated = rules.catalogue.by_name, scores.get(UNRELATED, 0)
    read = (
        _on_unknown_host(tools[name], score, mended, slips, examples)
        or _candidate(tools[name], score, mended, slips, examples)
        for name, score in scores.items()
        if name != UNRELATED and score >= LIKELY
    )
    candidates = sorted(filter(None, read), key=lambda candidate: -candidate.score)
    if not candidates:
        return Guess()
    best = candidates[0]
    rival = max([unrelated, *(other.score for other in candidates[1:] if not other.unread)])
    if not best.unread and best.score >= SURE + wariness and best.score - rival >= LEAD + wariness:
        return Guess((best.step,))
    likely = [each.step for each in candidates if each.score >= max(LIKELY, best.score / 2, unrelated * NEAR_UNRELATED)]
    return Guess(likely=tuple(likely), left_out=best.unread)
