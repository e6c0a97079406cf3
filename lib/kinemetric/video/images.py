"""Opening an image file, of which only the header is read until its pixels are asked for."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from kinemetric.errors import VideoError
from kinemetric.video.clip import MAX_PICTURE_SIDE

# Pillow goes by content, and would hand a PostScript file to Ghostscript to run.
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")

# Pillow refuses twice this count, which by default is less than our limit.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PICTURE_SIDE**2 // 2)


@contextlib.contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    if not os.path.isfile(path):  # noqa: PTH113
        raise VideoError(f"{path.name} is not a file")
    try:
        with Image.open(path, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError as error:
        limit = f"{MAX_PICTURE_SIDE} pixels a side"
        raise VideoError(f"{path.name} is larger than the limit, {limit}") from error
    except PermissionError:
        raise
    except Exception as error:  # Pillow's parsers share no base class for their failures.
        raise VideoError(f"{path.name} is damaged or not an image") from error
