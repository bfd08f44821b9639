"""Where FRIDAY keeps its settings and data."""

import os
from pathlib import Path


def _folder(kind: str) -> Path:
    if home := os.environ.get("FRIDAY_HOME"):
        return Path(home).expanduser().absolute()
    import platformdirs

    return platformdirs.user_config_path("friday") if kind == "config" else platformdirs.user_data_path("friday")


def config_dir() -> Path:
    return _folder("config")


def data_dir() -> Path:
    return _folder("data")


def private(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    folder.chmod(0o700)
    return folder


def claim(folder: Path) -> int:
    """A descriptor that keeps every other FRIDAY out until it is closed. Raises BlockingIOError if one is there."""
    import fcntl

    descriptor = os.open(private(folder), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
