"""The `friday` command. Each subcommand imports what it needs, so the quick ones stay quick."""

import contextlib
import gc
import io
import json
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

import click

from actors.common.runtime.lean_imports import forget, hide_unwanted, import_libraries
from friday import __version__, paths
from friday.client import Connection, NotRunning, stop_service
from friday.commands import admin, ask, backup, hook, notify, settings, tokens
from friday.config.for_commands import load_settings
from friday.failure import EXIT_SETTINGS, EXIT_UNREACHABLE, EXIT_USAGE, Failure

if TYPE_CHECKING:
    from actors.common.runtime.actor import Mode
    from actors.common.settings import Settings
    from friday.config.loading import Reading
    from friday.service import Service


class Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except NotRunning:
            raise Failure("FRIDAY is not running. Start it with: friday run", EXIT_UNREACHABLE) from None


def build_service(reading: "Reading", mode: "Mode", log_to: TextIO = sys.stderr, *, lasting: bool = True) -> "Service":
    # The settings have been read.
    forget(
        "yaml",
        "dotenv",
        *(f"friday.config.{reader}" for reader in ("yaml_file", "nodes", "trigger_settings", "command_settings")),
    )
    gc.disable()
    import_libraries()
    from actors.common.runtime.http import tls_context

    if reading.settings.telegram_token and reading.settings.telegram_api_url.startswith("https:"):
        threading.Thread(target=tls_context, name="certificates", daemon=True).start()
    from actors.common.storage.store import NewerDatabase
    from friday.service import AlreadyRunning, Service

    try:
        return Service(reading, mode, log_to, lasting=lasting)
    except AlreadyRunning:
        raise Failure("FRIDAY is already running. See: friday status") from None
    except (NewerDatabase, OSError) as error:
        raise Failure(str(error), EXIT_SETTINGS) from None


@contextlib.contextmanager
def own_service(settings: "Settings", mode: "Mode") -> Iterator[Connection]:
    """A service without Telegram that lasts as long as this chat."""
    from friday.config.loading import Reading

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    log_path = paths.private(settings.data_dir) / "terminal.log"
    with (
        open(log_path, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as log,
        build_service(Reading(settings, ()), mode, log, lasting=False),
        Connection() as connection,
    ):
        yield connection


def has_input() -> bool:
    """A terminal, pipe or file to chat from; systemd and nohup give none."""
    mode = os.fstat(0).st_mode
    return sys.stdin.isatty() or stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="friday")
def main() -> None:
    """Run your own machine from Telegram."""
    if sys.getfilesystemencoding() == "ascii":
        # Python could name no file and print no message outside ASCII, and only a new start changes that.
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    hide_unwanted()


@main.command()
@click.option("--questions-only", is_flag=True, help="Serve notifications and remote questions, and no remote control.")
def run(questions_only: bool) -> None:
    """Start the service; without Telegram settings, the terminal chat."""
    from friday.starting import settings_for_service

    reading = settings_for_service()
    if not (reading.settings.telegram_token or questions_only) and has_input():
        from friday.commands.chat import Chat

        with own_service(reading.settings, "full") as connection:
            sys.exit(Chat(connection).converse())
    service = build_service(reading, "questions" if questions_only else "full")
    service.serve()
    if service.fatal:
        raise Failure(service.fatal, EXIT_SETTINGS)


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("text", nargs=-1)
@click.option("--file", "files", multiple=True, type=click.Path(exists=True, dir_okay=False), help="Send this with it.")
def chat(text: tuple[str, ...], files: tuple[str, ...]) -> None:
    """Chat in this terminal, or send one message."""
    from friday.commands.chat import Chat

    try:
        connecting: contextlib.AbstractContextManager[Connection] = Connection()
    except NotRunning:
        connecting = own_service(load_settings(), "chat")
    with connecting as connection:
        sys.exit(
            Chat(connection).once(" ".join(text), tuple(map(os.path.abspath, files)))
            if text or files
            else Chat(connection).converse()
        )


@main.command()
@click.option("--json", "as_json", is_flag=True, help="For programs.")
def status(as_json: bool) -> None:
    """Show each actor's health. Exit 4 when the service is stopped."""
    with Connection() as connection:
        report = connection.ask(op="status")
    if as_json:
        click.echo(json.dumps(report))
        return
    from actors.common.runtime.health import describe_actor
    from actors.common.text.quantities import size

    click.echo(f"FRIDAY is running · pid {report['pid']} · memory {size(report['memory'])}")
    if report["fault"]:
        click.echo(f"Nothing is being saved: {report['fault']}.")
    click.echo("\n".join(map(describe_actor, report["actors"])))


@main.command()
def stop() -> None:
    """Stop the service and end its shells, and wait until that is done."""
    stop_service()
    click.echo("FRIDAY has stopped.")


@main.command()
def route() -> None:
    """Show which tool each line of standard input would reach. Runs nothing."""
    from actors.router.dry_run import DryRun
    from friday.tree import catalogue

    with contextlib.closing(DryRun(catalogue(), load_settings(whole=False))) as dry_run:
        for line in io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace"):
            click.echo(json.dumps(dry_run.route(line.strip())))
    if dry_run.guesser.trouble:
        click.echo(f"Note: {dry_run.guesser.trouble}", err=True)


@main.command()
def mcp() -> None:
    """Serve ask_user, request_approval and notify to a coding agent, over stdio."""
    from actors.common.runtime.extras import install_hint, is_installed

    if not is_installed("mcp"):
        raise Failure(f"For this, {install_hint('mcp')}.", EXIT_USAGE)
    from friday.commands.mcp_server import server

    server.run()


main.add_command(hook.hook)
main.add_command(hook.away)
for module in (ask, admin, backup, notify, settings, tokens):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            main.add_command(command)
