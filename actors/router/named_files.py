"""Questions that name a document on a disk: "when does ~/Documents/lease.pdf end?"."""

import re

from actors.common.machine.portable.searching import DOCUMENT_SUFFIXES
from actors.common.toolkit.phrases import PATH

# A model reads these with its own tools, and is often asked to change them.
_PLAIN = (".txt", ".md", ".html", ".htm", ".png", ".jpg", ".jpeg")
_ASKS = re.compile(
    r"(?i)(?:(?:in|from|using|according to) \S+ )?(?:wh|how |is |are |do |does |did |can i |am i |total"
    r"|sum|average|biggest"
    r"|largest|highest|lowest|top |spending|compare|tl;?dr|(?:please |can you )?(?:summari|explain|tell me))"
)
_SUFFIX = "|".join(map(re.escape, (*DOCUMENT_SUFFIXES, ".csv")))
# People type a name with spaces as it is. It ends at the first suffix.
_WITH_SPACES = rf"~?/(?:(?! [~/]|\.[a-zA-Z]{{2,4}}\b)[^?\n]){{1,200}}(?i:{_SUFFIX})\b(?![./]\w)"
_CANDIDATE = re.compile(rf"(?<![^\s(])(?:{_WITH_SPACES}|{PATH})")


def arguments_in(text: str, *, has_model: bool, has_documents: bool) -> dict[str, str] | None:
    """For read_document. While the chat has documents, a bare name is one of those."""
    suffixes = (*DOCUMENT_SUFFIXES, ".csv", ".tsv", *(() if has_model else _PLAIN))
    question, paths = text, []
    for typed in (found[0].rstrip("?,.;:!)") for found in _CANDIDATE.finditer(text[:1000])):
        path = typed.strip('"“”')
        if path.lower().endswith(suffixes) and ("/" in path or not has_documents):
            paths.append(path)
            question = question.replace(typed, "this file")
    is_question = _ASKS.match(question.replace("this file", "it")) or (text.endswith("?") and not has_model)
    if not (is_question and 0 < len(paths) < 3):
        return None
    return {"path": paths[0], "question": question, **({"other": paths[1]} if paths[1:] else {})}
