"""Pictures: their metadata, and the text that OCR finds in them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from slabwork.errors import InputError
from slabwork.stages.ingest import limits, ocr, writing
from slabwork.stages.ingest.document import Document, from_html

_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "JPEG2000", "PPM")  # Some others start a program.
_EXIF = {"ImageDescription": "description", "Artist": "author", "DateTime": "created", "Model": "camera"}
_LARGEST_ICON = 48  # Pixels on a side.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # Our own limit applies.


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            limits.check(image.width * image.height, limits.MOST_PIXELS, "pixels")
            yield image
    except Image.DecompressionBombError:
        limits.check(limits.MOST_PIXELS + 1, limits.MOST_PIXELS, "pixels")
    except UnidentifiedImageError:
        raise InputError("The image is damaged, or is not of the type that its name gives.") from None
    except (OSError, SyntaxError) as error:
        raise InputError(f"The image is damaged: {error}") from None


def _facts(image: Image.Image) -> dict[str, object]:
    exif = image.getexif()
    facts: dict[str, object] = {"format": image.format, "width": image.width, "height": image.height}
    facts |= {name: exif.get(ExifTags.Base[tag]) for tag, name in _EXIF.items()}
    return facts | {key.lower(): image.info[key] for key in ("Title", "Author", "Description") if key in image.info}


def read_metadata(data: bytes) -> Document:
    with _opened(data) as image:
        return Document("").describe(_facts(image))


def read(data: bytes) -> Document:
    with _opened(data) as image:
        facts, recogniser, pages = _facts(image), ocr.Recogniser(), []
        for number in range(getattr(image, "n_frames", 1) if image.format == "TIFF" else 1):
            image.seek(number)
            limits.check(image.width * image.height, limits.MOST_PIXELS, "pixels")
            if max(image.size) > _LARGEST_ICON:
                if not ocr.is_installed():
                    raise InputError(f"It is an image, whose text needs OCR. {ocr.INSTALL}")
                pages.append(writing.PAGE + recogniser.html(_on_white(ImageOps.exif_transpose(image))))
    return from_html("".join(pages)).describe(facts)


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Sixteen bits a pixel, which `convert` would clip.
        return image.convert("I").point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image
    grey = image.convert("LA")
    return Image.composite(grey.getchannel("L"), Image.new("L", image.size, 255), grey.getchannel("A"))
