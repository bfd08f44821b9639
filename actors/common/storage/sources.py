"""The source of stored text."""

import sqlite3
from collections.abc import Iterable

from actors.messages import Source


def source_of(rows: Iterable[sqlite3.Row]) -> Source:
    """Of a reply that shows these rows."""
    source = Source.OWNER
    for row in rows:
        source |= Source(row["source"])
    return source
