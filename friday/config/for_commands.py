"""Settings for a command, which ends with a clear message if they are wrong."""

from typing import TYPE_CHECKING

from friday.failure import EXIT_SETTINGS, Failure

if TYPE_CHECKING:
    from actors.common.settings import Settings


def load_settings(exit_code: int = EXIT_SETTINGS, *, whole: bool = True) -> "Settings":
    from friday.config.faults import SettingsError
    from friday.config.loading import load

    try:
        return load(whole=whole)
    except SettingsError as error:
        raise Failure(str(error), exit_code) from None
