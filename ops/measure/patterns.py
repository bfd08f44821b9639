"""Whether any regular expression in the source takes more than linear time.

Every pattern is run, by the method that the source uses, on texts made to hurt it: a way into each of its loops, the
loop's own words many times over, and an ending that fails. Four times the text may take at most eight times as long.
A pattern that only ever gets a bounded text is instead timed at that bound.
"""

import ast
import importlib
import re
import signal
import sys
import time
from dataclasses import dataclass
from re import _constants as op
from re import _parser

from actors.common.machine.portable import credential_stores
from actors.common.text import credentials
from actors.rag import cells, table_questions
from actors.router import rules, talk
from actors.router.meaning import guesser
from actors.scheduler.times import words as time_words
from actors.scheduler.triggers import conditions
from actors.tools import arithmetic
from friday.tree import catalogue
from ops.measure.tools import report
from tests.support.process import ROOT

SHORT, LONG = 16_000, 64_000
# Below this, a time is noise.
NOTICEABLE = 0.002
MOST_AT_A_BOUND = 0.1
SCANS = ("search", "findall", "finditer", "sub", "split")
# The longest text that a module's patterns are given.
BOUNDS = {
    "actors.scheduler.times.words": time_words.LONGEST_TIME,
    "actors.tools.arithmetic": arithmetic.LONGEST_EXPRESSION,
    "actors.scheduler.triggers.conditions": conditions.LONGEST_CONDITION,
    "actors.router.rules": rules.LONGEST_VERBATIM,
    # The start of a provider's error.
    "actors.agent.client": 2000,
    # What is left of a request that a phrase has matched.
    "actors.common.toolkit.phrases": rules.LONGEST_REQUEST,
    "actors.tools.calculator": rules.LONGEST_REQUEST,
    "actors.tools.time_of_day": rules.LONGEST_REQUEST,
    "actors.tools.weather": rules.LONGEST_REQUEST,
    "actors.router.talk": talk.LONGEST_FOLLOW_UP,
    **dict.fromkeys(
        (
            "actors.router.meaning.examples",
            "actors.router.meaning.weighing",
            "actors.scheduler.reminders.readers",
            "actors.tools.readers",
        ),
        guesser.LONGEST_GUESSED,
    ),
    "actors.scheduler.triggers.records": conditions.LONGEST_CONDITION,
    # The last line of a terminal.
    "actors.shell.views": 400,
    "actors.shell.capture._UNFINISHED_ESCAPE": 300,
}
_CLASSES = {op.CATEGORY_DIGIT: "1", op.CATEGORY_SPACE: " \n", op.CATEGORY_WORD: "a1", op.CATEGORY_NOT_SPACE: "a"}
_REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)


@dataclass(frozen=True)
class Use:
    pattern: re.Pattern
    method: str
    where: str
    bound: int | None


def examples(nodes, most=6):
    """Some short texts that a sequence of the pattern's parts matches."""
    texts = [""]
    for kind, value in nodes:
        options = options_for(kind, value) or [""]
        texts = [text + option for text in texts for option in options][:most]
    return texts


def options_for(kind, value):
    if kind is op.LITERAL:
        return [chr(value)]
    if kind in (op.ANY, op.NOT_LITERAL) or (kind is op.IN and value[0][0] is op.NEGATE):
        return ["a", " "]
    if kind is op.IN:
        return [option for member in value for option in options_for(*member)]
    if kind is op.RANGE:
        return [chr(value[0])]
    if kind is op.CATEGORY:
        return list(_CLASSES.get(value, "- "))
    if kind in _REPEATS:
        return [text * max(value[0], 1) for text in examples(value[2])] if value[0] else ["", *examples(value[2])]
    return [text for part in inner(kind, value) for text in examples(part, 2)] if kind not in (op.ASSERT_NOT,) else []


def inner(kind, value):
    if kind is op.BRANCH:
        return value[1]
    if kind is op.ATOMIC_GROUP:
        return [value]
    return [value[-1]] if kind in (op.SUBPATTERN, op.ASSERT, op.ASSERT_NOT, *_REPEATS) else []


def attacks(nodes, lead=""):
    """Pairs of a start and what to repeat after it."""
    for at, (kind, value) in enumerate(nodes):
        start = lead + examples(nodes[:at])[0]
        if kind in _REPEATS and value[1] > 1:
            for body in filter(None, examples(value[2])):
                yield start, body
                # The way in again and again, alone or with what must follow the loop.
                yield "", start + body
                yield start, body + examples(nodes[at + 1 : at + 3])[0]
        for part in inner(kind, value):
            yield from attacks(part, start)


