"""A grouped answer as bars, wide enough to read on a phone."""

import unicodedata

from PIL import Image, ImageDraw

from actors.common.text.formatting import clip
from actors.rag.sheets.figures import Chart

WIDTH, ROW_HEIGHT, TOP = 800, 40, 64
LEFT, RIGHT = 250, 630
_LONGEST_LABEL = 20


def _drawable(text: str) -> str | None:
    """The built-in font has only plain Latin letters."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return bare if bare.isascii() else None


def draw(chart: Chart, path: str) -> None:
    image = Image.new("RGB", (WIDTH, TOP + ROW_HEIGHT * len(chart.bars) + 16), "white")
    pen = ImageDraw.Draw(image)
    pen.text((16, 18), _drawable(clip(chart.title.replace("×", "x"), 64)) or "", "#222222", font_size=24)
    values = [0, *(value for _, value, _ in chart.bars)]
    scale = (RIGHT - LEFT) / (max(values) - min(values) or 1)
    zero = LEFT - min(values) * scale
    for number, (label, value, text) in enumerate(chart.bars):
        middle = TOP + ROW_HEIGHT * number + ROW_HEIGHT // 2
        name = _drawable(clip(label, _LONGEST_LABEL)) or f"line {number + 1}"
        pen.text((LEFT - 12, middle), name, "#333333", anchor="rm", font_size=20)
        start, end = sorted((zero, zero + value * scale))
        pen.rectangle((start, middle - 13, end, middle + 13), "#1f6feb" if value >= 0 else "#e5484d")
        pen.text((end + 8, middle), text.encode("ascii", "ignore").decode(), "#333333", anchor="lm", font_size=20)
    image.save(path, "PNG")
