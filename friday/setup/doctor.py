"""`friday doctor`: tries each part that is configured, and says how to mend what fails."""

import contextlib
import getpass
import importlib.util
import os
import re
import shutil
import sqlite3
import stat
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Literal

import httpx

from actors.agent.providers import endpoints
from actors.channel.board import BoardError
from actors.channel.boards import open_board
from actors.channel.discord.board import USER_AGENT
from actors.channel.discord.webhook import GONE
from actors.channel.telegram.poller import Trouble
from actors.common.machine.destinations import MOST_HOSTS, read_host
from actors.common.machine.link import Fault
from actors.common.runtime.clock import machines_zone
from actors.common.runtime.extras import EXTRAS, install_hint, is_installed
from actors.common.runtime.http import get_json, new_client, trouble
from actors.common.runtime.models import revision_of
from actors.common.settings import Settings
from actors.common.storage.lock import Lock
from actors.common.storage.store import is_from_newer_friday
from actors.common.text.quantities import count, duration, size
from actors.common.text.redaction import Redactor
from actors.common.toolkit.refusal import Refusal
from actors.hosts.trust import try_login
from actors.mcp import config as mcp_config
from actors.mcp.server import STARTING, ask_worker
from actors.tools import sandbox
from friday.client import Connection, NotRunning
from friday.config import secrets as vault
from friday.config.loading import read_settings
from friday.setup import probes, unit
from friday.setup.dialogue import Mistake
from friday.setup.pair_telegram import bot_with
from supervisors.actor import describe
from supervisors.record import record
from supervisors.timers import Timers
from supervisors.worker import Worker

LEAST_FREE = 100 << 20
_DESKTOP = {
    "clipboard": ("wl-paste", "xclip", "xsel"),
    "volume": ("wpctl", "pactl", "amixer"),
    "opening links": ("xdg-open",),
    "Wayland screenshots": ("grim", "gnome-screenshot", "spectacle"),
}


@record
class Finding:
    """A note is something optional that is missing. Only a fault fails the check."""

    check: str
    state: Literal["ok", "note", "fault"]
    detail: str
    fix: str = ""

    def line(self) -> str:
        mark = {"ok": "✓", "note": "·", "fault": "✗"}[self.state]
        found = f"{mark} {self.check}: {self.detail}"
        return f"{found}\n    Fix: {self.fix}" if self.fix else found


Findings = Iterator[Finding]


def _judged(
    check: str, fine: object, good: str, bad: str, fix: str, severity: Literal["note", "fault"] = "fault"
) -> Finding:
    return Finding(check, "ok", good) if fine else Finding(check, severity, bad, fix)


def machine_findings(settings: Settings) -> Findings:
    yield _judged(
        "shell", shutil.which("bash"), f"bash, with Python {sys.version.split()[0]}", "bash is missing", "Install bash."
    )
    missing = [extra for extra in EXTRAS if not is_installed(extra)]
    hint = f"If you want one, {install_hint('NAME')}."
    yield _judged("extras", not missing, "all are installed", f"not installed: {', '.join(missing)}", hint, "note")
    if settings.uses_mtproto:
        fix = "Install the mtproto extra again. From Python 3.12 tgcrypto needs a C compiler and Python's headers."
        yield _judged(
            "tgcrypto", importlib.util.find_spec("tgcrypto"), "installed", "missing, so transfers are very slow", fix
        )
    wanted = {use: names for use, names in _DESKTOP.items() if "Wayland" not in use or "WAYLAND_DISPLAY" in os.environ}
    lacking = {use: names for use, names in wanted.items() if not any(map(shutil.which, names))}
    fix = f"On a desktop, install {'; '.join(' or '.join(names) for names in lacking.values())}."
    yield _judged("desktop programs", not lacking, "all found", f"none for {', '.join(lacking)}", fix, "note")


def _telegram(settings: Settings) -> Findings:
    if not settings.telegram_token:
        yield Finding("token", "note", "Telegram is not set up", "Run friday init.")
        return
    try:
        bot = bot_with(settings, settings.telegram_token)
        hooked = bot.call("getWebhookInfo").get("url")
    except Mistake as mistake:
        yield Finding(
            "token", "fault", str(mistake), "Check the network and FRIDAY_PROXY, or run friday init with a new token."
        )
        return
    yield Finding("token", "ok", f"the bot is @{bot.name}")
    clash, _, cure = Trouble.WEBHOOK.partition(". ")
    yield _judged("webhook", not hooked, "none is set", clash, cure)
    for chat in dict.fromkeys(filter(None, (*settings.telegram_chat_id, settings.questions_chat))):
        try:
            yield Finding("chat", "ok", f"{chat} is a {bot.call('getChat', chat_id=chat)['type']} chat")
        except Mistake as mistake:
            yield Finding("chat", "fault", f"{chat}: {mistake}", "Run friday init, which finds the chat's id.")
    offset = bot.api.clock_offset()
    yield _judged(
        "clock",
        not offset,
        "agrees with Telegram's",
        f"{duration(abs(offset))} off from Telegram's",
        "Run: sudo timedatectl set-ntp true",
    )


