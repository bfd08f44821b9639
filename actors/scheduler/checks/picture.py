"""A picture of response times and outages. It is drawn in a worker, so that Pillow does not stay in memory."""

import unicodedata
from typing import Any

from PIL import Image, ImageDraw

from supervisors.job import Job

WIDTH, LEFT, RIGHT = 720, 20, 700
ROW_HEIGHT, BARS_TOP, BARS_HEIGHT = 104, 36, 56
FOOTER = 36
_UP, _DOWN, _UNWATCHED, _INK = "#2ea043", "#e5484d", "#eeeeee", "#333333"


class Picture(Job):
    def draw(self, rows: list[dict[str, Any]], first_time: str, last_time: str, path: str) -> None:
        """Each row has a label and, for each stretch of time, the mean response and the uptime, or None."""
        height = ROW_HEIGHT * len(rows) + FOOTER
        image = Image.new("RGB", (WIDTH, height), "white")
        pen = ImageDraw.Draw(image)
        for number, row in enumerate(rows):
            _draw_row(pen, number * ROW_HEIGHT, row)
        for x, text, anchor in ((LEFT, first_time, "lt"), (RIGHT, last_time, "rt")):
            pen.text((x, height - FOOTER), text, _INK, anchor=anchor, font_size=18)
        image.save(path, "PNG")


def _draw_row(pen: ImageDraw.ImageDraw, top: int, row: dict[str, Any]) -> None:
    """Green is as high as the response took. Red comes down from the top, as far as the check failed."""
    slowest = max(filter(None, row["millis"]), default=0)
    pen.text((LEFT, top + 10), _drawable(row["label"]), _INK, font_size=20)
    if slowest:
        scale = f"up to {slowest:.0f} ms" if slowest < 10_000 else f"up to {slowest / 1000:.0f} s"
        pen.text((RIGHT, top + 12), scale, _INK, anchor="ra", font_size=16)
    ceiling, floor = top + BARS_TOP, top + BARS_TOP + BARS_HEIGHT
    pen.rectangle((LEFT, ceiling, RIGHT, floor), _UNWATCHED)
    step = (RIGHT - LEFT) / len(row["percents"])
    for place, (millis, percent) in enumerate(zip(row["millis"], row["percents"], strict=True)):
        left, right = LEFT + place * step, LEFT + (place + 1) * step - (2 if step > 8 else 0)
        if millis or percent:
            share = millis / slowest if millis else 0.1 if slowest else 1
            pen.rectangle((left, floor - max(share * BARS_HEIGHT, 3), right, floor), _UP)
        if percent is not None and percent < 100:
            pen.rectangle((left, ceiling, right, ceiling + max((1 - percent / 100) * BARS_HEIGHT, 8)), _DOWN)


def _drawable(label: str) -> str:
    """Pillow's own font has little beyond ASCII. The check's number still says which it is."""
    plain = unicodedata.normalize("NFKD", label.replace("•", "*"))
    return "".join(letter for letter in plain if not unicodedata.combining(letter)).encode("ascii", "replace").decode()
