"""Loading libraries without the parts that FRIDAY never calls, which would cost start-up time and memory."""

import importlib
import sys
from types import ModuleType


def import_without(library: str, unwanted: dict[str, ModuleType | None]) -> None:
    """None makes a module look uninstalled. Anything else can still import the real one afterwards."""
    hidden = {name: stand_in for name, stand_in in unwanted.items() if name not in sys.modules}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        importlib.import_module(library)
    finally:
        for name in hidden:
            del sys.modules[name]


def import_libraries() -> None:
    # FRIDAY packs nothing but zip files.
    import_without("shutil", {"bz2": None, "lzma": None})
    import_without("msgspec", {"typing_extensions": None})
    # It logs and makes requests from threads alone.
    import_without("structlog", {"asyncio": ModuleType("asyncio")})
    import_without("httpcore", {"anyio": None, "trio": None})