def seconds(use, text):
    run = use.pattern.findall if use.method in SCANS[1:] else getattr(use.pattern, use.method)
    start = time.perf_counter()
    signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        run(text)
    except TimeoutError:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.perf_counter() - start


def fault_of(use):
    for start, body in dict.fromkeys(attacks(_parser.parse(use.pattern.pattern, use.pattern.flags))):
        for ending in ("\x01\n\x01", ""):

            def timed(length, repeats=1):
                text = (start + body * (length // len(body)))[: length - len(ending)] + ending
                text = text.encode("latin-1", "replace") if isinstance(use.pattern.pattern, bytes) else text
                return min(seconds(use, text) for _ in range(repeats))

            if use.bound and (took := timed(use.bound)) > MOST_AT_A_BOUND:
                return f"{took:.2f} s at its bound of {use.bound}, on {start!r} + {body!r} * n"
            if use.bound or (took := timed(SHORT)) < NOTICEABLE:
                continue
            if took > 1 or timed(LONG, 5) > 8 * timed(SHORT, 5):
                return f"{took:.3f} s for {SHORT} characters, on {start!r} + {body!r} * n"
    return None


def uses_in(path, unread):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    tree = ast.parse(source := path.read_text())
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("re.")]
    calls = [call for call in calls if call.args and ast.unparse(call.func)[3:] in (*SCANS, "match", "fullmatch")]
    if "re.compile" not in source and not calls:
        return
    names = vars(importlib.import_module(name))
    for constant, value in names.items():
        for method in set(re.findall(rf"\b{constant}\.(\w+)\(", source)) if isinstance(value, re.Pattern) else ():
            yield Use(value, method, f"{name}.{constant}", BOUNDS.get(f"{name}.{constant}", BOUNDS.get(name)))
    for call in calls:
        try:
            pattern = re.compile(eval(ast.unparse(call.args[0]), names))
        except NameError:
            unread.append(f"{name}:{call.lineno}: {ast.unparse(call.args[0])[:80]}")
        else:
            yield Use(pattern, call.func.attr, f"{name}:{call.lineno}", BOUNDS.get(name))


def uses_in_tables():
    for tool in catalogue():
        for phrase in tool.phrases:
            bound = rules.LONGEST_VERBATIM if phrase.verbatim else rules.LONGEST_REQUEST
            yield Use(phrase.compiled, "fullmatch", f"a phrase of {tool.name}", bound)
    yield Use(re.compile(credentials._VALUE), "match", "a credential's value", None)
    tables = {
        time_words: [pattern for pattern, _ in (*time_words._SPELLINGS, *time_words._READERS)],
        arithmetic: [pattern for pattern, _ in arithmetic._WORDS],
        credentials: [*credentials.TOKEN_PATTERNS.values(), *(pattern for _, pattern in credentials._PATTERNS)],
        cells: [pattern.pattern for pattern in cells._FITS.values()],
        table_questions: table_questions._OPERATIONS.values(),
        credential_stores: credential_stores._BY_PATTERN.values(),
    }
    for module, patterns in tables.items():
        for pattern in patterns:
            yield Use(
                re.compile(pattern),
                "fullmatch" if module is cells else "sub",
                f"a table in {module.__name__}",
                BOUNDS.get(module.__name__),
            )


def give_up(*_):
    raise TimeoutError


def run():
    """Returns the faults."""
    signal.signal(signal.SIGVTALRM, give_up)
    unread = []
    for known in (r"(?s)(<!--.*?-->\s*)*<html", r"(\w+)="):
        assert fault_of(Use(re.compile(known), "search", "", None)), f"the method misses {known}"
    paths = [path for package in ("actors", "friday", "supervisors") for path in sorted((ROOT / package).rglob("*.py"))]
    uses = [*uses_in_tables(), *(use for path in paths for use in uses_in(path, unread))]
    faults = [f"{use.where}: {use.pattern.pattern[:70]!r}: {fault}" for use in uses if (fault := fault_of(use))]
    report("uses of a pattern", len(uses), "")
    report("  on text of any length", sum(not use.bound for use in uses), "")
    report("  worse than linear, or slow at their bound", len(faults), "", "goal 0")
    report("patterns that are put together at run time", len(unread), "")
    print(*(f"    {line}" for line in (*unread, *faults)), sep="\n")
    return faults


if __name__ == "__main__":
    sys.exit(bool(run()))
