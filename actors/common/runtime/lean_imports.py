"""Loading libraries without the parts that FRIDAY never calls, which would cost start-up time and memory."""

import gc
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


def hollow(name: str, *classes: str) -> ModuleType:
    """A stand-in that has those names, and nothing behind them."""
    module = ModuleType(name)
    vars(module).update({unused: type(unused, (), {}) for unused in classes})
    return module


def hide_unwanted() -> None:
    """structlog and httpx load these whenever they are installed, at a cost of 0.1 s and 8 MB."""
    for unwanted in ("rich", "httpx._main"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]


def forget(*packages: str) -> None:
    """Free what has done its work. It can still be imported again."""
    loaded = [name for name in sys.modules if any(f"{name}.".startswith(f"{package}.") for package in packages)]
    for name in loaded:
        del sys.modules[name]
        parent, _, child = name.rpartition(".")
        if parent in sys.modules:
            delattr(sys.modules[parent], child)
    if loaded:
        gc.collect()


def import_libraries() -> None:
    # FRIDAY packs nothing but zip files.
    import_without("shutil", {"bz2": None, "lzma": None})
    # No package is run from a zip file.
    import_without("importlib.resources.readers", {"zipfile": hollow("zipfile")})
    # No argument or message is a Decimal.
    import_without("msgspec", {"typing_extensions": None, "decimal": hollow("decimal", "Decimal")})
    # It logs and makes requests from threads alone, and pickles no logger.
    import_without("structlog", {"asyncio": hollow("asyncio"), "pickle": hollow("pickle", "PicklingError")})
    import_without("httpcore", {"anyio": None, "trio": None})
