"""`friday hook` and `friday away`. An agent's run of the hook takes a shorter way, in __main__.py."""

import contextlib
import sys

import click

from actors.common.storage.away import described, is_away, set_away
from friday import paths
from friday.client import Connection, NotRunning, is_running
from friday.failure import Failure
from friday.hooks.launch import run

_AGENT = click.argument("agent", required=False, type=click.Choice(["claude", "codex"]))
_YES = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


@click.group(invoke_without_command=True)
@click.option("--timeout", metavar="SECONDS", help="How long to wait for the owner.")
@click.pass_context
def hook(context: click.Context, timeout: str | None) -> None:
    """Serve a hook of Claude Code or Codex, whose event is standard input."""
    if context.invoked_subcommand:
        return
    if sys.stdin.isatty():
        click.echo(context.get_help())
    else:
        run(["--timeout", timeout] if timeout else [])


def _change_settings(agent: str | None, *, remove: bool, yes: bool) -> None:
    from friday.hooks import installing

    agents = [agent] if agent else installing.agents_here() or list(installing.AGENTS)
    changes = {each: installing.change_for(each, remove=remove) for each in agents}
    for each, change in changes.items():
        name = installing.AGENTS[each]
        if change is None:
            click.echo(f"{name} {'does not have the hook' if remove else 'has the hook already'}.")
            continue
        click.echo(change.diff())
        if not (yes or click.confirm(f"Change the settings of {name} like this?")):
            click.echo("Nothing was changed there.")
            continue
        try:
            change.apply()
        except OSError as error:
            raise Failure(f"{change.path} could not be written: {error.strerror}.") from None
        then = "Trust it there, with /hooks." if each == "codex" else "A session that is running may need a restart."
        click.echo(f"Removed from {name}." if remove else f"Added to {name}. {then}")


@hook.command()
@_AGENT
@_YES
def install(agent: str | None, yes: bool) -> None:
    """Show the change to the agents' settings, and make it."""
    _change_settings(agent, remove=False, yes=yes)
    click.echo("The hook asks only after /away on, or friday away on.")


@hook.command()
@_AGENT
@_YES
def uninstall(agent: str | None, yes: bool) -> None:
    """Take the hook out of the agents' settings."""
    _change_settings(agent, remove=True, yes=yes)


@click.command()
@click.argument("state", required=False, type=click.Choice(["on", "off"], case_sensitive=False))
def away(state: str | None) -> None:
    """Switch whether coding agents ask on the phone, or show it."""
    data_dir = paths.data_dir()
    if state:
        set_away(paths.private(data_dir), away=state == "on")
    if state == "off":
        with contextlib.suppress(NotRunning), Connection() as connection:
            connection.ask(op="settle", topic="")
    click.echo(described(data_dir))
    if is_away(data_dir) and not is_running():
        click.echo("That needs the service, which is not running. Start it with: friday run", err=True)
