"""Amounts as people read them. It imports nothing, so that short commands start quickly."""


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """The two largest units: "3 h 20 min"."""
    left = int(seconds)
    parts: list[str] = []
    for name, length in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        amount, left = divmod(left, length)
        if amount or parts:
            parts.append(f"{amount} {name}" if amount else "")
    return " ".join(parts[:2]).strip() or "0 s"


def bar(percent: float) -> str:
    filled = min(max(round(percent / 10), 0), 10)
    return "█" * filled + "░" * (10 - filled)


def size(amount: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if amount < 1000:
            return f"{amount:.1f} {unit}" if unit != "B" and amount < 10 else f"{amount:.0f} {unit}"
        amount /= 1024
    return f"{amount:.1f} TB"
