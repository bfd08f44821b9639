"""Reminders, triggers and remote questions."""

import contextlib
import sqlite3
import statistics
import subprocess
import sys
import time

from ops.measure.tools import cli_seconds, idle_cpu_percent, median_ms, reply_seconds, report, running, tree_pss_mb
from tests.support import discord


def reminders():
    with running() as (friday, telegram), contextlib.closing(sqlite3.connect(friday.data / "friday.db")) as db:
        rows = [(f"chore {n}", time.time() + 86400 + 60 * n) for n in range(10_000)]
        with db:
            db.executemany(
                "INSERT INTO reminders (chat, kind, text, due) VALUES ('telegram:1001', 'reminder', ?, ?)", rows
            )

        def lateness():
            sent = telegram.ask("remind me in 2 seconds to look", "I will remind")
            (due,) = db.execute("SELECT min(due) FROM reminders").fetchone()
            return telegram.expect("⏰", sent).at - time.perf_counter() + time.time() - due

        report("a reminder's delivery after its time, 10,000 stored", median_ms(lateness, 9), "ms", "goal 100")
        for text, expected in (
            ("remind me to call Ann tomorrow at 9", "I will"),
            ("/reminders", "later"),
            ("/reminders 777", "chore"),
        ):
            report(f"  {text}", median_ms(lambda: reply_seconds(telegram, text, expected), 9), "ms")


def triggers():
    with running(start=False) as (friday, _):
        conditions = [f"{gauge} over 99.9%" for gauge in ("disk", "memory", "cpu")] * 3 + ["process absent ends"] * 3
        for number in range(8):
            (friday.home / f"folder{number}").mkdir()
            (friday.home / f"{number}.log").touch()
            conditions += [
                f"~/folder{number} changes",
                f"~/{number}.log matches error",
                f"~/{number}.log changes",
                f"cron {number} 3 1 1 *",
            ]
        conditions += [f"unit web{number} fails" for number in range(6)]
        friday.program("systemctl", r"for name in ${@:4}; do printf 'ActiveState=active\n\n'; done")
        friday.data.mkdir()
        listed = "".join(f"  - {{name: t{n}, when: '{when}'}}\n" for n, when in enumerate(conditions))
        (friday.data / "config.yaml").write_text(f"triggers:\n{listed}")
        friday.start(entry="friday")
        time.sleep(3)
        report(f"idle CPU with {len(conditions)} triggers", idle_cpu_percent(friday.process.pid, 60), "%", "goal 0.2")
        report("  memory (PSS)", tree_pss_mb(friday.process.pid), "MB", "goal 40")


def questions(friday, label, posted, answer, goal):
    times = []
    for number in range(9):
        start = time.perf_counter()
        command = [sys.executable, "-m", "friday", "ask", f"Question {number}?", "-o", "a", "-o", "b"]
        with subprocess.Popen(command, env=friday.env, stdout=subprocess.DEVNULL) as job:
            message = posted(f"Question {number}?")
            shown = time.perf_counter()
            time.sleep(0.2 + number / 9)
            answered = time.perf_counter()
            answer(message)
            job.wait()
            times.append((shown - start, time.perf_counter() - answered))
    report(f"friday ask, {label}: launch to post", 1000 * statistics.median(t[0] for t in times), "ms", "goal 300")
    report(
        "  answer to exit",
        1000 * statistics.median(t[1] for t in times),
        "ms",
        f"slowest {1000 * max(t[1] for t in times):.0f}; goal {goal}",
    )


def run():
    reminders()
    with running() as (friday, telegram):
        questions(friday, "Telegram", telegram.expect, lambda message: telegram.press(message, "b"), 50)
        report("friday notify", median_ms(lambda: cli_seconds(friday, "notify", "x"), 9), "ms")
        friday.stop()
        report("  with no service", median_ms(lambda: cli_seconds(friday, "notify", "x"), 9), "ms")
        with discord.Discord() as board:
            chosen = {
                "CHANNEL": "discord",
                "CHANNEL_ID": discord.CHANNEL,
                "USER_IDS": "7",
                "POLL_INTERVAL_SECONDS": "1",
            }
            friday.env |= {f"FRIDAY_REMOTE_QUESTIONS_{name}": value for name, value in chosen.items()}
            friday.env |= {"FRIDAY_DISCORD_TOKEN": discord.TOKEN, "FRIDAY_DISCORD_API_URL": board.url}
            questions(
                friday, "Discord, no service", board.expect, lambda message: board.say("2", "7"), "one poll, 1000"
            )
    triggers()
