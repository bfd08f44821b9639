"""`friday backup` and `friday restore`."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import click

from friday.client import Connection, NotRunning
from friday.failure import EXIT_USAGE, Failure


@contextlib.contextmanager
def _failing_clearly() -> Iterator[None]:
    import sqlite3

    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise Failure(f"That failed: {error}") from None


def _refuse_stale_database() -> None:
    with contextlib.suppress(NotRunning), Connection() as connection:
        if fault := connection.ask(op="status")["fault"]:
            raise Failure(f"A backup would lack the latest changes, because {fault}. Mend that first.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--no-secrets", is_flag=True, help="Leave out tokens and keys, .env, mcp.json, the PIN and the login.")
def backup(file: Path, no_secrets: bool) -> None:
    """Save settings, records and documents in one private FILE. FRIDAY may be running."""
    from actors.common.settings import SECRET_FIELDS, variable
    from actors.common.text.quantities import size
    from friday.backup import is_backup, write_backup

    file = file.expanduser()
    if file.is_dir():
        file /= time.strftime("friday-%Y%m%d-%H%M%S.tar.gz")
    if not file.parent.is_dir():
        raise Failure(f"There is no folder {file.parent}.", EXIT_USAGE)
    _refuse_stale_database()
    with _failing_clearly():
        if file.exists() and not (file.is_file() and (is_backup(file) or not file.stat().st_size)):
            raise Failure(f"{file} exists and is no backup, so I left it. Choose another name.", EXIT_USAGE)
        holds_secrets = write_backup(file, with_secrets=not no_secrets)
    click.echo(f"Saved {file} ({size(file.stat().st_size)}). Only you can read it.")
    if holds_secrets:
        click.echo("It holds secrets, unencrypted: whoever has it can take over your bot.")
    else:
        click.echo("It holds no secrets of FRIDAY's. It does hold your notes, commands and documents.")
    if exported := [variable(name) for name in SECRET_FIELDS if os.environ.get(variable(name))]:
        click.echo(f"This shell's variables are not in it: {', '.join(exported)}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Put a backup in place, with FRIDAY stopped. What was there is set aside."""
    from friday.backup import restore_backup

    with _failing_clearly():
        manifest, aside = restore_backup(file)
    click.echo(f"Restored the backup of {time.strftime('%Y-%m-%d %H:%M', time.localtime(manifest['made_at']))}.")
    if aside:
        click.echo(f"What was here before is in {aside}.")
    if not manifest["holds_secrets"]:
        click.echo("It holds no secrets, so those here are kept. If there are none, run: friday init")
    click.echo("Stop FRIDAY on the old machine, if any. Then start it here with: friday service install")
