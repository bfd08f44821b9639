"""A small line chart as a PNG, with no imaging library to keep in memory."""

from collections.abc import Sequence

from actors.tools.load import Minute

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 400, 64, 696, 20, 360
_SERIES = {"disk": b"\x2e\xa0\x43", "memory": b"\x1f\x6f\xeb", "cpu": b"\xe5\x48\x4d"}
LEGEND = "🔴 CPU  🔵 memory  🟢 disk"
# Three dots wide and five high: one octal digit a row.
_GLYPHS = dict(
    zip(
        "0123456789:%",
        ["75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717", "02020", "51245"],
        strict=True,
    )
)


class _Canvas:
    def __init__(self) -> None:
        self.pixels = bytearray(b"\xff" * (3 * WIDTH * HEIGHT))

    def fill(self, x: int, y: int, width: int, height: int, colour: bytes) -> None:
        for row in range(y, y + height):
            self.pixels[3 * (row * WIDTH + x) : 3 * (row * WIDTH + x + width)] = colour * width

    def write(self, x: int, y: int, text: str) -> None:
        for place, character in enumerate(text):
            for row, dots in enumerate(_GLYPHS.get(character, "")):
                for column in (column for column in range(3) if int(dots) & 4 >> column):
                    self.fill(x + 12 * place + 3 * column, y + 3 * row, 3, 3, b"\x55\x55\x55")


def draw(minutes: Sequence[Minute], first_time: str, last_time: str) -> bytes:
    from mss.tools import to_png

    def height_of(percent: float) -> int:
        return round(BOTTOM - percent * (BOTTOM - TOP) / 100)

    canvas = _Canvas()
    for percent in range(0, 101, 25):
        canvas.fill(LEFT, height_of(percent), RIGHT - LEFT, 1, b"\xdd\xdd\xdd")
        canvas.write(8, height_of(percent) - 7, f"{percent:>3}%")
    canvas.write(LEFT, BOTTOM + 14, first_time)
    canvas.write(RIGHT - 57, BOTTOM + 14, last_time)
    for name, colour in _SERIES.items():
        previous = height_of(getattr(minutes[0], name))
        for x in range(LEFT, RIGHT):
            index, part = divmod((x - LEFT) * (len(minutes) - 1) / (RIGHT - LEFT), 1)
            before, after = getattr(minutes[int(index)], name), getattr(minutes[int(index) + 1], name)
            y = height_of(before + (after - before) * part)
            canvas.fill(x, min(y, previous) - 1, 2, abs(y - previous) + 3, colour)
            previous = y
    return to_png(bytes(canvas.pixels), (WIDTH, HEIGHT), level=1) or b""
