"""Reading pictures of text, with the `ocr` extra."""

import functools
from collections.abc import Iterator
from typing import Any

from actors.common.runtime.extras import install_hint, is_installed
from actors.rag.readers.blocks import Source, Text, Unreadable
from actors.rag.readers.markup import unwrapped

MISSING = f"To read scans and photos, {install_hint('ocr')}"


def available() -> bool:
    return is_installed("ocr")


@functools.cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR
    except ImportError as error:
        raise Unreadable(f"needs OCR, which does not load ({error})") from None
    return RapidOCR(params={"Global.log_level": "error"})


def lines_of(image: Any) -> list[str]:
    """Boxes at the same height make one line, which keeps a receipt's prices beside its items."""
    found = _engine()(image.convert("RGB"))
    rows: list[tuple[float, list[tuple[float, str]]]] = []
    for box, text in zip(found.boxes, found.txts, strict=True) if found.txts else ():
        top, bottom = box[:, 1].min(), box[:, 1].max()
        if not (rows and top < rows[-1][0] < bottom):
            rows.append(((top + bottom) / 2, []))
        rows[-1][1].append((box[:, 0].min(), text))
    return [" ".join(text for _, text in sorted(boxes)) for _, boxes in rows]


def read_image(source: Source) -> Iterator[Text]:
    if not available():
        raise Unreadable(f"is a picture. {MISSING}")
    from PIL import Image, ImageOps, ImageSequence

    with Image.open(source.path) as image:
        pages = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
        for number, page in enumerate(pages, 1):
            source.progress(f"picture {number}")
            for _, paragraph in unwrapped(lines_of(ImageOps.exif_transpose(page))):
                yield Text(paragraph, f"p. {number}" if image.format == "TIFF" else "")
