"""Whether coding agents ask on the phone. It is a file, so that a hook can tell at once, with no service."""

from pathlib import Path


def is_away(data_dir: Path) -> bool:
    return (data_dir / "away").exists()


def set_away(data_dir: Path, *, away: bool) -> None:
    if away:
        (data_dir / "away").touch(0o600)
    else:
        (data_dir / "away").unlink(missing_ok=True)


def described(data_dir: Path) -> str:
    if is_away(data_dir):
        return "Away is on: coding agents ask on your phone, and wait for it."
    return "Away is off: coding agents ask at their terminals."
