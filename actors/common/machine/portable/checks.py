"""Errands that tell what a command or a trigger would touch."""

from __future__ import annotations

import os
from pathlib import Path

from actors.common.machine.portable.findings import Findings, credentials_at, detours, pins
from actors.common.machine.portable.guard import Guard
from actors.common.machine.portable.paths import identity, real
from actors.common.machine.portable.visit import Refused, Visit

_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".pl", ".rb", ".js", ".php")


def check_command(visit: Visit, words: list[str]) -> Findings:
    """A script that the command names is part of what is approved."""
    folder = real(visit.cwd)
    if not folder.is_dir():
        raise Refused(f"{visit.cwd} is gone, so nothing was run. !cd takes you somewhere else.")
    present = [path for path in (folder / visit.path(word) for word in words) if os.path.lexists(path.parent)]
    links = detours(*((Path(os.path.normpath(path)), real(path)) for path in present))
    files = (path for path in present if os.path.isfile(path))
    scripts = (path for path in files if path.suffix in _SCRIPT_SUFFIXES or os.access(path, os.X_OK))
    evidence = (identity(folder), repr(links), *(f"{path}:{path.stat().st_mtime_ns}" for path in scripts))
    return Findings(pins(folder=folder), links, evidence=evidence)


def check_watching(visit: Visit, named: str, *, is_log: bool) -> Findings:
    path = Guard(visit).allow(visit.path(named), whole_tree=True)
    if is_log and not (path.is_file() and os.access(path, os.R_OK)):
        raise Refused(f"There is no log that I can read at {path}.")
    if not path.parent.is_dir():
        raise Refused(f"There is no {path}.")
    return Findings(detours=detours((path, real(path))), credentials=credentials_at(path))