def _providers(settings: Settings) -> Findings:
    if not settings.has_model:
        yield Finding("provider", "note", "no model is set", "Run friday init, if you want one.")
    for target in endpoints(settings):
        try:
            model = target.model or next(iter(probes.models_of(settings.proxy, target)), "")
            probes.try_model(settings.proxy, replace(target, model=model))
            yield Finding("provider", "ok", f"{model} on {target.provider} answers")
        except (Mistake, probes.Unreachable) as mistake:
            yield Finding(
                "provider", "fault", str(mistake), "Run friday init to choose the provider, key and model again."
            )


def _looking(settings: Settings) -> Findings:
    if settings.has_model:
        cause = sandbox.why_not()
        bad = f"every command of the model asks, since {cause}"
        fix = "It needs a user other than root, a kernel with Landlock, and libseccomp."
        yield _judged("look", not cause, "the model can look around unasked, and change nothing", bad, fix, "note")


def _mcp_servers(settings: Settings) -> Findings:
    servers, faults = mcp_config.load(settings.mcp_file)
    fix, timers = f"Check {settings.mcp_file}.", Timers()
    redact = Redactor(key for server in servers.values() for key in server.secrets())
    yield from (Finding("MCP", "fault", fault, fix) for fault in faults)
    for name, server in servers.items():
        with contextlib.closing(Worker(timers, lambda _: None)) as worker:
            try:
                tools = ask_worker(worker, server, "tools", STARTING, again=True)
                yield Finding("MCP", "ok", f"{name} has {count(len(tools), 'tool')}")
            except Refusal as refusal:
                yield Finding("MCP", "fault", redact.strictly(f"{name}: {refusal}"), fix)


def _other_services(settings: Settings) -> Findings:
    client = new_client(settings.proxy)
    if (service := settings.remote_questions_channel) in ("slack", "discord"):
        try:
            yield Finding(
                "remote questions",
                "ok",
                f"{open_board(settings, client).check()} can read its {service.title()} channel",
            )
        except BoardError as error:
            yield Finding("remote questions", "fault", str(error), f"Run friday remote {service}.")
    if settings.discord_webhook_url:
        try:
            status = f"HTTP {client.get(settings.discord_webhook_url, headers={'User-Agent': USER_AGENT}).status_code}"
        except httpx.HTTPError as error:
            status = trouble(error)
        yield _judged("Discord webhook", status == "HTTP 200", "it exists", status, GONE.partition(". ")[2])
    if settings.search_url:
        try:
            get_json(client, "SearXNG", settings.searxng_url, q="test", format="json")
            yield Finding("search", "ok", "SearXNG answers")
        except Refusal as refusal:
            yield Finding(
                "search", "fault", str(refusal), "Check FRIDAY_SEARCH_URL, and that json is among its search.formats."
            )


def _hosts(settings: Settings) -> Findings:
    """Those of the settings. /hosts shows those that were added in the chat too."""

    def examined(entry: str) -> Finding:
        name, destination = read_host(entry)
        try:
            down = try_login(settings, name, destination)
        except Refusal as refusal:
            return Finding("host", "fault", str(refusal), "Install OpenSSH's client.")
        if down and down.fault is Fault.UNKNOWN_KEY:
            return Finding("host", "fault", down.cause, f"Send /hosts add {name} in the chat.")
        return _judged("host", not down, f"{name} lets me in", down.cause if down else "", f"Try: ssh {destination}")

    with ThreadPoolExecutor(MOST_HOSTS) as threads:
        yield from threads.map(examined, settings.hosts)


def _listener(settings: Settings) -> Findings:
    if not settings.listen:
        return
    host = settings.listen.rpartition(":")[0].strip("[]")
    yield _judged(
        "listener",
        host in ("localhost", "::1") or host.startswith("127."),
        f"on {settings.listen}, which only this machine reaches",
        f"on {settings.listen}, where tokens cross the network unencrypted",
        "Unless that network is private, listen on 127.0.0.1 behind an SSH tunnel or a TLS proxy.",
        "note",
    )


def _models(settings: Settings) -> Findings:
    speech = settings.speech_model if "/" in settings.speech_model else f"openai/whisper-{settings.speech_model}"
    if settings.speech_engine == "vosk":
        yield _judged(
            "speech engine", is_installed("vosk"), "vosk", "vosk is missing", f"For Vosk, {install_hint('vosk')}."
        )
    for setting, name in (("speech", speech), ("embedding", settings.embedding_model)):
        fix = f"Check the network, or set FRIDAY_{setting.upper()}_MODEL to the folder of a model."
        if name.startswith(("/", "~")) or (setting, settings.speech_engine) == ("speech", "vosk"):
            yield _judged(
                f"{setting} model",
                any(Path(name).expanduser().glob("*")),
                f"in {name}",
                f"there is none in {name}",
                fix,
            )
        elif any((settings.data_dir / "models").glob(f"{name}*/*")):
            yield Finding(f"{setting} model", "ok", f"{name} is downloaded")
        elif name != "off":
            answer = None
            with contextlib.suppress(httpx.HTTPError):
                answer = new_client(settings.proxy).head(
                    f"{settings.hub_url.rstrip('/')}/{name}/resolve/{revision_of(name)}/tokenizer.json"
                )
            bad = f"{name} is not downloaded, and the hub does not give it"
            yield _judged(
                f"{setting} model",
                answer and not answer.is_error,
                f"{name} will be downloaded on first use",
                bad,
                fix,
                "note",
            )


