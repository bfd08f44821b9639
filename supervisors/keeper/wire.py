"""What FRIDAY and a keeper say to each other: one JSON object to a line.

A keeper outlives upgrades, so both ends pass over fields and kinds that they do not know, and nothing here may change
its meaning. VERSION rises with each addition.
"""

from __future__ import annotations

import json

VERSION = 1
LONGEST_LINE = 4 << 20
# How much of a shell's log may be on its way, before FRIDAY says that it has seen it.
WINDOW = 256 << 10
# In a keeper's environment, this has glibc give back the memory of output that has been passed on.
OWN_VARIABLES = {"MALLOC_MMAP_THRESHOLD_": "1024"}


def encoded(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
