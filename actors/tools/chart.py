"""A small line chart of the machine's load. It is drawn in a worker, so that Pillow does not stay in memory."""

from PIL import Image, ImageDraw

from supervisors.job import Job

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 64, 696, 20, 360
# Seconds. A longer gap between two readings is left blank.
LONGEST_JOINED = 300
_COLOURS = {"disk": "#2ea043", "memory": "#1f6feb", "cpu": "#e5484d"}


def _height_of(percent: float) -> int:
    return round(BOTTOM - percent * (BOTTOM - TOP) / 100)


class Chart(Job):
    def draw(
        self, times: list[float], series: dict[str, list[float]], first_time: str, last_time: str, path: str
    ) -> None:
        """Each series has a percentage for each of two or more times."""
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
        places = [LEFT + (RIGHT - LEFT) * (at - times[0]) / max(times[-1] - times[0], 1) for at in times]
        for name, colour in _COLOURS.items():
            points = list(zip(places, map(_height_of, series[name]), strict=True))
            for index, (x, y) in enumerate(points):
                pen.ellipse((x - 1, y - 1, x + 1, y + 1), colour)
                if index and times[index] - times[index - 1] <= LONGEST_JOINED:
                    pen.line(points[index - 1 : index + 1], colour, width=3)
        image.save(path, "PNG")
