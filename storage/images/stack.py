"""What the readers of all image formats share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ..scan.readings import CHANNELS, MAX_FRAME_PIXELS, Channel
from .frame import ImageFile, ImagePage, upright

SIMULATED_MARK = "SIMULATED data"
"""What the description of an exported picture says, if no real instrument made it."""


class ImageStack(ABC):
    """The pages of an image file, read one at a time.

    `has_floats` says that whole numbers in the file are read as floats, to be rescaled or marked missing.
    `line_count` is the height of a cube, which a line-scan camera may have made. `is_reflectance` is true where
    the file says that it holds reflectance, and `full_reflectance` is the value that it declares to mean 1.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.pages = [ImagePage()]
        self.notes: list[str] = []
        self.has_floats = False
        self.stored_dtype: np.dtype[Any] | None = None
        self.line_count: int | None = None
        self.is_reflectance = False
        self.is_simulated = False
        self.full_reflectance: float | None = None

    @abstractmethod
    def _read(self, index: int) -> ImageFile:
        """A page as it is stored, with any colour on the last axis."""

    def close(self) -> None:  # noqa: B027
        """Let go of the file, and of any pixels that were kept for the next page."""

    def read(
        self, index: int = 0, channel: Channel | None = None, orientation: int | None = None
    ) -> ImageFile:
        """`channel` picks from an RGB image, whose channels must otherwise be equal.

        `orientation` replaces the page's own.
        """
        page = self.pages[index]
        with refusing_damage(self.path):
            image = self._read(index)
        counts, pattern = image.counts, image.colour_pattern
        if counts.ndim == 3:
            if not (channel or _is_grey(counts)):
                raise InputError(
                    f"{self.path} is a colour image. Save it in grey, or choose red, green or blue in the "
                    "frames list's `channel` column."
                )
            counts = counts[..., CHANNELS.index(channel) if channel else 0]
        if counts.ndim != 2 or counts.dtype.kind not in "uif":
            raise InputError(
                f"{self.path} holds {counts.dtype} {counts.shape}, not a frame. Save it in grey."
            )
        orientation = orientation or page.orientation
        if pattern:
            pattern = tuple("".join(row) for row in upright(np.array(list(map(list, pattern))), orientation))
        return image._replace(
            counts=np.ascontiguousarray(upright(counts, orientation)),
            exposure_s=page.exposure_s or image.exposure_s,
            bit_depth=image.bit_depth or (8 if counts.dtype == np.uint8 else None),
            colour_pattern=pattern,
        )

    def colour(self, index: int = 0) -> Literal["mosaic", "rgb"] | None:
        """How a page holds colour, which takes reading it. Three equal channels are grey."""
        with refusing_damage(self.path):
            image = self._read(index)
        if image.colour_pattern:
            return "mosaic"
        return "rgb" if image.counts.ndim == 3 and not _is_grey(image.counts) else None

    def _check_size(self, values: int) -> None:
        if not 0 < values <= MAX_FRAME_PIXELS:
            raise InputError(
                f"{self.path} claims a frame of {values:,} values; the limit is {MAX_FRAME_PIXELS:,}. "
                "Check the file, or split the image."
            )

    def _without_alpha(self, counts: NDArray[Any]) -> NDArray[Any]:
        if counts.ndim < 3 or counts.shape[2] == 3:
            return counts
        if np.ptp(counts[..., -1]):
            raise InputError(f"{self.path} is partly transparent. Save the camera's frame, with no alpha.")
        return counts[..., 0] if counts.shape[2] == 2 else counts[..., :3]

    def _note_gamma(self, declaration: str) -> None:
        self.notes.append(
            f"Frames with {declaration} were taken as linear. If they have a tone curve, save them again without it."
        )


def _is_grey(counts: NDArray[Any]) -> bool:
    return all(np.array_equal(counts[..., 0], counts[..., other], equal_nan=True) for other in (1, 2))


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Each decoder has errors of its own, and a mangled header raises any.
        raise InputError(f"{path} is cut short or damaged ({error}). Copy or save it again.") from error
