"""A backup is a gzipped tar file: a manifest, then `config/…` and `data/…`."""

import contextlib
import gzip
import io
import json
import os
import shutil
import sqlite3
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from actors.common.storage.files import replacing
from actors.common.storage.store import NewerDatabase, open_store
from actors.common.text.redaction import Redactor
from actors.rag.folder import SOURCE_FILE
from friday import __version__, paths
from friday.failure import EXIT_USAGE, Failure
from friday.restored import RESTORED

FORMAT = 1
MANIFEST = "friday-backup.json"
_PLAIN = ("config/config.yaml", "data/friday.db", "data/documents", "data/lock.json", "data/away")
_SECRET = ("config/.env", "config/secrets.enc", "config/mcp.json", "data/secrets.key", "data/pin.json", "data/mtproto")
_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError, TypeError)


def _place_of(name: str) -> Path:
    folder, _, rest = name.partition("/")
    # A file of settings may be a link into a repository of dotfiles.
    return (paths.config_dir() / rest).resolve() if folder == "config" else paths.data_dir() / rest


def _files(parts: tuple[str, ...]) -> Iterator[str]:
    for part in parts:
        top = _place_of(part)
        for path in [top, *sorted(top.rglob("*"))]:
            if path.is_file() and not path.name.endswith(_BESIDE_A_DATABASE):
                yield str(PurePosixPath(part, path.relative_to(top)))


def _add(archive: tarfile.TarFile, name: str, scratch: Path) -> None:
    """A database is copied through SQLite, since the service may be writing it."""
    path = _place_of(name)
    with path.open("rb") as file:
        is_database = file.read(16) == b"SQLite format 3\0" and path.name != SOURCE_FILE
    if is_database:
        scratch.unlink(missing_ok=True)
        with (
            contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=15)) as live,
            contextlib.closing(sqlite3.connect(scratch)) as copy,
        ):
            live.backup(copy)
        path = scratch
    with path.open("rb") as file:
        entry = archive.gettarinfo(arcname=name, fileobj=file)
        entry.mode = 0o600
        archive.addfile(entry, file)


def _manifest_of(archive: tarfile.TarFile) -> dict[str, Any]:
    first = archive.next()
    content = archive.extractfile(first) if first and first.name == MANIFEST else None
    if content is None:
        raise ValueError("it has no manifest")
    return dict(json.loads(content.read(10_000)))


def is_backup(path: Path) -> bool:
    with contextlib.suppress(*_DAMAGE), tarfile.open(path, "r:gz") as archive:
        return "format" in _manifest_of(archive)
    return False


def _line_with_credential() -> int | None:
    path = _place_of("config/config.yaml")
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    return next((number for number, line in enumerate(lines, 1) if Redactor().strictly(line) != line), None)


def write_backup(target: Path, *, with_secrets: bool) -> bool:
    """Whether it holds secrets."""
    plain, secret = list(_files(_PLAIN)), list(_files(_SECRET)) if with_secrets else []
    if not (plain or secret):
        raise Failure(f"There is nothing to back up in {paths.data_dir()}.", EXIT_USAGE)
    line = _line_with_credential()
    if line and not with_secrets:
        raise Failure(
            f"Line {line} of config.yaml seems to hold a secret. Move it, or keep the secrets in.", EXIT_USAGE
        )
    holds_secrets = bool(secret or line)
    manifest = {"format": FORMAT, "friday": __version__, "made_at": time.time(), "holds_secrets": holds_secrets}
    heading = tarfile.TarInfo(MANIFEST)
    heading.size, heading.mtime = len(json.dumps(manifest)), int(time.time())
    with (
        tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch,
        replacing(target, 0o600) as file,
        tarfile.open(target.name, "w:gz", file, compresslevel=1, dereference=True) as archive,
    ):
        archive.addfile(heading, io.BytesIO(json.dumps(manifest).encode()))
        for name in (*plain, *secret):
            # A document may have been forgotten meanwhile.
            with contextlib.suppress(FileNotFoundError):
                _add(archive, name, Path(scratch, "copy"))
    return holds_secrets


def _unpack(source: Path, into: Path) -> dict[str, Any]:
    with tarfile.open(source, "r:gz") as archive:
        manifest = _manifest_of(archive)
        if manifest["format"] > FORMAT:
            raise NewerDatabase
        for entry in archive.getmembers()[1:]:
            name = PurePosixPath(entry.name)
            is_known = ".." not in name.parts and any(map(name.is_relative_to, (*_PLAIN, *_SECRET)))
            if not (is_known and entry.isfile()):
                raise ValueError("it holds a file that no backup has")
            for folder in name.parents:
                paths.private(into / folder)
            with open(os.open(into / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                shutil.copyfileobj(archive.extractfile(entry), file)  # type: ignore[arg-type]
        # Only reading to the end checks gzip's checksum.
        archive.fileobj.read()  # type: ignore[call-arg]
    with contextlib.closing(open_store(into / "data")) as store:
        store.set(RESTORED, "yes", keep=True)
    return manifest


def _move(source: Path, target: Path) -> None:
    if os.path.lexists(source):
        paths.private(target.parent)
        shutil.move(source, target)


@contextlib.contextmanager
def _service_kept_out() -> Iterator[None]:
    try:
        folder = paths.claim(paths.data_dir())
    except BlockingIOError:
        raise Failure("FRIDAY is running. Stop it first, with: friday stop") from None
    try:
        yield
    finally:
        os.close(folder)


def restore_backup(source: Path) -> tuple[dict[str, Any], Path | None]:
    """The manifest, and the folder that now holds what was there before. Nothing moves until all is unpacked."""
    with _service_kept_out(), tempfile.TemporaryDirectory(prefix=".restore-", dir=paths.data_dir()) as scratch:
        try:
            manifest = _unpack(source, Path(scratch))
        except NewerDatabase:
            raise Failure(f"{source} was made by a newer FRIDAY. Upgrade first. Nothing was changed.") from None
        except _DAMAGE:
            raise Failure(f"{source} is damaged, or is no backup of FRIDAY. Nothing was changed.", EXIT_USAGE) from None
        parts = (*_PLAIN, *_SECRET) if manifest["holds_secrets"] else _PLAIN
        aside = Path(tempfile.mkdtemp(prefix=time.strftime("before-restore-%Y%m%d-"), dir=paths.data_dir()))
        for part in (*parts, *(f"data/friday.db{suffix}" for suffix in _BESIDE_A_DATABASE)):
            _move(_place_of(part), aside / part)
        for part in parts:
            _move(Path(scratch, part), _place_of(part))
    if any(aside.iterdir()):
        return manifest, aside
    aside.rmdir()
    return manifest, None
