"""Optional parts."""


def install_hint(extra: str) -> str:
    return f"install the {extra} extra: in FRIDAY's folder, run ops/install {extra} (or pip install '.[{extra}]')"
