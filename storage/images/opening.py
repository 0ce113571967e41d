"""Opening an image file with the reader of its format."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...base import FilePath, InputError, require_file
from ...spectra.formats import envi_header_path
from .bitmaps import Bitmap
from .cube import Cube
from .frame import ImageFile
from .raw import RAW_SUFFIXES, RawFile
from .stack import ImageStack, refusing_damage
from .tiff import TiffStack

IMAGE_SUFFIXES = (".tif", ".tiff", ".btf", ".png", ".bmp", ".jpg", ".jpeg", *RAW_SUFFIXES)


def is_image(path: FilePath) -> bool:
    return Path(path).suffix.lower() in IMAGE_SUFFIXES or bool(envi_header_path(path))


@contextmanager
def open_stack(path: FilePath) -> Iterator[ImageStack]:
    path = require_file(path)
    with refusing_damage(path):
        stack = _reader(path)(path)
    with closing(stack):
        yield stack


def _reader(path: Path) -> type[ImageStack]:
    if envi_header_path(path):
        return Cube
    if path.suffix.lower() in RAW_SUFFIXES:
        return RawFile
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith((b"\x89PNG", b"BM")):
        return Bitmap
    if start.startswith((b"II", b"MM")):
        return TiffStack
    raise InputError(
        f"{path} is not a whole TIFF, PNG, BMP, camera raw or ENVI image. Save linear counts in one of these; "
        "JPEG is neither linear nor exact."
    )


def read_image(path: FilePath) -> ImageFile:
    """The one frame in a file. One that is cut short or still being written raises `InputError`."""
    with open_stack(path) as stack:
        if len(stack.pages) != 1:
            raise InputError(f"{path} holds {len(stack.pages)} pages. Save one frame a file.")
        return stack.read()
