"""Each command through Telegram and `friday chat`; then what is left in memory once every feature has been used."""

import re
import time

from ops.measure.tools import cli_seconds, idle_cpu_percent, median_ms, reply_seconds, report, running, tree_pss_mb
from ops.measure.web import slow_site
from tests.support.audio import ogg, spoken
from tests.support.hub import converted_whisper, minilm
from tests.support.model import Model, call
from tests.support.process import eventually
from tests.support.sites import open_meteo

ANSWER = re.compile(r"^[^💭]")
COMMANDS = (
    "/help", "/status", "/health", "/disk", "/ps", "/ip", "/ls", "/docs", "/time Tokyo", "/timezone",
    "/weather Tokyo", "/calc 2^64", "/start", "/help shell", "/settings", "/logs", "/jobs", "/history", "/hosts",
    "/ports", "/du /etc", "/list", "/checks", "/mcp", "/away", "/save",
    "/note milk", "/notes", "/voice", "/remind tea at 5pm", "/reminders", "/goal Read more by 1 June", "/goals",
    "/trigger disk over 99.9%", "/triggers", "/model", "/memory", "/clear", "/audit", "/remote",
    "/cancel", "!git --version",
)  # fmt: skip


def run():
    with slow_site() as site, Model() as model:
        site.pages |= open_meteo() | {"/": b"203.0.113.7"}
        settings = (
            dict.fromkeys(("search_url", "weather_url", "geocoding_url", "public_ip_url"), site.url) | model.settings()
        )
        settings |= {"speech_model": converted_whisper(), "embedding_model": minilm(), "web_private_hosts": "127.0.0.1"}
        with running(worker_idle_seconds=2, **settings) as (friday, telegram):
            time.sleep(1)
            for text in COMMANDS:
                first = 1000 * reply_seconds(telegram, text, ANSWER)
                usual = median_ms(lambda: reply_seconds(telegram, text, ANSWER), 5)
                report(
                    text,
                    usual,
                    "ms",
                    f"first {first:.0f}; friday chat {median_ms(lambda: cli_seconds(friday, 'chat', text), 3):.0f}",
                )
            model.script += [call("system_health"), "**All** is well."]
            telegram.ask("anything I should know?", "All is well")
            telegram.expect(
                "132", telegram.upload(None, ogg(spoken("What is twelve times eleven?")), field="voice"), timeout=60
            )
            telegram.ask("/quick how tall is the lighthouse?", "Sources")
            telegram.ask(f"/crawl {site.url}/0", "Read 5")
            telegram.expect(
                "📄", telegram.upload("a.txt", b"The ferry leaves at nine every morning from the harbour.", "when?")
            )
            telegram.expect_file(telegram.say("!seq 300000"))
            telegram.press(telegram.ask("!top", "PID"), "q")
            telegram.ask("tell me when ~ changes", ANSWER)
            friday.cli("ask", "Anyone?", "--timeout", "0.2")
            eventually(
                lambda: (
                    not any(actor["pid"] for name, actor in friday.status().items() if not name.startswith("shell"))
                ),
                120,
            )
            time.sleep(60)
            report("idle after every feature was used (PSS)", tree_pss_mb(friday.process.pid), "MB", "goal 50")
            report("  CPU", idle_cpu_percent(friday.process.pid), "%", "goal 0.2")
