"""What the benchmarks share."""

import contextlib
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.process import ROOT, Friday
from tests.support.telegram import OWNER, TOKEN, Telegram


def report(name, value, unit, goal=""):
    print(f"  {name:<58}{value:>10.4g} {unit:<4} {goal}", flush=True)


@contextlib.contextmanager
def running(start=True, **settings):
    with tempfile.TemporaryDirectory() as folder, Telegram() as telegram:
        friday = Friday(folder, telegram)
        try:
            yield friday.start(entry="friday", **settings) if start else friday, telegram
        finally:
            friday.close()


def reply_seconds(telegram, text, expected, **extra):
    """From the update being offered to the reply arriving, on the server's clock."""
    telegram.until(lambda: telegram.polls_open and not telegram.updates)
    time.sleep(0.02)
    sent = telegram.say(text, **extra)
    return telegram.expect(expected, sent, timeout=120).at - sent.at


def cli_seconds(friday, *arguments):
    start = time.perf_counter()
    friday.cli(*arguments)
    return time.perf_counter() - start


def median_ms(measure, times):
    return 1000 * statistics.median(measure() for _ in range(times))


def round_trip_ms(telegram):
    """One sendMessage on an open connection, from the barest client."""
    connection = http.client.HTTPConnection(telegram.url.removeprefix("http://"))
    body = json.dumps({"chat_id": OWNER + 1, "text": "x", "link_preview_options": {"is_disabled": True}})

    def once():
        time.sleep(0.02)
        start = time.perf_counter()
        connection.request("POST", f"/bot{TOKEN}/sendMessage", body.encode())
        connection.getresponse().read()
        return time.perf_counter() - start

    with contextlib.closing(connection):
        return median_ms(once, 50)


def tree_pss_mb(pid):
    process = psutil.Process(pid)
    return sum(member.memory_full_info().pss for member in (process, *process.children(recursive=True))) / 2**20


def keeper_pss_mb(friday):
    children = psutil.Process(friday.process.pid).children()
    return sum(child.memory_full_info().pss for child in children if "friday-keeper" in child.cmdline()) / 2**20


def idle_cpu_percent(pid, seconds=30):
    """Of the whole process tree."""
    pids = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]

    def used():
        paths = (path for member in pids for path in Path(f"/proc/{member}/task").glob("*/schedstat"))
        return sum(int(path.read_text().split()[0]) for path in paths) / 1e9

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds


def peer_python(requirement, *others):
    """The interpreter of an environment that holds one peer and nothing of ours."""
    venv = ROOT / f".venv-{requirement.split('=')[0].split('[')[0]}"
    if not (venv / ".ready").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-qq", requirement, *others], check=True)
        (venv / ".ready").touch()
    return venv / "bin/python"


@contextlib.contextmanager
def peer_process(command, home):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={"HOME": home, "PATH": "/usr/bin:/bin"}, cwd=home, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


DOIT_FM = "doit-fm==3.0.6"
DOIT_LAUNCHER = """
import sys
import doit_fm.bot, doit_fm.cli, doit_fm.store
telegram, model, token, owner = sys.argv[1:]
settings = dict(telegram_token=token, telegram_user_id=int(owner),
    ai_provider="openai", ai_model="m", ai_api_key="sk-test-model-key",
                ai_base_url=model, setup_complete="true")
for name, value in settings.items():
    doit_fm.store.get_store().set(name, value)
doit_fm.bot.TelegramAPI.BASE = telegram + "/bot{token}/{method}"
sys.argv = ["doit", "run"]
doit_fm.cli.main()
"""


class LenientTelegram(Telegram):
    """Without the one rule that is FRIDAY's own."""

    def _write(self, message, text, **fields):
        super()._write(message, text, **{**fields, "link_preview_options": {"is_disabled": True}})

    def api_sendMessage(self, request, chat_id, **fields):
        return super().api_sendMessage(request, int(chat_id), **fields)


@contextlib.contextmanager
def doit_fm(model_url="http://127.0.0.1:9"):
    python = peer_python(DOIT_FM)
    with tempfile.TemporaryDirectory() as home, LenientTelegram() as telegram:
        command = [python, "-c", DOIT_LAUNCHER, telegram.url, model_url, TOKEN, str(OWNER)]
        with peer_process(command, home) as process:
            yield process, telegram
