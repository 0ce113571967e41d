"""The results that the Painting page is reading, which stay open because opening one takes longer than a click."""

from functools import lru_cache

from ....storage import ImageResult, open_image_result
from ..folder import File


@lru_cache(4)
def kept_open(file: File) -> ImageResult:
    """Never closed here, since a thread may be reading it: it closes with its last user."""
    return open_image_result(file.path)
