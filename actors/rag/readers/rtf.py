"""RTF. striprtf gives the text and drops all styles, so those that change its meaning are first written into it."""

import itertools
import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from actors.rag.readers.blocks import Source, Text, table_rows
from actors.rag.readers.styling import Look, as_seen

_TOKEN = re.compile(r"\\([a-z]{1,32})(-?\d{1,10})? ?|\\.|[{}]", re.DOTALL)
_SWITCHES = {"strike": Look.STRUCK, "striked": Look.STRUCK, "deleted": Look.STRUCK, "v": Look.HIDDEN}
_SWITCHES |= {"super": Look.RAISED, "sub": Look.LOWERED}
_RESETS = {"plain": ~Look.PLAIN, "nosupersub": Look.RAISED | Look.LOWERED}
# Characters of a private plane: one for each look, and one that ends a table's cell.
_FIRST_MARK, _CELL = 0xF0000, "\U000f0020"
_MARK = re.compile("([\U000f0000-\U000f000f])")


def _marked(rtf: str) -> str:
    looks = [Look.PLAIN]

    def mark(token: re.Match[str]) -> str:
        word, before = token[1], looks[-1]
        if token[0] == "{":
            looks.append(before)
        elif token[0] == "}" and len(looks) > 1:
            looks.pop()
        elif word in _SWITCHES:
            looks[-1] = before & ~_SWITCHES[word] if token[2] == "0" else before | _SWITCHES[word]
        elif word in _RESETS:
            looks[-1] = before & ~_RESETS[word]
        elif word == "cell":
            return _CELL
        elif word in ("listtext", "pntext", "footnote"):
            # These hold a paragraph's number and a note, which would be dropped.
            return " " if word == "footnote" else ""
        return token[0] + (chr(_FIRST_MARK + looks[-1].value) if looks[-1] != before else "")

    return _TOKEN.sub(mark, rtf.replace("\\*\\footnote", "\\footnote"))


def read(source: Source) -> Iterator[Text]:
    text = rtf_to_text(_marked(source.path.read_text("cp1252", "replace")), errors="replace")
    first, *rest = _MARK.split(text)
    runs = zip(rest[::2], rest[1::2], strict=True)
    seen = first + "".join(
        "".join(
            part if part in ("\n", _CELL) else as_seen(part, Look(ord(mark) - _FIRST_MARK), source)
            for part in re.split(f"([\n{_CELL}])", run)
        )
        for mark, run in runs
    )
    for is_table, lines in itertools.groupby(seen.splitlines(), lambda line: _CELL in line):
        if is_table:
            yield from table_rows((line.split(_CELL)[:-1] for line in lines), "")
        else:
            yield from (Text(line.strip(), "") for line in lines)
