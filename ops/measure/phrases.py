"""How well requests are understood with no model: casual ones, and CLINC150's if SAMPLES names a folder with them."""

import contextlib
import csv
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from actors.common.settings import Settings
from actors.router.dry_run import DryRun
from actors.router.rules import Rules
from friday.tree import catalogue
from ops.measure.tools import report
from tests.support.hub import minilm

# CLINC150's labels are older than these tools, and call the requests for them unrelated.
NEWER_TOOLS = {"show_list", "add_to_list", "tick_off", "clear_list", "convert_units", "split_bill"}


def samples():
    folder = os.environ.get("SAMPLES")
    if not folder:
        print("  (set SAMPLES to measure on public data; see docs/benchmarks.md)")
    return Path(folder) if folder else None


def lines_of(path):
    with open(path, newline="") as file:
        return [
            row for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row[1:] not in ([], ["tool"])
        ]


def acts_untapped(rules, text, tool):
    effects = rules.catalogue.by_name[tool].effects
    return bool((effects.changes or effects.stores) and effects.changes.name != "MACHINE" and rules.match(text))


def score(dry_run, name, rows, goal, excused=()):
    """A label may name several tools, of which any is right."""
    rules, tally, misses = Rules(catalogue()), Counter(), []
    for text, label in rows:
        found = dry_run.route(text)
        wanted, tool = label.split("|"), found["tool"]
        if label == "none" and tool in excused:
            tally["excused"] += 1
        elif label == "none":
            tally.update(unrelated=1, fired=bool(tool), offered=bool(found["choices"]))
            if tool and acts_untapped(rules, text, tool):
                tally["untapped"] += 1
                misses.append(f"with no tap > {tool}: {text}")
        else:
            is_offered = bool({tool, *found["choices"]} & set(wanted))
            tally.update(asked=1, right=tool in wanted, reached=is_offered, wrong=tool not in (None, *wanted))
        if (tool or "none") not in wanted and tool not in excused:
            misses.append(f"{label} > {tool or found['choices']}: {text}")
    print(f"  {name}: {tally['asked']} requests, {tally['unrelated']} unrelated lines, {tally['excused']} left out")
    report("  right tool", 100 * tally["right"] / tally["asked"], "%", f"goal {goal}")
    report("  counting buttons", 100 * tally["reached"] / tally["asked"], "%", "goal 95")
    report("  wrong tool", 100 * tally["wrong"] / tally["asked"], "%")
    report("  unrelated, fired", 100 * tally["fired"] / tally["unrelated"], "%", "goal at most 1.5")
    report("  unrelated, got buttons", 100 * tally["offered"] / tally["unrelated"], "%")
    report("  unrelated, would act with no tap", tally["untapped"], "lines", "goal 0")
    if os.environ.get("SHOW_MISSES"):
        print(*sorted(misses), sep="\n")


def milliseconds(work, *args):
    began = time.perf_counter()
    work(*args)
    return 1000 * (time.perf_counter() - began)


def speed(settings, rows):
    rules = Rules(catalogue())
    rules.compile()
    report("exact rules, a line that none matches", median(milliseconds(rules.match, row[0]) for row in rows), "ms")
    cold = []
    for _ in range(5):
        with contextlib.closing(DryRun(catalogue(), settings)) as dry_run:
            cold.append(milliseconds(dry_run.guesser.guess, "how stressed is the box", rules))
            warm = sorted(milliseconds(dry_run.guesser.guess, row[0], rules) for row in rows)
    report("classifier, cold", median(cold), "ms", "goal 600")
    report("classifier, warm", median(warm), "ms", f"goal 15; 99th percentile {warm[len(warm) * 99 // 100]:.1f}")


def run():
    casual = lines_of(Path(__file__).with_name("casual_requests.tsv"))
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(Path(folder), Path(folder), embedding_model=str(minilm()))
        with contextlib.closing(DryRun(catalogue(), settings)) as dry_run:
            report("learning from the examples, once", milliseconds(dry_run.route, "how stressed is the box"), "ms")
            score(dry_run, "casual requests", casual, 85)
            if public := samples():
                unread = lines_of(public / "phrases/clinc150-train.tsv")[1::2]
                score(dry_run, "CLINC150, lines not read", unread, 90, NEWER_TOOLS)
        speed(settings, casual)
        with contextlib.closing(
            DryRun(catalogue(), Settings(Path(folder), Path(folder), embedding_model="off"))
        ) as dry_run:
            score(dry_run, "casual requests, before the model is downloaded", casual, "none")
