"""`friday service`: the systemd user unit."""

import contextlib
import getpass
import os
import shutil
import sys
from importlib import resources
from pathlib import Path

import click
import platformdirs

from actors.common.machine.programs import output_of
from actors.common.settings import variable
from actors.common.storage.files import replacing
from actors.common.toolkit.refusal import Refusal
from friday import paths
from friday.client import NotRunning, is_running, stop_service
from friday.config.for_commands import load_settings
from friday.config.loading import overriding
from friday.config.saving import save
from friday.failure import EXIT_SETTINGS, Failure
from friday.setup.pair_telegram import refusal_by_telegram
from supervisors.keeper.relay import scope_of
from supervisors.keeper.sockets import KEEPER_SOCKET

NAME = "friday.service"
# Without these the service would look for its settings, or the owner's programs, somewhere else.
_CARRIED = ("FRIDAY_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PATH")


def unit_path() -> Path:
    return platformdirs.user_config_path("systemd") / "user" / NAME


def systemctl(*arguments: str) -> str:
    return output_of("systemctl", "--user", *arguments, seconds=100)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n") + '"'


def unit_text() -> str:
    carried = {
        name: value if name == "PATH" else os.path.abspath(os.path.expanduser(value))
        for name in _CARRIED
        if (value := os.environ.get(name))
    }
    # With -P, a folder named friday in the home folder is not taken for the package.
    start = [
        f"ExecStart={_quoted(sys.executable)} -P -m friday run",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in carried.items()),
    ]
    template = resources.files("friday").joinpath(NAME).read_text().splitlines()
    return "".join(f"{line}\n" for row in template for line in (start if row.startswith("ExecStart=") else [row]))


def lingers() -> bool:
    try:
        return "yes" in output_of("loginctl", "show-user", getpass.getuser(), "--property=Linger")
    except Refusal:
        return False


def install() -> None:
    settings = load_settings()
    systemctl("show-environment")
    if is_running() and systemctl("show", "--property=MainPID", "--value", NAME).strip() in ("", "0"):
        raise Failure("FRIDAY is running outside systemd. Stop it (friday stop), and try again.")
    # The service would be ready, and fail a moment later.
    if refusal := refusal_by_telegram(settings):
        raise Failure(f"{refusal} The service was not installed.", EXIT_SETTINGS)
    if exported := [name for name, (_, where) in overriding().items() if where == variable(name)]:
        click.echo(
            f"The service cannot see this shell's variables, so I am saving: {', '.join(map(variable, exported))}"
        )
        save({name: getattr(settings, name) for name in exported})
    if not settings.proxy and any(
        os.environ.get(name) for name in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")
    ):
        click.echo("Note: the service does not see this shell's proxy. If it needs one, put FRIDAY_PROXY in .env.")
    unit_path().parent.mkdir(parents=True, exist_ok=True)
    with replacing(unit_path(), 0o644) as file:
        file.write(unit_text().encode())
    for step in (["daemon-reload"], ["enable", NAME], ["restart", NAME]):
        systemctl(*step)
    click.echo(f"✓ FRIDAY is running under systemd ({unit_path()}).")
    try:
        lingers() or output_of("loginctl", "--no-ask-password", "enable-linger", getpass.getuser())
    except Refusal:
        click.echo(f"It will stop when you log out, until you run: sudo loginctl enable-linger {getpass.getuser()}")


def uninstall() -> None:
    if not unit_path().exists():
        raise Failure("The service is not installed.")
    with contextlib.suppress(NotRunning):
        stop_service()
    systemctl("disable", "--now", NAME)
    # With it go the jobs that have outlived their shells.
    systemctl("stop", f"{scope_of(str(paths.data_dir() / KEEPER_SOCKET))}*.scope")
    unit_path().unlink()
    systemctl("daemon-reload")
    click.echo("The service is removed. Your settings and data are kept, and so is lingering.")


def run(action: str, follow: bool = False) -> None:
    if not shutil.which("systemctl"):
        raise Failure("This machine has no systemd. Start FRIDAY with: nohup friday run &")
    try:
        if action == "logs":
            os.execvp(
                "journalctl",
                [
                    "journalctl",
                    "--user-unit",
                    NAME,
                    "--output=cat",
                    "--no-pager",
                    "--lines=200",
                    *(["--follow"] if follow else []),
                ],
            )
        install() if action == "install" else uninstall()
    except (Refusal, OSError) as error:
        raise Failure(
            f"{error}\nSee friday service logs. Without a systemd user session, use: nohup friday run &"
        ) from None
