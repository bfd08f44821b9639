"""The web commands, and a large file over MTProto."""

import contextlib
import random
import threading
import time

from ops.measure.tools import median_ms, reply_seconds, report, running, tree_pss_mb
from tests.support.mtproto import Mtproto
from tests.support.process import NOWHERE, eventually
from tests.support.sites import Site, article, searxng


def slow_site():
    def page(number):
        pick = random.Random(number)
        words = ["harbour", "tide", "keeper", "granite", "storm", "lamp", "island", "ferry", "winter", "signal"]
        text = "</p><p>".join(" ".join(pick.choices(words, k=60)).capitalize() + "." for _ in range(100))
        content = article(
            f"Page {number}", f"The lighthouse is {number}0 metres tall. {text}", [f"/{n}" for n in range(5)]
        )
        return lambda request: (time.sleep(0.3), request.answer(content, headers={"Content-Type": "text/html"}))

    site = Site({f"/{number}": page(number) for number in range(5)})
    site.pages["/search"] = searxng([f"{site.url}/{number}" for number in range(5)])
    return site


def run():
    with (
        slow_site() as site,
        running(search_url=site.url, web_private_hosts="127.0.0.1", worker_idle_seconds=1) as (friday, telegram),
    ):

        def quick():
            return reply_seconds(telegram, "/quick how tall is the lighthouse?", "Sources")

        def after_idle():
            eventually(lambda: not any(friday.status()[name]["pid"] for name in ("web", "rag")))
            return quick()

        report("/quick, five 40 KB pages of 300 ms, after idle", median_ms(after_idle, 5), "ms", "goal 1000")
        report("  with the workers running", median_ms(quick, 5), "ms", "goal 1000")
        for text, expected in (
            ("/web tide", "About"),
            (f"/fetch {site.url}/1", "metres"),
            ("/fast tide", "Sources"),
            ("/deep tide", "Saved"),
            (f"/crawl {site.url}/0 tall", "Read 5"),
        ):
            report(text.split()[0], median_ms(lambda: reply_seconds(telegram, text, expected), 3), "ms")
    with running(start=False) as (friday, telegram), contextlib.closing(Mtproto(telegram)) as server:
        friday.start(telegram_api_url=NOWHERE, **server.settings)

        def help_seconds():
            time.sleep(0.02)
            sent = telegram.say("/help")
            return telegram.expect("/status", sent).at - sent.at

        report("/help over MTProto", median_ms(help_seconds, 30), "ms")
        report("  idle memory (PSS)", idle := tree_pss_mb(friday.process.pid), "MB")
        peak, done = [idle], threading.Event()

        def sample():
            while not done.wait(0.05):
                peak.append(tree_pss_mb(friday.process.pid))

        sent = telegram.upload("big", random.Random(1).randbytes(1 << 20) * 200, "/put ~/big")
        threading.Thread(target=sample).start()
        took = telegram.expect("Saved", sent, timeout=300).at - sent.at
        done.set()
        report(f"a 200 MB download, in {took:.1f} s, adds", max(peak) - idle, "MB", "goal 50")
