"""Pictures from students. Each is decoded and written anew, so only its pixels reach a browser."""

import base64
import io

from markupsafe import Markup
from PIL import Image

MAX_PIXELS = 25_000_000  # in one picture
PAGE_PIXELS = 100_000_000  # in all the pictures of a page
PAGE_PICTURES = 200
_LARGEST = (1600, 1600)  # anything larger is scaled down
_FORMATS = ("PNG", "JPEG", "GIF")


class Figures:
    """Shows the pictures of one page, until they have used up its allowance."""

    def __init__(self) -> None:
        self._pixels_left = PAGE_PIXELS
        self._pictures_left = PAGE_PICTURES

    def from_base64(self, text: str, description: str) -> Markup:
        try:
            return self.show(base64.b64decode(text), description)
        except ValueError:
            return left_out(description, "it is damaged")

    def show(self, data: bytes, description: str) -> Markup:
        """An <img> that holds its own data, or a line that says why there is none."""
        try:
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                pixels = image.width * image.height
                if pixels > min(MAX_PIXELS, self._pixels_left) or not self._pictures_left:
                    return left_out(description, "it is too large for this page")
                self._pixels_left -= pixels
                self._pictures_left -= 1
                png = _as_png(image)
        except Exception:  # Pillow's decoders raise many kinds on damaged data
            return left_out(description, "it cannot be read as PNG, JPEG or GIF")
        address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        return Markup('<img class="figure" src="{}" alt="{}">').format(address, description)


def _as_png(image: Image.Image) -> bytes:
    """On white, since a plot with a clear background has black text."""
    drawn = image.convert("RGBA")
    drawn.thumbnail(_LARGEST)
    paper = Image.new("RGB", drawn.size, "white")
    paper.paste(drawn, mask=drawn)
    png = io.BytesIO()
    paper.save(png, "PNG", compress_level=3)
    return png.getvalue()


def left_out(description: str, why: str) -> Markup:
    return Markup('<span class="left-out">{} is not shown: {}.</span>').format(description, why)
