"""Text recognition (OCR): hands one picture to the Tesseract program."""

import io
import os
import shutil
import subprocess
from xml.etree.ElementTree import Element, fromstring

from PIL.Image import Image

PAGE_SECONDS = 240.0  # Under the parser's own limit, so that one bad page does not lose the rest.
HOW_TO_INSTALL = (
    "Install Tesseract on the server to read scans (`apt install tesseract-ocr`, or "
    "`brew install tesseract`), then retry."
)

_NOT_LANGUAGES = ("osd", "equ")


class Failed(Exception):
    pass


def languages() -> list[str]:
    """Empty without Tesseract. Not cached, so that installing it needs no restart."""
    if not shutil.which("tesseract"):
        return []
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True)
    names = [name for name in listing.stdout.splitlines()[1:] if name not in _NOT_LANGUAGES]
    return sorted(names, key=lambda name: name != "eng")


def recognise(picture: Image, dpi: int, names: list[str]) -> Element:
    """Returns hOCR. A `dpi` of 0 leaves it to be estimated."""
    # Only ever bare pixels: Tesseract takes anything else for a list of paths or URLs to open.
    pixels = io.BytesIO()
    picture.save(pixels, "PPM")
    options = ["--psm", "1", "-l", "+".join(names), *["--dpi", str(dpi)] * bool(dpi)]
    try:
        done = subprocess.run(
            [
                "nice",
                "-n19",
                "tesseract",
                "stdin",
                "stdout",
                *options,
                "-c",
                "tessedit_create_hocr=1",
            ],
            input=pixels.getvalue(),
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            timeout=PAGE_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise Failed from error
    return fromstring(done.stdout)
