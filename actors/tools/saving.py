"""Writing a file's contents on any machine, and remembering where the old ones went."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from actors.common.machine.portable import saving
from actors.common.machine.portable.trash import Trashed
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool
from actors.common.storage.undo_log import Change, FileChange
from actors.common.text.quantities import size


def _key(site: Site) -> str:
    return f"trash:folders@{site.call.host}" if site.call.host else "trash:folders"


def other_trash_folders(site: Site) -> list[str]:
    """Those on the machine's other disks that FRIDAY has put something in."""
    return list(json.loads(site.store.get(_key(site)) or "[]"))


def note_trashed(site: Site, trashed: Trashed | None) -> None:
    known = other_trash_folders(site)
    if trashed and trashed.elsewhere not in ("", *known):
        site.store.set(_key(site), json.dumps([*known, trashed.elsewhere][-50:]))


def note_change(site: Site, label: str, path: str, came_from: str = "", replaced: Trashed | None = None) -> None:
    """For /undo. `path` is what the tool has left."""
    from actors.common.machine.portable.undoing import stamp_of

    note_trashed(site, replaced)
    host = site.call.host or ""
    file = FileChange(host, path, site.machine.do(stamp_of, path), came_from, replaced.path if replaced else "")
    site.undo_log.add(Change(f"{label} on {host}" if host else label, files=(file,)))


@contextlib.contextmanager
def as_file(site: Site, content: bytes) -> Iterator[Path]:
    path = Path(spool(site.settings, "", content).path)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def save_from(site: Site, path: Path, source: str) -> saving.Saved:
    """`source` is on the same machine. Only what the call's plan has looked at can be written."""
    plan = site.call.plan
    saved = site.machine.do(saving.save, str(path), source, dict(zip(plan.targets, plan.evidence, strict=False)))
    if saved.old or not saved.has_replaced:
        note_change(site, f"{'changed' if saved.old else 'made'} {saved.path}", saved.path, replaced=saved.old)
    return saved


def save(site: Site, path: Path, local: Path) -> str:
    with site.machine.holding(local) as source:
        saved = save_from(site, path, source)
    done = f"Saved {saved.path} ({size(saved.size)})."
    return f"{done} The old one is in the trash." if saved.has_replaced else done
