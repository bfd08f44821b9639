"""Private files that wait to be sent or read."""

from pathlib import Path

from actors.common.settings import Settings
from actors.messages import Attachment, new_id


def spool_path(settings: Settings) -> Path:
    """A new empty file."""
    settings.spool_dir.mkdir(mode=0o700, exist_ok=True)
    path = settings.spool_dir / new_id()
    path.touch(0o600)
    return path


def spool(settings: Settings, name: str, content: bytes, *, photo: bool = False) -> Attachment:
    path = spool_path(settings)
    try:
        path.write_bytes(content)
    except OSError:
        path.unlink()
        raise
    return Attachment(str(path), name, photo)
