"""CSV and its kin."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from actors.rag.readers.blocks import Sheet, Source, Unreadable

csv.field_size_limit(1 << 24)


def _agreement(sample: str, delimiter: str) -> tuple[float, int]:
    """The share of lines that have the most usual number of fields, and that number."""
    try:
        rows = [
            row
            for row in csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter, skipinitialspace=True)
            if row
        ]
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows[:200] if len(row) > 1)
    width, times = max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(0, 0))
    return times / max(len(rows[:200]), 1), width


def _delimiter(sample: str) -> str:
    # On a tie a comma loses, since it may be a decimal one.
    return max("\t;|,", key=lambda delimiter: _agreement(sample, delimiter)[0])


def looks_tabular(sample: str) -> bool:
    delimiter = _delimiter(sample)
    share, _ = _agreement(sample, delimiter)
    prose = delimiter in ",;" and (
        re.search(r"[.!?]\s*$", sample.partition("\n")[0])
        or sample.count(f"{delimiter} ") > sample.count(delimiter) / 2
    )
    return share > 0.8 and len(sample.splitlines()) > 2 and not prose and not sample.lstrip().startswith(("{", "["))


def _rows(source: Source, encoding: str, delimiter: str, is_declared: bool) -> Iterator[tuple[int, list[str]]]:
    with source.path.open(encoding=encoding, errors="replace") as file:
        if is_declared:
            file.readline()
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=delimiter != "\t")
        row: list[str] = []
        try:
            numbered = enumerate(reader, 1)
            while batch := list(itertools.islice(numbered, 1000)):
                yield from batch
                row = batch[-1][1]
        except csv.Error:
            raise Unreadable(f"has a quote before line {reader.line_num:,} that is never closed") from None
    # The reader takes all the rest of the file for the one cell whose quote is never closed.
    swallowed = row[-1].count("\n") if row else 0
    if swallowed > 1 and row[-1].count(delimiter) >= swallowed - 1:
        first = reader.line_num - swallowed + row[-1].endswith("\n")
        raise Unreadable(f"has a quote on line {first} that is never closed")


def read(source: Source, encoding: str) -> Iterator[Sheet]:
    with source.path.open(encoding=encoding, errors="replace") as file:
        start = file.read(1 << 16)
    declared = re.match(r'"?sep=(.)"?\n', start)
    delimiter = declared[1] if declared else _delimiter(start)
    rows = _rows(source, encoding, delimiter, bool(declared))
    yield Sheet("", rows, comma_groups=delimiter == ",", is_delimited=True)
