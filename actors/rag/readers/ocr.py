"""Reading pictures of text, with the `ocr` extra."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from actors.common.runtime.extras import is_installed
from actors.rag.limits import MOST_OCR_PAGES
from actors.rag.readers.blocks import NEEDS_OCR, Source, Text, Unreadable
from actors.rag.readers.markup import unwrapped

# Degrees. A smaller tilt moves no word to another line.
_LEVEL = 0.3
_SURELY_UPRIGHT = 0.93


@functools.cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR
    except ImportError as error:
        raise Unreadable(f"needs OCR, which does not load ({error})") from None
    return RapidOCR(params={"Global.log_level": "error"})


def _slope(boxes: Any) -> float:
    """In degrees from -45 to 135, that of the long sides of the boxes. Long boxes count for more."""
    across, down = boxes[:, 1] - boxes[:, 0], boxes[:, 3] - boxes[:, 0]
    is_lying = np.hypot(*across.T) >= np.hypot(*down.T)
    sides = np.where(is_lying[:, None], across, down)
    slopes = (np.degrees(np.arctan2(sides[:, 1], sides[:, 0])) + 45) % 180 - 45
    order = np.argsort(slopes)
    weights = np.cumsum(np.hypot(*sides.T)[order] ** 2)
    return float(slopes[order][np.searchsorted(weights, weights[-1] / 2)])


def _turned(image: Any, degrees: float) -> Any:
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=image.getpixel((0, 0)))


def _recognised(image: Any) -> Any:
    # The engine would turn each line over by itself, and hide that the page is upside down.
    return _engine()(image, use_det=True, use_cls=False, use_rec=True)


def _certainty(found: Any) -> float:
    return float(np.average(found.scores, weights=[len(text) + 1 for text in found.txts])) if found.txts else 0


def _upright(image: Any) -> Any:
    """What the engine finds once the page is level and the right way up."""
    boxes = _engine()(image, use_det=True, use_cls=False, use_rec=False).boxes
    if boxes is not None and len(boxes) and abs(slope := _slope(np.array(boxes, float))) > _LEVEL:
        image = _turned(image, slope)
    found = _recognised(image)
    if _certainty(found) > _SURELY_UPRIGHT and len(found.txts) > 0.8 * len(boxes if boxes is not None else ()):
        return found
    return max(found, _recognised(image.rotate(180)), key=lambda each: _certainty(each) * len(each.txts or ()) ** 0.2)


def lines_of(image: Any) -> list[str]:
    """Boxes at the same height make one line, which keeps a receipt's prices beside its items."""
    found = _upright(image.convert("RGB"))
    boxes = sorted(zip(found.boxes, found.txts, strict=True), key=lambda box: box[0][:, 1].mean()) if found.txts else []
    rows: list[tuple[float, list[tuple[float, str]]]] = []
    for box, text in boxes:
        middle, height = box[:, 1].mean(), np.ptp(box[:, 1])
        if not (rows and middle - rows[-1][0] < height / 2):
            rows.append((middle, []))
        rows[-1][1].append((box[:, 0].min(), text))
    return [" ".join(text for _, text in sorted(cells)) for _, cells in rows]


def read_image(source: Source) -> Iterator[Text]:
    if not is_installed("ocr"):
        raise Unreadable(f"is a picture. {NEEDS_OCR}")
    if source.is_skimmed:
        raise Unreadable("is a picture")
    with Image.open(source.path) as image:
        pages = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
        for number, page in enumerate(pages, 1):
            source.progress(f"picture {number}")
            if not source.allowance.take_scan():
                source.warn(f"I scan at most {MOST_OCR_PAGES} pages.")
                return
            for _, paragraph in unwrapped(lines_of(ImageOps.exif_transpose(page))):
                yield Text(paragraph, f"p. {number}" if image.format == "TIFF" else "")
