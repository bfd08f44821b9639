"""How well the rules route: on CLINC150, if SAMPLES names a folder that has it, and on this project's own lines."""

import csv
import os
from collections import Counter
from pathlib import Path

from actors.router.rules import Rules
from friday.tree import catalogue
from ops.measure.tools import report


def samples():
    folder = os.environ.get("SAMPLES")
    if not folder:
        print("  (set SAMPLES to measure on public data; see docs/benchmarks.md)")
    return Path(folder) if folder else None


def run():
    if not (folder := samples()):
        return
    rules, tools = Rules(catalogue()), catalogue().by_name
    with open(folder / "phrases/clinc150-train.tsv", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    for name, half in (("lines read while writing the rules", rows[::2]), ("lines not read", rows[1::2])):
        right, total, misses = Counter(), Counter(), []
        for text, wanted in half:
            found = rules.match(text)
            total[wanted] += 1
            right[wanted] += (found.tool.name if found else "none") == wanted
            if (found.tool.name if found else "none") != wanted:
                misses.append(f"{wanted} > {found and found.tool.name}: {text}")
        scope = [tool for tool in total if tool in tools]
        print(f"  {name}: " + ", ".join(f"{tool} {right[tool]}/{total[tool]}" for tool in scope))
        report(
            "  in scope, right tool", 100 * sum(right[t] for t in scope) / sum(total[t] for t in scope), "%", "goal 80"
        )
        report("  out of scope, fired", 100 - 100 * right["none"] / total["none"], "%", "goal at most 0.5")
        if os.environ.get("SHOW_MISSES") and half[0] is rows[0]:
            print(*(miss for miss in misses if miss.split()[0] in (*scope, "none")), sep="\n")
