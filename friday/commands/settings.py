"""`friday settings`, which /settings and /restart run too."""

import click

from friday.config.for_commands import load_settings
from friday.failure import EXIT_SETTINGS, EXIT_USAGE, Failure


def _show_all() -> None:
    from actors.common.settings import differences, shown
    from actors.common.text.redaction import Redactor
    from friday.config.loading import read_settings

    found, faults = read_settings()
    for name in differences(found):
        click.echo(f"{name}: {Redactor().strictly(shown(found, name))}")
    if faults:
        raise Failure("\n".join(fault.text for fault in faults), EXIT_SETTINGS)


def _check(*, keeps_telegram: bool) -> None:
    # After an upgrade that went wrong, this is what fails.
    import friday.service  # noqa: F401
    from actors.common.storage.store import is_from_newer_friday
    from friday.setup.pair_telegram import refusal_by_telegram

    found = load_settings()
    if keeps_telegram and not found.telegram_chat_id:
        raise Failure("The settings no longer name a bot token and a chat, so you could not reach me.", EXIT_SETTINGS)
    if refusal := refusal_by_telegram(found, must_answer=keeps_telegram and not found.uses_mtproto):
        raise Failure(refusal, EXIT_SETTINGS)
    if is_from_newer_friday(found.data_dir):
        raise Failure("The database was written by a newer FRIDAY than the one that is installed.", EXIT_SETTINGS)
    click.echo("The settings are fine.")


def _change(name: str, text: str) -> None:
    from actors.common.settings import SECRET_FIELDS
    from friday.config.faults import no_such_setting
    from friday.config.loading import overriding
    from friday.config.saving import save
    from friday.config.values import KINDS, convert

    if name not in KINDS:
        raise Failure(no_such_setting(name, "friday settings"), EXIT_USAGE)
    if name in SECRET_FIELDS:
        raise Failure("Other users can see a command's words. Set a secret with friday init, or in .env.", EXIT_USAGE)
    if overridden := overriding().get(name):
        _, where = overridden
        raise Failure(f"{where} sets that, and would win. Change it there.", EXIT_SETTINGS)
    try:
        value = convert(name, text.strip())
    except ValueError as wanted:
        raise Failure(f"{name} must be {wanted}.", EXIT_USAGE) from None
    save({name: value})
    click.echo(", ".join(map(str, value)) if isinstance(value, tuple) else value)


@click.command()
@click.argument("name", required=False)
@click.argument("value", required=False)
@click.option("--check", is_flag=True, help="Say whether FRIDAY would start, and Telegram takes its token and chat.")
@click.option("--keeps-telegram", is_flag=True, hidden=True, help="With --check: Telegram must be set, and answer.")
def settings(name: str | None, value: str | None, check: bool, keeps_telegram: bool) -> None:
    """Show what is set, with secrets masked; or save NAME VALUE. Exit 78 on a fault."""
    if name and value is not None:
        _change(name, value)
    elif name:
        raise Failure("Give the new value too, like: friday settings units imperial", EXIT_USAGE)
    elif check:
        _check(keeps_telegram=keeps_telegram)
    else:
        _show_all()
