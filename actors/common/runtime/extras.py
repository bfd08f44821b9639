"""Optional parts."""

import importlib.util

# Each extra, and a module that it brings.
EXTRAS = {"mcp": "mcp", "mtproto": "pyrogram", "ocr": "rapidocr", "speak": "piper", "vosk": "vosk"}


def is_installed(extra: str) -> bool:
    return importlib.util.find_spec(EXTRAS[extra]) is not None


def install_hint(extra: str) -> str:
    return f"install the {extra} extra: in FRIDAY's folder, run ops/install {extra} (or pip install '.[{extra}]')"
