"""Example requests. Those of a tool stand under "[its name]" in a file beside its module: weather.examples.

Braces mark the words that are the owner's own, such as a name: "bounce {jellyfin}".
"""

import functools
import hashlib
import inspect
import itertools
import json
import re
from pathlib import Path

from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.said import COMMON_WORDS, words_in
from supervisors.record import record

UNRELATED = "none"


@record
class Wording:
    """The words, and the pairs of words, that one tool is asked for with."""

    words: frozenset[str]
    pairs: frozenset[tuple[str, str]]


@record
class Examples:
    by_tool: dict[str, list[str]]
    wordings: dict[str, Wording]
    # The words that are only used outside braces.
    ordinary: frozenset[str]
    # Those inside them.
    names: frozenset[str]
    # Those that a slip of the finger is mended to.
    vocabulary: list[str]

    @functools.cached_property
    def digest(self) -> str:
        """It changes with them, and with the code that learns from them."""
        code = Path(__file__).with_name("classifier.py").read_bytes()
        return hashlib.sha256(json.dumps(self.by_tool).encode() + code).hexdigest()[:16]


def _sections(path: Path) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in path.read_text().splitlines() if path.exists() else ():
        if line.startswith("["):
            lines = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections


def _wording(lines: list[str]) -> Wording:
    runs = [words_in(run) for line in lines for run in re.split(r"\{.*?\}", line)]
    pairs = frozenset(pair for run in runs for pair in itertools.pairwise(run))
    return Wording(frozenset(itertools.chain(*runs)), pairs)


@functools.lru_cache(1)
def examples_of(catalogue: Catalogue) -> Examples:
    files = {Path(inspect.getfile(tool.function)).with_suffix(".examples") for tool in catalogue}
    marked = _sections(Path(__file__).with_name("unrelated.examples"))
    for path in sorted(files):
        marked |= {name: lines for name, lines in _sections(path).items() if name in catalogue.by_name}
    for name in marked.keys() - {UNRELATED}:
        tool = catalogue.by_name[name]
        marked[name] = [*marked[name], name.replace("_", " "), tool.summary, f"{{{tool.example or tool.summary}}}"]
    wordings = {name: _wording(lines) for name, lines in marked.items()}
    asked_with = COMMON_WORDS.union(*(wording.words for name, wording in wordings.items() if name != UNRELATED))
    names = frozenset(re.findall(r"\{(\w+)\}", "".join(itertools.chain(*marked.values()))))
    return Examples(
        {name: [re.sub("[{}]", "", line) for line in lines] for name, lines in marked.items()},
        wordings,
        (asked_with | wordings[UNRELATED].words) - names,
        names,
        sorted(filter(str.isalpha, asked_with)),
    )
