"""The commands that set FRIDAY up and look after it. Each imports its work when it is called."""

import json
import sys
from typing import Any

import click

from friday import paths
from friday.config.for_commands import load_settings
from friday.failure import EXIT_USAGE, Failure


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Ask nothing: use the flags, and keep what is set.")
@click.option("--provider", help="ollama, groq, openrouter, …, custom or none.")
@click.option("--base-url", help="An OpenAI-compatible server.")
@click.option("--model", help="The model's name.")
@click.option("--api-key", help="Other users can see flags, so prefer FRIDAY_LLM_API_KEY.")
@click.option("--token", help="The bot token. Prefer FRIDAY_TELEGRAM_TOKEN.")
@click.option("--chat-id", help="The owner's chat, instead of the one-time code.")
@click.option("--user-id", help="Who may act, if that chat is a group.")
@click.option("--timezone", help="A city or a zone, like Berlin or Europe/Berlin.")
@click.option("--pin", help="For /unlock. Prefer friday pin.")
@click.option("--service/--no-service", default=None, help="Install the systemd user unit.")
def init(**flags: Any) -> None:
    """Set up the model, Telegram, time zone, PIN and service. Safe to rerun."""
    from friday.setup.wizard import Flags, Wizard

    Wizard(load_settings(whole=False), Flags(**flags)).run()


@click.command()
@click.option("--json", "as_json", is_flag=True, help="For programs.")
def doctor(as_json: bool) -> None:
    """Try each configured part, and say how to mend it. Exit 1 on a fault."""
    from friday.setup.doctor import examine

    findings = examine()
    well = all(finding.state != "fault" for finding in findings)
    click.echo(
        json.dumps({"ok": well, "checks": list(map(vars, findings))})
        if as_json
        else "\n".join(f.line() for f in findings)
    )
    sys.exit(not well)


@click.command()
@click.argument("action", type=click.Choice(["install", "uninstall", "logs"]))
@click.option("-f", "--follow", is_flag=True, help="With logs: keep showing new lines.")
def service(action: str, follow: bool) -> None:
    """Manage the systemd user unit."""
    from friday.setup import unit

    unit.run(action, follow)


@click.command()
def pin() -> None:
    """Set the PIN for /unlock, from a prompt or standard input."""
    from actors.common.storage.lock import Lock, pin_fault

    typed = (
        click.prompt("New PIN", hide_input=True, confirmation_prompt=True)
        if sys.stdin.isatty()
        else sys.stdin.readline()
    )
    chosen = typed.strip()
    if fault := pin_fault(chosen):
        raise Failure(fault, EXIT_USAGE)
    Lock(paths.private(paths.data_dir())).set_pin(chosen)
    click.echo("The PIN is set.")


@click.command()
def unlock() -> None:
    """Open the lock that /lock closed."""
    from actors.common.storage.lock import Lock

    Lock(paths.private(paths.data_dir())).set(locked=False)
    click.echo("Unlocked.")


@click.command()
@click.argument("action", required=False, type=click.Choice(["slack", "discord", "telegram", "status", "disconnect"]))
def remote(action: str | None) -> None:
    """Choose where jobs ask their questions."""
    from friday.setup import remote as remote_setup

    remote_setup.run(action, load_settings(whole=False))