def _storage(settings: Settings) -> Findings:
    database = settings.data_dir / "friday.db"
    private = (
        settings.data_dir,
        database,
        settings.config_dir / ".env",
        settings.mcp_file,
        vault.vault_path(),
        vault.key_path(),
    )
    loose = [str(path) for path in private if path.exists() and stat.S_IMODE(path.stat().st_mode) & 0o077]
    # Whoever can write the settings can make a trigger run anything.
    loose += [
        str(path)
        for path in (settings.config_dir, settings.config_dir / "config.yaml")
        if path.exists() and path.stat().st_mode & 0o002
    ]
    yield _judged(
        "file modes",
        not loose,
        "private",
        f"open to other users: {', '.join(loose)}",
        f"Run: chmod go-rwx {' '.join(loose)}",
    )
    if not database.exists():
        yield Finding("database", "ok", "it will be made at the first start")
        return
    try:
        with contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        verdict = str(error)
    newer = is_from_newer_friday(settings.data_dir)
    fix = "Upgrade FRIDAY." if newer else f"Restart FRIDAY, which salvages what it can; or move {database} away."
    yield _judged(
        "database",
        verdict == "ok" and not newer,
        f"sound, {size(database.stat().st_size)}",
        "from a newer FRIDAY" if newer else verdict,
        fix,
    )
    free = shutil.disk_usage(settings.data_dir).free
    yield _judged(
        "disk", free > LEAST_FREE, f"{size(free)} free", f"only {size(free)} free", f"Make room in {settings.data_dir}."
    )


def _service(settings: Settings) -> Findings:
    yield Finding("time zone", "ok", f"{settings.timezone or machines_zone()}, unless /timezone has set another")
    yield _judged(
        "PIN",
        Lock(settings.data_dir).has_pin(),
        "set",
        "none, so /unlock cannot open the lock",
        "Run friday pin.",
        "note",
    )
    if unit.unit_path().exists():
        yield _judged(
            "lingering",
            unit.lingers(),
            "on",
            "off, so FRIDAY stops at logout",
            f"Run: sudo loginctl enable-linger {getpass.getuser()}",
        )
    try:
        with Connection() as connection:
            report = connection.ask(op="status")
    except NotRunning:
        installed = unit.unit_path().exists()
        yield Finding(
            "service",
            "fault" if installed else "note",
            "not running",
            "See friday service logs." if installed else "Run friday service install.",
        )
        return
    ailing = [f"{actor['name']} ({actor['last_error']})" for actor in report["actors"] if actor["state"] == "failed"]
    yield _judged(
        "service",
        not ailing,
        f"running, pid {report['pid']}",
        f"failing: {', '.join(ailing)}",
        "See friday service logs.",
    )
    # Many sandboxing options imply this flag, and systemctl does not show that.
    with contextlib.suppress(OSError):
        barred = re.search(r"NoNewPrivs:\s*1", Path(f"/proc/{report['pid']}/status").read_text())
        fix = "Remove NoNewPrivileges and the other sandboxing options from its unit (systemctl --user cat friday)."
        yield _judged(
            "sudo", not barred, "nothing keeps the service from using it", "the service may not gain privileges", fix
        )


_CHECKS: tuple[Callable[[Settings], Findings], ...] = (
    machine_findings,
    _telegram,
    _providers,
    _looking,
    _mcp_servers,
    _other_services,
    _hosts,
    _listener,
    _models,
    _storage,
    _service,
)


def _findings_of(check: Callable[[Settings], Findings], settings: Settings) -> list[Finding]:
    found: list[Finding] = []
    try:
        found.extend(check(settings))
    except Exception as error:  # noqa: BLE001 - reported, so that the other checks still show
        subject = check.__name__.removesuffix("_findings").replace("_", " ").strip()
        found.append(Finding(subject, "fault", f"I could not check this ({describe(error)})"))
    return found


def examine() -> list[Finding]:
    settings, faults = read_settings()
    if faults:
        return [Finding("settings", "fault", fault.text, "Correct that, or run friday init.") for fault in faults]
    redact = Redactor(settings.secrets())
    with ThreadPoolExecutor(len(_CHECKS)) as threads:
        groups = threads.map(lambda check: _findings_of(check, settings), _CHECKS)
        found = [replace(finding, detail=redact(finding.detail)) for group in groups for finding in group]
    return [Finding("settings", "ok", f"read from {settings.config_dir}"), *found]
