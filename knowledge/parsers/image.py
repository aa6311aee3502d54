"""Pictures: PNG, JPEG, WebP, AVIF, GIF, BMP, and TIFF with any number of pages."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PIL import Image, ImageOps, ImageStat

from knowledge.parsers.outline import to_sections
from knowledge.parsers.pdf import check_page_count
from knowledge.parsers.pdf.layout import without_running_heads
from knowledge.parsers.pdf.paragraphs import to_blocks
from knowledge.parsers.pdf.scans import Scans, shrinkage
from knowledge.parsers.types import Parsed, Unreadable

_FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
_WHITE_INK = 245  # on a clear background, which is then made black
# Providers shrink anything larger, and refuse what is longer.
_MOST_PIXELS, _LONGEST_SIDE = 1600 * 1200, 7500
_LOGO_PIXELS, _LOGO_BYTES = 300_000, 50_000


def parse(data: bytes) -> Parsed:
    with _opened(data) as image:
        count = _page_count(image)
        check_page_count(count)
        scans = Scans(count)
        pages = [
            scans.read(index + 1, partial(_draw, image, index), has_text=False)
            for index in range(count)
        ]
    if not any(pages):
        raise Unreadable(scans.refusal())
    return Parsed(to_sections(to_blocks(without_running_heads(pages))), warning=scans.warning())


def scaled_down(data: bytes) -> bytes:
    """A JPEG of its bare pixels, the right way up. Empty for a scan of several pages."""
    with _opened(data) as image:
        if _page_count(image) > 1:
            return b""
        picture = _on_paper(ImageOps.exif_transpose(image), "RGB")
    scale = math.sqrt(_MOST_PIXELS / (picture.width * picture.height))
    side = min(round(max(picture.size) * scale), _LONGEST_SIDE)
    picture.thumbnail((side, side))
    bare, jpeg = Image.frombytes("RGB", picture.size, picture.tobytes()), io.BytesIO()
    bare.save(jpeg, "JPEG", quality=85, subsampling=0)  # or coloured text would blur
    return jpeg.getvalue()


def is_logo_sized(data: bytes) -> bool:
    try:
        with _opened(data) as image:
            return image.width * image.height < _LOGO_PIXELS
    except (OSError, ValueError, Unreadable):
        return len(data) < _LOGO_BYTES


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise Unreadable("The picture has too many pixels. Save a smaller copy.") from None


def _page_count(image: Image.Image) -> int:
    """The further frames of other formats are previews or animation."""
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def _draw(image: Image.Image, index: int) -> tuple[Image.Image, int]:
    image.seek(index)
    # A fax has fewer dots down the page than across it.
    across, down = (float(each) for each in image.info.get("dpi", (0, 0)))
    stretch = across / down if 0 < down < across < 3 * down else 1
    picture = _on_paper(ImageOps.exif_transpose(image), "L")
    width, height = picture.width, picture.height * stretch
    scale = shrinkage(width, height)
    # Cameras and screenshots claim any resolution, so Tesseract is left to estimate it.
    return picture.resize((max(1, round(width * scale)), max(1, round(height * scale)))), 0


def _on_paper(picture: Image.Image, mode: str) -> Image.Image:
    if picture.mode.startswith("I;16"):  # converting alone would keep only the darkest shades
        return picture.convert("I").point(lambda shade: shade / 256).convert(mode)
    if not picture.has_transparency_data:
        return picture.convert(mode)
    ink = picture.convert("RGBA")
    (brightness,) = ImageStat.Stat(ink.convert("L"), ink.getchannel("A")).mean
    paper = Image.new("RGBA", picture.size, "black" if brightness > _WHITE_INK else "white")
    return Image.alpha_composite(paper, ink).convert(mode)
