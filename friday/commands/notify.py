"""`friday notify`, `friday heartbeat` and `friday watch`."""

import contextlib
import os
import shlex
import socket
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from actors.common.text.priorities import CHOICES, USUAL, priority_of
from friday import paths
from friday.client import Connection, NotRunning
from friday.config.for_commands import load_settings
from friday.failure import EXIT_UNREACHABLE, EXIT_USAGE, Failure

if TYPE_CHECKING:
    from actors.common.storage.heartbeats import Signal

LONGEST_TEXT = 40_000


def send_notification(
    text: str,
    files: tuple[str, ...] = (),
    listing: str = "",
    *,
    title: str = "",
    priority: int = USUAL,
    silent: bool = False,
    names_host: bool = True,
) -> None:
    """Returns once the service has it on disk or, with no service, once it is delivered."""
    if not ((title + text + listing).strip() or files):
        raise Failure("There is nothing to send.", EXIT_USAGE)
    if len(title + text + listing) > LONGEST_TEXT:
        raise Failure(f"A text can be at most {LONGEST_TEXT:,} characters. Send it with --file.", EXIT_USAGE)
    request = {
        "text": text.rstrip(),
        "files": list(map(os.path.abspath, files)),
        "listing": listing.rstrip(),
        "title": title,
        "priority": priority,
        "silent": silent,
        "host": socket.gethostname() if names_host else "",
    }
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


def send_heartbeat(name: str, signal: "Signal", note: str = "") -> None:
    """With no service, it waits in the database for the next start."""
    try:
        with Connection() as connection:
            is_known = connection.ask(op="heartbeat", name=name, signal=signal, note=note)["is_known"]
    except NotRunning:
        from actors.common.storage.heartbeats import Heartbeats
        from actors.common.storage.store import open_store
        from actors.common.text.redaction import Redactor

        with contextlib.closing(open_store(paths.data_dir())) as store:
            is_known = Heartbeats(store).record(name, signal, Redactor().strictly(note), time.time())
            if store.fault:
                raise Failure(f"The heartbeat could not be saved: {store.fault}.", EXIT_UNREACHABLE) from None
    if not is_known:
        hint = f"In the chat, send: /trigger heartbeat {name} misses 25 hours"
        raise Failure(f"No check waits for the heartbeat {name}. {hint}", EXIT_USAGE)


def _priority(context: click.Context, option: click.Parameter, typed: str) -> int:
    if priority := priority_of(typed):
        return priority
    raise click.BadParameter(f"it is {CHOICES}.")


@click.command()
@click.argument("text", nargs=-1)
@click.option("--file", "files", multiple=True, type=click.Path(exists=True, dir_okay=False), help="Send this too.")
@click.option("-t", "--title", default="", help="A first line, in bold.")
@click.option(
    "-p", "--priority", default="default", callback=_priority, help=f"{CHOICES}. Urgent rings in quiet hours too."
)
@click.option("-s", "--silent", is_flag=True, help="Without sound, as with a low priority.")
@click.option("-m", "--monospace", "--code", is_flag=True, help="For tables and logs.")
def notify(
    text: tuple[str, ...], files: tuple[str, ...], title: str, priority: int, silent: bool, monospace: bool
) -> None:
    """Send the owner TEXT, or standard input."""
    piped = text == ("-",) or not (text or files or sys.stdin.isatty())
    whole = sys.stdin.buffer.read(4 * LONGEST_TEXT + 4).decode("utf-8-sig", "replace") if piped else " ".join(text)
    prose, listing = ("", whole) if monospace else (whole, "")
    send_notification(prose, files, listing, title=title, priority=priority, silent=silent)


@click.command()
@click.argument("name")
@click.argument("note", nargs=-1)
@click.option("--fail", is_flag=True, help="The job has failed. NOTE says why.")
@click.option("--start", is_flag=True, help="The job is starting.")
def heartbeat(name: str, note: tuple[str, ...], fail: bool, start: bool) -> None:
    """Tell the check for the heartbeat NAME that its job has run."""
    if fail and start:
        raise Failure("Give --fail or --start, not both.", EXIT_USAGE)
    send_heartbeat(name, "failure" if fail else "start" if start else "success", _as_text(" ".join(note)))


def _as_text(argument: str) -> str:
    return argument.encode(errors="replace").decode()


def _was_sent(what: str, send: Callable[[], None]) -> bool:
    """The command's own status must come through, whatever becomes of the news."""
    try:
        send()
    except (Failure, NotRunning) as error:
        click.echo(f"friday watch: the {what} was not sent. {error}", err=True)
        return False
    return True


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--failures-only", "--only-failures", is_flag=True, help="Say nothing if it succeeds.")
@click.option("--heartbeat", "beat", metavar="NAME", help="Report to that check, which says when there is trouble.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def watch(command: tuple[str, ...], failures_only: bool, beat: str | None) -> None:
    """Run COMMAND as usual, then send the owner how it ended."""
    from friday.commands.watch import run_keeping_tail

    if beat:
        with contextlib.suppress(Failure):
            send_heartbeat(beat, "start")
    started = time.monotonic()
    status, tail = run_keeping_tail(command)
    took = time.monotonic() - started
    from actors.common.text.formatting import one_line
    from actors.common.text.quantities import duration
    from actors.common.text.redaction import Redactor

    ending = (
        f"{'❌ Failed' if status else '✅ Finished'} after {duration(took)} on {socket.gethostname()} [exit {status}]"
    )
    shown, tail = f"$ {one_line(Redactor().strictly(shlex.join(command)), 500)}", Redactor().strictly(tail)
    note = _as_text(f"{tail}\n{shown} [exit {status}]")
    is_told = beat and _was_sent("heartbeat", lambda: send_heartbeat(beat, "failure" if status else "success", note))
    if not is_told and (status or not (failures_only or beat)):
        _was_sent("result", lambda: send_notification(f"{ending}\n{shown}", listing=tail, names_host=False))
    sys.exit(status)
