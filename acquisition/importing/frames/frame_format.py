"""Bringing every frame to one size, type, black level and saturation."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....storage import Role
from ....storage.images import ImageFile, clipping_level
from .pages import Frame

_ABOVE_CLIPPING = 1.01
"""A level is not the sensor's if another frame reads this much higher."""


class FrameFormat:
    """What the first frame says of the camera, and where all the frames so far have shown it to clip."""

    def __init__(
        self,
        frames: Sequence[Frame],
        first: Frame,
        image: ImageFile,
        bit_depth: int | None,
        is_reflectance: bool,
    ) -> None:
        self.shape = image.counts.shape
        self.colour_pattern = image.colour_pattern
        self.black_level = image.black_level
        has_floats = (
            is_reflectance or image.counts.dtype.kind == "f" or any(f.stack.has_floats for f in frames)
        )
        self.dtype = "float32" if has_floats else image.counts.dtype.name
        self._stored_dtype = first.stack.stored_dtype or image.counts.dtype
        self._is_reflectance = is_reflectance
        self.bit_depth = None if is_reflectance else image.bit_depth if bit_depth is None else bit_depth
        if not is_reflectance:
            self._require_bit_depth(first, image)
        rescalings = {frame.stack.pages[frame.page].rescaling for frame in frames}
        self._is_rescaled = rescalings != {(1, 0)}
        self._in_bits = 2**self.bit_depth - 1 if self.bit_depth else math.inf
        self._ceiling = max(
            float(np.float32(self._in_bits * factor + offset)) for factor, offset in rescalings
        )
        self._stated = self._ceiling
        self._levels: set[float] = set()
        self._top = -math.inf

    def _require_bit_depth(self, frame: Frame, image: ImageFile) -> None:
        name, is_float = frame.file.path.name, self._stored_dtype.kind == "f"
        if self.bit_depth is None and not is_float and image.saturation is None:
            raise InputError(
                f"{name} does not say how many bits the sensor has, and saturation depends on it. "
                f"Give `bit_depth=`; this frame's largest value is {np.fmax.reduce(image.counts, axis=None):g}."
            )
        most = 32 if is_float else min(int(np.iinfo(self._stored_dtype).max).bit_length(), 32)
        if self.bit_depth is not None and not 1 <= self.bit_depth <= most:
            raise InputError(f"{name} holds {self._stored_dtype}, so `bit_depth=` is 1 to {most}.")

    @property
    def saturation(self) -> float:
        """One level for the scan. Processing looks again in each frame, for a lower one that only it has."""
        shown = [level for level in self._levels if _ABOVE_CLIPPING * level >= self._top]
        return min(self._stated, *shown, math.inf)

    @property
    def notes(self) -> list[str]:
        if self.saturation < self._stated:
            return [f"The sensor clips at {self.saturation:g}, so values from there up count as saturated."]
        if math.isinf(self.saturation) and not self._is_reflectance:
            return ["The frames are floating-point and no bit depth was given, so saturation is unknown."]
        return []

    def check_form(self, frame: Frame, image: ImageFile) -> None:
        subject, (height, width) = frame.file.path.name, image.counts.shape
        if (height, width) != self.shape:
            raise frame.file.error(
                f"{subject} is {width} × {height} pixels, but the first frame is {self.shape[1]} × {self.shape[0]}. "
                "All frames must be the same size, and the same way up."
            )
        if frame.stack.stored_dtype != self._stored_dtype and not self._is_reflectance:
            raise frame.file.error(
                f"{subject} holds {frame.stack.stored_dtype}, but the first frame {self._stored_dtype}. "
                "Save them alike."
            )
        if image.colour_pattern != self.colour_pattern:
            raise frame.file.error(
                f"{subject} is not from the first frame's colour sensor. Import it separately."
            )

    def level(self, frame: Frame, image: ImageFile) -> float:
        """The lowest value that the bit depth and the file say cannot be trusted in this frame."""
        factor, offset = frame.stack.pages[frame.page].rescaling
        top = (np.fmax.reduce(image.counts, axis=None) - offset) / factor
        if self.bit_depth and 2**self.bit_depth <= top < math.inf:
            raise frame.file.error(
                f"{frame.file.path.name} reaches {top:g}, but {self.bit_depth} bits end at {2**self.bit_depth - 1}. "
                f"Give `bit_depth={int(top).bit_length()}` or more."
            )
        return float(min(self._in_bits * factor + offset, image.saturation or math.inf))

    def counts(self, frame: Frame, image: ImageFile, level: float) -> NDArray[Any]:
        """The frame as it is stored. `level` is its own."""
        counts = image.counts.astype(self.dtype, copy=False)
        if counts.dtype.kind == "f":
            counts = np.where(np.isinf(counts), np.nan, counts)
        if (image.black_level is None) != (self.black_level is None) and frame.file.role is not Role.DARK:
            raise frame.file.error("some frames state a black level and some do not. Save them alike.")
        if image.black_level is not None and (shift := (self.black_level or 0) - image.black_level):
            most = np.iinfo(counts.dtype).max if counts.dtype.kind != "f" else None
            counts = np.clip(counts + np.float32(shift), 0, most).astype(counts.dtype)
            level += shift
        if frame.file.role is Role.DARK or self._is_reflectance:
            return counts
        if self._is_rescaled:
            # Each band's gain moves its level, and a scan has just one.
            is_clipped = counts >= np.float32(clipping_level(counts, level))
            return np.where(is_clipped, np.float32(self._ceiling), counts) if self.bit_depth else counts
        self._stated = min(self._stated, level)
        top = float(np.nan_to_num(np.fmax.reduce(counts, axis=None)))
        if _ABOVE_CLIPPING * top >= self._top:
            self._levels.add(clipping_level(counts, level))
        self._top = max(self._top, top)
        return counts
