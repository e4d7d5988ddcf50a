"""Uploaded pictures. Each is drawn anew as a small JPEG, so that a page is never sent a user's file."""

from base64 import b64decode, b64encode
from io import BytesIO
from typing import IO

from django.utils.translation import gettext as _
from PIL import Image, ImageOps

from warehouse.products.models import Picture
from wes_core.errors import BadInput

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP"]
SIZE, MOST_PIXELS = (640, 640), 25_000_000


def shrunk(file: IO[bytes]) -> str:
    """As `Picture.jpeg` holds it."""
    try:
        with Image.open(file, formats=FORMATS) as given:
            given.draft("RGB", SIZE)  # A camera's JPEG is then decoded at a fraction of its size.
            if given.width * given.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(given).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        message = _("This is not a picture in JPEG, PNG, WebP, GIF or BMP of at most 25 megapixels.")
        raise BadInput("bad_picture", message) from None
    picture.thumbnail(SIZE)
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    on_white.convert("RGB").save(jpeg := BytesIO(), "JPEG", quality=80)
    return b64encode(jpeg.getvalue()).decode()


def read(digest: str) -> bytes | None:
    jpeg = Picture.objects.filter(sku__picture_digest=digest).values_list("jpeg", flat=True).first()
    return b64decode(jpeg) if jpeg else None
