"""Plain-language requests, by rule and by model."""

import json

from ops.measure.tools import doit_fm, median_ms, reply_seconds, report, running
from tests.support.model import Model

LOCAL = {
    "calculate 847 * 23": "19481",
    "how's my system?": "Load",
    "what's using all my CPU?": "Top",
    "what is using all my memory?": "Top",
    "what time is it in Tokyo?": "JST",
    "how much disk space is left?": "free of",
    "what's my local IP?": "",
    "note that the bins go out on Tuesday": "Saved",
    "list the files in /etc": "items",
    "read /etc/passwd": "root",
    "pip list": "pykka",
}


def run():
    with Model() as model, running(**model.settings()) as (friday, telegram):
        reply_seconds(telegram, "!sleep 1", "[exit")
        for text, expected in LOCAL.items():
            first = 1000 * reply_seconds(telegram, text, expected)
            report(
                text,
                median_ms(lambda: reply_seconds(telegram, text, expected), 15),
                "ms",
                f"goal 50; first use {first:.0f}",
            )
        reply_seconds(telegram, "/clear", "forgotten")
        reply_seconds(telegram, "why is the sky blue?", "Unscripted")
        report("first request to the model", model.sizes[0] / 1000, "KB", "goal 6")
        report(
            "a model turn, beyond the model's time",
            median_ms(lambda: reply_seconds(telegram, "and why?", "Unscripted"), 50),
            "ms",
            "goal 20",
        )
        (folder := friday.home / "many").mkdir()
        for number in range(100_000):
            (folder / f"file{number}.txt").write_text(f"text {number}\n")
        for text, expected in (
            ("/ls many", "100,000"),
            ("find files named *99999.txt", "1 match"),
            ("which files contain absent", "0 match"),
        ):
            report(f"100,000 files: {text}", median_ms(lambda: reply_seconds(telegram, text, expected), 3), "ms")
    with Model() as model, doit_fm(model.url) as (_, telegram):
        model.delay = 0.8
        for text, tool, args in (
            ("calculate 847 * 23", "calculate", {"expression": "847*23"}),
            ("how's my system?", "system_health", {}),
        ):
            model.otherwise = json.dumps({"tool": tool, "args": args, "description": "", "confirm": False})
            expected = "19481" if args else "CPU"
            report(
                f"doit-fm, 800 ms model: {text}", median_ms(lambda: reply_seconds(telegram, text, expected), 3), "ms"
            )
