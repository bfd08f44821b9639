"""Pictures as a model gets them."""

import base64
import io

from PIL import Image, ImageFile, ImageOps

from actors.common.runtime.extras import is_installed
from actors.rag.readers.blocks import NEEDS_OCR, Unreadable

# Pixels. Providers scale a larger one down themselves, after it has been paid for.
LONGEST_SIDE = 1568


def scaled(path: str) -> str:
    """Only its pixels are copied, so where and when it was taken stay here."""
    # Browsers show a picture with a wrong checksum too.
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        with Image.open(path) as original:
            original.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            upright = ImageOps.exif_transpose(original).convert("RGBA")
    except (OSError, Image.DecompressionBombError):
        raise Unreadable("is not a picture that I can open") from None
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    bare = Image.new("RGB", upright.size, "white")
    bare.paste(upright, mask=upright)
    bare.save(file := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()


def text_in(content: str) -> str:
    if not is_installed("ocr"):
        raise Unreadable(f"cannot be read by me either. {NEEDS_OCR}")
    from actors.rag.readers.ocr import lines_of

    return "\n".join(lines_of(Image.open(io.BytesIO(base64.b64decode(content)))))
