"""`friday token`: who may send to the listener."""

import contextlib
import time

import click

from friday import paths
from friday.failure import EXIT_USAGE, Failure


@click.command()
@click.argument("action", type=click.Choice(["add", "list", "revoke"]))
@click.argument("name", required=False)
def token(action: str, name: str | None) -> None:
    """Make, list or revoke the token of a sender of alerts."""
    from actors.channel.inbound.tokens import Tokens
    from actors.common.storage.store import open_store
    from actors.common.toolkit.refusal import Refusal

    if action != "list" and not name:
        raise Failure(f"Name the sender, as in: friday token {action} grafana", EXIT_USAGE)
    try:
        with contextlib.closing(open_store(paths.private(paths.data_dir()))) as store:
            tokens = Tokens(store)
            if action == "add" and name:
                click.echo(tokens.add(name, time.time()))
                click.echo("Copy it now: only its hash is kept.", err=True)
            elif action == "revoke" and name:
                tokens.revoke(name)
                click.echo(f"The token of {name} no longer works.")
            else:
                rows = [f"{each}\tmade {time.strftime('%Y-%m-%d', time.localtime(at))}" for each, at in tokens.made()]
                click.echo("\n".join(rows) or "There are no tokens.", err=not rows)
    except Refusal as refusal:
        raise Failure(str(refusal), EXIT_USAGE) from None
