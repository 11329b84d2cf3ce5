"""PNG files, tuned for speed."""

from __future__ import annotations

import io

from PIL import Image


def png_file(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=1)
    return stream.getvalue()
