"""Checks, and alerts from outside."""

import contextlib
import http.client
import re
import socket
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from ops.measure.tools import cli_seconds, median_ms, reply_seconds, report, running, tree_pss_mb
from tests.support.nginx import Nginx
from tests.support.process import eventually, free_port, is_listening
from tests.support.sites import Site


def with_triggers(friday, conditions):
    friday.data.mkdir(exist_ok=True)
    listed = "".join(f"  - when: '{when}'\n" for when in conditions)
    (friday.data / "config.yaml").write_text(f"triggers:\n{listed}")
    return friday.start(entry="friday")


def help_times(telegram, seconds):
    times, until = [], time.monotonic() + seconds
    while time.monotonic() < until:
        times.append(1000 * reply_seconds(telegram, "/help", "/status"))
        time.sleep(0.1)
    return statistics.median(times), statistics.quantiles(times, n=100)[98]


def many_checks(scheme, usual_mb):
    with (
        tempfile.TemporaryDirectory() as folder,
        Nginx(Path(folder, "nginx")) as nginx,
        socket.create_server(("127.0.0.1", 0), backlog=1000) as silent,
        running(start=False) as (friday, telegram),
    ):
        port = nginx.serve(days=90 if scheme == "https" else None)
        nginx.start()
        friday.env["SSL_CERT_FILE"] = str(nginx.authority)
        ports = [silent.getsockname()[1] if number % 10 == 0 else port for number in range(200)]
        with_triggers(friday, (f"{scheme}://localhost:{each}/{number} is down" for number, each in enumerate(ports)))
        telegram.expect("20 checks are failing", timeout=120)
        process, sizes = psutil.Process(friday.process.pid), []
        before = sum(process.cpu_times()[:4])
        for _ in range(60):
            time.sleep(1)
            sizes.append(tree_pss_mb(process.pid))
        used = sum(process.cpu_times()[:4]) - before
        report(f"200 {scheme} checks a minute, 20 hanging: CPU", 100 * used / 60, "%", "goal 1")
        report("  most memory added", max(sizes) - usual_mb, "MB", "goal 8")
        median, slow = help_times(telegram, 60)
        report("  /help meanwhile", median, "ms", f"99th percentile {slow:.1f}")
        report("  /checks, with its picture: the first", 1000 * reply_seconds(telegram, "/checks", "Checks:"), "ms")
        report("  later ones", median_ms(lambda: reply_seconds(telegram, "/checks", "Checks:"), 5), "ms")


def outage(interval, hangs):
    """It begins just after a look, which is the worst moment."""
    with Site({"/": b""}) as site, running(start=False) as (friday, telegram):
        with_triggers(friday, [f"{site.url} is down, checked every {interval} s"])
        site.until(lambda: len(site.requests) == 2)
        time.sleep(0.01)
        site.pages["/"] = lambda request: time.sleep(20) if hangs else request.answer(b"", 503)
        began = time.perf_counter()
        took = telegram.expect("🔴", timeout=60).at - began
        report(
            f"{'a hang' if hangs else 'an error'} is told, checking every {interval} s",
            took,
            "s",
            f"goal {2 * interval + 1}",
        )


def inbound(usual_mb):
    port = free_port()
    with running(listen=port) as (friday, telegram):
        eventually(lambda: is_listening(port))
        tokens = [friday.cli("token", "add", name).stdout.strip() for name in ("single", "burst")]
        report("memory added by the listener", tree_pss_mb(friday.process.pid) - usual_mb, "MB")

        def post(text, token):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request("POST", "/alerts", text.encode(), {"Authorization": f"Bearer {token}"})
                assert connection.getresponse().status == 200

        times = []
        for number in range(21):
            time.sleep(1.1)
            began = time.perf_counter()
            post(f"single {number}.", tokens[0])
            times.append(1000 * (telegram.expect(f"single {number}.").at - began))
        report(
            "an inbound alert reaches Telegram", statistics.median(times), "ms", f"slowest {max(times):.1f}; goal 20"
        )
        began = time.perf_counter()
        with ThreadPoolExecutor(20) as senders:
            list(senders.map(lambda number: post(f"alert {number}.", tokens[1]), range(1000)))
        report("1,000 from 20 connections at a time are taken in", time.perf_counter() - began, "s")

        def kept():
            texts = (each.file[1].decode() if each.file else each.text for each in telegram.sent())
            return len({number for text in texts for number in re.findall(r"alert (\d+)\.", text)})

        eventually(lambda: kept() == 1000)
        messages = [each for each in telegram.sent() if each.at > began]
        report(
            "  all arrive, as messages",
            sum(not each.file for each in messages),
            "",
            f"and {sum(bool(each.file) for each in messages)} files",
        )
        telegram.ask("/trigger heartbeat backup misses 1 day", "Trigger set")
        report("friday heartbeat", median_ms(lambda: cli_seconds(friday, "heartbeat", "backup"), 9), "ms")


def run():
    with running() as (friday, telegram):
        time.sleep(2)
        usual_mb = tree_pss_mb(friday.process.pid)
        report("memory with no checks and no listener", usual_mb, "MB")
        median, slow = help_times(telegram, 20)
        report("  /help, with the round trip", median, "ms", f"99th percentile {slow:.1f}")
    for scheme in ("http", "https"):
        many_checks(scheme, usual_mb)
    for interval in (1, 5):
        for hangs in (False, True):
            outage(interval, hangs)
    inbound(usual_mb)
