import importlib
import os
import platform
import sys

SECTIONS = (
    "peers",
    "core",
    "round_trips",
    "machines",
    "phrases",
    "requests",
    "model",
    "documents",
    "speech",
    "automation",
    "agents",
    "monitoring",
    "web",
    "everything",
    "masking",
    "patterns",
)

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"No section {min(unknown)}. There are: {', '.join(SECTIONS)}")
print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores. Times are medians.")
for section in sys.argv[1:] or SECTIONS:
    print(section)
    importlib.import_module(f"ops.measure.{section}").run()
