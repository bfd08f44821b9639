"""A small line chart of the machine's load. It is drawn in a worker, so that Pillow does not stay in memory."""

from PIL import Image, ImageDraw

from supervisors.job import Job

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 64, 696, 20, 360
_COLOURS = {"disk": "#2ea043", "memory": "#1f6feb", "cpu": "#e5484d"}


def _height_of(percent: float) -> int:
    return round(BOTTOM - percent * (BOTTOM - TOP) / 100)


class Chart(Job):
    def draw(self, series: dict[str, list[float]], first_time: str, last_time: str, path: str) -> None:
        """Each series has two or more percentages."""
        image = Image.new("RGB", (WIDTH, HEIGHT), "white")
        pen = ImageDraw.Draw(image)

        def label(x: int, y: int, text: str, anchor: str) -> None:
            pen.text((x, y), text, "#555555", anchor=anchor, font_size=18)

        for percent in range(0, 101, 25):
            y = _height_of(percent)
            pen.line((LEFT, y, RIGHT, y), "#dddddd")
            label(LEFT - 8, y, f"{percent}%", "rm")
        label(LEFT, BOTTOM + 14, first_time, "lt")
        label(RIGHT, BOTTOM + 14, last_time, "rt")
        for name, colour in _COLOURS.items():
            step = (RIGHT - LEFT) / (len(series[name]) - 1)
            points = [(LEFT + index * step, _height_of(percent)) for index, percent in enumerate(series[name])]
            pen.line(points, colour, width=3, joint="curve")
        image.save(path, "PNG")
