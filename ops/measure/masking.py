"""How much ordinary text the masking spoils, and how long it takes."""

import gzip
import sysconfig
import time
from pathlib import Path

from actors.common.text.redaction import Redactor
from ops.measure.tools import report


def sources(folder, *suffixes):
    """Test folders are left out, since they hold made-up credentials, which are rightly masked."""
    paths = (path for path in sorted(Path(folder).rglob("*")) if path.suffix in suffixes and path.is_file())
    return [path for path in paths if not any("test" in part for part in path.relative_to(folder).parts)]


def corpora():
    library = sources(sysconfig.get_path("stdlib"), ".py")
    return {
        "Python's standard library": [path for path in library if "site-packages" not in path.parts],
        "installed Python packages": sources(sysconfig.get_path("purelib"), ".py")[::3],
        "C headers": sources("/usr/include", ".h")[::3],
        "logs": sources("/var/log", ".log"),
        "changelogs": sorted(Path("/usr/share/doc").glob("*/changelog*.gz"))[::3],
    }


def text_of(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode(errors="replace")


def run(show=False):
    redact = Redactor()
    for name, paths in corpora().items():
        lines = spoiled = characters = seconds = 0
        for text in map(text_of, paths):
            start = time.perf_counter()
            masked = redact.strictly(text)
            seconds += time.perf_counter() - start
            kept = set(masked.splitlines())
            changed = [line for line in text.splitlines() if line not in kept]
            lines += text.count("\n")
            spoiled += len(changed)
            characters += len(text)
            if show and changed:
                print(*(line.strip()[:150] for line in changed), sep="\n")
        if lines:
            report(f"{name}: changed, of {lines:,} lines", 100 * spoiled / lines, "%")
            report("  speed", characters / seconds / 1e6, "MB/s")


if __name__ == "__main__":
    run(show=True)
