"""The organisation's name, logo and welcome text, as pages and mail show them."""

import io
from typing import IO

from django.db import transaction
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from PIL import Image, ImageOps

from ragchat.accounts.models import Organisation, User
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line, clean_text

_MOST_PIXELS = 25_000_000
_LOGO_SIZE = (480, 120)


def current_organisation() -> Organisation:
    return Organisation.objects.defer("logo").first() or Organisation()


def for_pages(request: HttpRequest) -> dict[str, object]:
    """A context processor."""
    return {"organisation": SimpleLazyObject(current_organisation)}


@transaction.atomic
def describe_organisation(name: str, welcome: str, logo: bytes | None, admin: User) -> None:
    """A logo of None keeps the present one, and an empty one removes it."""
    values: dict[str, object] = {"name": clean_line(name), "welcome": clean_text(welcome)}
    if logo is not None:
        values |= {"logo": logo, "has_logo": bool(logo)}
    Organisation.objects.update_or_create(pk=1, defaults=values)
    record("organisation.changed", admin.pk, None)


def as_logo(file: IO[bytes]) -> bytes:
    """A new PNG that has the upload's pixels, and nothing else of it."""
    try:
        picture = Image.open(file, formats=["PNG", "JPEG", "WEBP", "GIF"])
        if picture.width * picture.height > _MOST_PIXELS:
            raise Image.DecompressionBombError
        pixels = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        raise Refusal("A logo can have up to 25 million pixels. Save it smaller.") from None
    except (OSError, ValueError, SyntaxError):
        raise Refusal("This is not a whole PNG, JPEG, WebP or GIF. Save it as one.") from None
    pixels.thumbnail(_LOGO_SIZE)
    pixels.info.clear()
    pixels.save(png := io.BytesIO(), "PNG")
    return png.getvalue()
