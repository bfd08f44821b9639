"""Start-up, /help and idle memory, beside doit-fm and nanobot, taking turns.

The peers have outside addresses built in, so this runs in a network namespace that has only loopback.
"""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import parse_qsl

from ops.measure.tools import (
    DOIT_FM,
    LenientTelegram,
    doit_fm,
    median_ms,
    peer_process,
    peer_python,
    reply_seconds,
    report,
    round_trip_ms,
    running,
    tree_pss_mb,
)
from tests.support.process import NOWHERE
from tests.support.telegram import OWNER, TOKEN

NANOBOT = ("nanobot-ai==0.5.0", "python-telegram-bot[socks,webhooks]==22.*", "python-socks[asyncio]<3")
NANOBOT_LAUNCHER = """
import sys, telegram.ext
url, builder = sys.argv[1], telegram.ext.Application.builder
telegram.ext.Application.builder = lambda: builder().base_url(url + "/bot").base_file_url(url + "/file/bot")
import nanobot.cli.entry
sys.argv = ["nanobot", "gateway"]
nanobot.cli.entry.main()
"""


class FormTelegram(LenientTelegram):
    """nanobot sends forms, and its library wants whole objects back."""

    def serve(self, request):
        sent = dict(parse_qsl(request.body.decode()))
        request.fields = lambda: {name: decoded(value) for name, value in sent.items()}
        super().serve(request)

    def api_getMe(self, request):
        return {**super().api_getMe(request), "first_name": "bot"}

    def api_deleteWebhook(self, request, **_):
        return True

    api_setMyCommands = api_deleteWebhook

    def push(self, update):
        update["message"]["from"] |= {"first_name": "owner", "is_bot": False}
        update["message"]["entities"] = [{"type": "bot_command", "offset": 0, "length": len("/help")}]
        super().push(update)


def decoded(value):
    with contextlib.suppress(ValueError):
        return json.loads(value)
    return value


@contextlib.contextmanager
def nanobot():
    with tempfile.TemporaryDirectory() as home, FormTelegram() as telegram:
        config = {
            "agents": {"defaults": {"model": "m", "provider": "custom"}},
            "providers": {"custom": {"apiKey": "none", "apiBase": NOWHERE}},
            "channels": {"telegram": {"enabled": True, "token": TOKEN, "allowFrom": [str(OWNER)]}},
        }
        Path(home, ".nanobot").mkdir()
        Path(home, ".nanobot/config.json").write_text(json.dumps(config))
        command = [peer_python(*NANOBOT), "-c", NANOBOT_LAUNCHER, telegram.url]
        with peer_process(command, home) as process:
            yield process, telegram


@contextlib.contextmanager
def friday():
    with running(start=False) as (ours, telegram):
        yield ours.launch(entry="friday").process, telegram


# How each is launched, and a word of its help.
PROGRAMS = {"FRIDAY": (friday, "/status"), "doit-fm": (doit_fm, "Commands"), "nanobot": (nanobot, "/new")}


def first_reply(launch, word):
    with launch() as (_, telegram):
        sent = telegram.say("/help")
        return telegram.expect(word, sent).at - sent.at


def compare():
    starts = {name: [] for name in PROGRAMS}
    for _ in range(9):
        for name, program in PROGRAMS.items():
            starts[name].append(first_reply(*program))
    for name, (launch, word) in PROGRAMS.items():
        report(f"{name}: start to first reply", 1000 * statistics.median(starts[name]), "ms", "goal 280")
        with launch() as (process, telegram):
            telegram.ask("/help", word)
            time.sleep(5)
            report("  idle memory (PSS)", tree_pss_mb(process.pid), "MB", "goal 36")
            whole = median_ms(lambda: reply_seconds(telegram, "/help", word), 100)
        with LenientTelegram() as bare:
            report("  /help, beyond one round trip", whole - round_trip_ms(bare), "ms", "goal 2.5")


def run():
    peer_python(DOIT_FM)
    peer_python(*NANOBOT)
    inside = 'ip link set lo up && exec "$0" -m ops.measure.peers'
    subprocess.run(["unshare", "--net", "--map-root-user", "sh", "-c", inside, sys.executable], check=True)


if __name__ == "__main__":
    compare()
