"""`friday notify` and `friday watch`."""

import os
import shlex
import socket
import sys
import time

import click

from friday.client import Connection, NotRunning
from friday.config.for_commands import load_settings
from friday.failure import EXIT_UNREACHABLE, EXIT_USAGE, Failure

LONGEST_TEXT = 40_000


def send_notification(text: str, files: tuple[str, ...] = (), listing: str = "") -> None:
    """Returns once the service has it on disk or, with no service, once it is delivered."""
    if not (text.strip() or files):
        raise Failure("There is nothing to send.", EXIT_USAGE)
    if len(text) > LONGEST_TEXT:
        raise Failure(f"A text can be at most {LONGEST_TEXT:,} characters. Send it with --file.", EXIT_USAGE)
    request = {"text": text.rstrip(), "files": list(map(os.path.abspath, files)), "listing": listing}
    try:
        connection = Connection()
    except NotRunning:
        from friday.commands.notify_directly import notify_directly

        error = notify_directly(load_settings(EXIT_UNREACHABLE), request)
    else:
        with connection:
            error = connection.ask(op="notify", seconds=300, **request).get("error", "")
    if error:
        raise Failure(error, EXIT_UNREACHABLE)


@click.command()
@click.argument("text", nargs=-1)
@click.option("--file", "files", multiple=True, type=click.Path(exists=True, dir_okay=False), help="Send this too.")
def notify(text: tuple[str, ...], files: tuple[str, ...]) -> None:
    """Send the owner TEXT, or standard input."""
    piped = text == ("-",) or not (text or files or sys.stdin.isatty())
    send_notification(
        sys.stdin.buffer.read(4 * LONGEST_TEXT + 4).decode("utf-8-sig", "replace") if piped else " ".join(text), files
    )


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def watch(command: tuple[str, ...]) -> None:
    """Run COMMAND as usual, then send the owner how it ended."""
    from friday.commands.watch import run_keeping_tail

    started = time.monotonic()
    status, tail = run_keeping_tail(command)
    took = time.monotonic() - started
    from actors.common.text.formatting import one_line
    from actors.common.text.quantities import duration
    from actors.common.text.redaction import Redactor

    ending = (
        f"{'❌ Failed' if status else '✅ Finished'} after {duration(took)} on {socket.gethostname()} [exit {status}]"
    )
    try:
        send_notification(
            f"{ending}\n$ {one_line(Redactor().strictly(shlex.join(command)), 500)}", listing=Redactor().strictly(tail)
        )
    except (Failure, NotRunning) as error:
        click.echo(f"friday watch: the result was not sent. {error}", err=True)
    sys.exit(status)
