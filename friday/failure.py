"""How commands fail, and the exit codes that scripts rely on."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from actors.common.runtime.settings import Settings

EXIT_NO, EXIT_USAGE, EXIT_TIMED_OUT, EXIT_UNREACHABLE = 1, 2, 3, 4
# EX_CONFIG. The systemd unit does not restart after it.
EXIT_SETTINGS = 78


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code  # type: ignore[misc]


def load_settings(exit_code: int = EXIT_SETTINGS, *, whole: bool = True) -> "Settings":
    from friday.config.loading import SettingsError, load

    try:
        return load(whole=whole)
    except SettingsError as error:
        raise Failure(str(error), exit_code) from None
