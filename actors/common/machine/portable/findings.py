"""What a look at some paths has found, for a plan to be made of."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from actors.common.machine.portable.credential_stores import CredentialStores


class Findings(NamedTuple):
    # Real paths for the tool's arguments.
    pinned: tuple[tuple[str, str], ...] = ()
    # Paths, and where they lead instead.
    detours: tuple[tuple[str, str], ...] = ()
    # Paths, and the kind of credentials in them.
    credentials: tuple[tuple[str, str], ...] = ()
    replaced: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    # If the path is itself a link: where that leads.
    link_to: str = ""
    is_folder: bool = False
    items: int = 0


def pins(**paths: Path) -> tuple[tuple[str, str], ...]:
    return tuple((name, str(path)) for name, path in paths.items())


def detours(*pairs: tuple[Path, Path]) -> tuple[tuple[str, str], ...]:
    return tuple((str(named), str(reached)) for named, reached in dict.fromkeys(pairs) if named != reached)


def credentials_at(*paths: Path) -> tuple[tuple[str, str], ...]:
    stores = CredentialStores()
    kinds = {str(path): stores.held_in(path) for path in paths}
    return tuple((path, kind) for path, kind in kinds.items() if kind)
