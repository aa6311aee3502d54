"""Pictures of text: PNG, JPEG, WebP, and TIFF with any number of pages."""

import io
from functools import partial

from PIL import Image, ImageOps

from knowledge.parsers.outline import to_sections
from knowledge.parsers.pdf import check_page_count
from knowledge.parsers.pdf.layout import without_running_heads
from knowledge.parsers.pdf.paragraphs import to_blocks
from knowledge.parsers.pdf.scans import Scans, shrinkage
from knowledge.parsers.types import Parsed, Unreadable

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP")


def parse(data: bytes) -> Parsed:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            # The further frames of other formats are previews or animation.
            count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            check_page_count(count)
            scans = Scans(count)
            pages = [
                scans.read(index + 1, partial(_draw, image, index), has_text=False)
                for index in range(count)
            ]
    except Image.DecompressionBombError:
        raise Unreadable("The picture has too many pixels. Save a smaller copy.") from None
    if not any(pages):
        raise Unreadable(scans.refusal())
    return Parsed(to_sections(to_blocks(without_running_heads(pages))), warning=scans.warning())


def _draw(image: Image.Image, index: int) -> tuple[Image.Image, int]:
    image.seek(index)
    # A fax has fewer dots down the page than across it.
    across, down = (float(each) for each in image.info.get("dpi", (0, 0)))
    stretch = across / down if 0 < down < across < 3 * down else 1
    picture = _in_grey(ImageOps.exif_transpose(image))
    width, height = picture.width, picture.height * stretch
    scale = shrinkage(width, height)
    # Cameras and screenshots claim any resolution, so Tesseract is left to estimate it.
    return picture.resize((max(1, round(width * scale)), max(1, round(height * scale)))), 0


def _in_grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(
        "I;16"
    ):  # Converting alone would cut off all but the darkest shades.
        return picture.convert("I").point(lambda shade: shade / 256).convert("L")
    if not picture.has_transparency_data:
        return picture.convert("L")
    paper = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(paper, picture.convert("RGBA")).convert("L")
