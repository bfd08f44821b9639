"""Replies, idling and the shell."""

import os
import signal
import time

from ops.measure.tools import (
    cli_seconds,
    idle_cpu_percent,
    keeper_pss_mb,
    median_ms,
    reply_seconds,
    report,
    round_trip_ms,
    running,
    tree_pss_mb,
)


def replaced(friday, telegram, number):
    """From the signal to the answer of a command sent right after it."""
    start = time.perf_counter()
    os.kill(friday.status()["shell"]["pid"], number)
    return telegram.ask("!echo back", "back\n[exit 0]").at - start


def prompt(telegram):
    seconds = reply_seconds(telegram, "!read -sp 'Password: '", "Awaiting password")
    telegram.ask("> nothing", "[exit 0]")
    return seconds


def run():
    with running() as (friday, telegram):
        trip = round_trip_ms(telegram)
        report("one API round trip", trip, "ms")
        for text, expected in (("/help", "/status"), ("!true", "[exit 0]"), ("/status", "FRIDAY is")):
            beyond = median_ms(lambda: reply_seconds(telegram, text, expected), 100) - trip
            report(f"{text}, beyond that", beyond, "ms", "" if text == "/status" else "goal 2.5")
        report("idle memory, with a shell and its keeper (PSS)", tree_pss_mb(friday.process.pid), "MB", "goal 44")
        report("  the keeper", keeper_pss_mb(friday), "MB", "goal 8")
        report("idle CPU", idle_cpu_percent(friday.process.pid), "%", "goal 0.2")
        report("password prompt relayed", median_ms(lambda: prompt(telegram), 15), "ms", "goal 300")
        for name, number, goal in (("killed", signal.SIGKILL, 200), ("frozen", signal.SIGSTOP, 3000)):
            seconds = median_ms(lambda: replaced(friday, telegram, number), 9)
            report(f"{name} shell replaced and answering", seconds, "ms", f"goal {goal}")
        for lines in (10_000, 1_000_000):
            report(f"!seq {lines}", median_ms(lambda: reply_seconds(telegram, f"!seq {lines}", "[exit"), 3), "ms")
        for arguments in (["--help"], ["status"], ["chat", "!true"]):
            report(
                f"friday {' '.join(arguments)}",
                median_ms(lambda: cli_seconds(friday, *arguments), 9),
                "ms",
                "" if arguments[1:] else "goal 150",
            )
