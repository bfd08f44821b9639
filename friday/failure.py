"""How commands fail, and the exit codes that scripts rely on."""

import click

EXIT_NO, EXIT_USAGE, EXIT_TIMED_OUT, EXIT_UNREACHABLE = 1, 2, 3, 4
# EX_CONFIG. The systemd unit does not restart after it.
EXIT_SETTINGS = 78


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code  # type: ignore[misc]
