"""Camera raw files, through LibRaw."""

import io
from pathlib import Path

import numpy as np

from ...base import InputError, install_advice
from .clipping import clipping_level
from .frame import ImageFile, ImagePage
from .stack import ImageStack
from .tiff import logged_errors_raised

RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".dng", ".fff", ".iiq", ".mos"),
    *(".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"),
)
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
"""TIFF's number for each value of LibRaw's `flip`."""


class RawFile(ImageStack):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            import rawpy
        except ImportError:
            raise InputError(
                f"{path} is a camera raw file, which needs rawpy. {install_advice('raw')}"
            ) from None
        # Given a name, LibRaw keeps no copy of the file. But it takes only names that are valid text.
        self._raw = raw = rawpy.imread(str(path) if str(path).isascii() else io.BytesIO(path.read_bytes()))
        self._check_size(raw.sizes.raw_height * raw.sizes.raw_width)
        self.pages = [ImagePage(orientation=_ORIENTATIONS[raw.sizes.flip % 8])]
        self.stored_dtype = np.dtype(np.uint16)

    def close(self) -> None:
        self._raw.close()

    def _tagged_iso(self) -> float:
        """A DNG file may give its ISO speed outside the Exif block, where LibRaw does not look."""
        import tifffile

        if self.path.suffix.lower() != ".dng":
            return 0
        with logged_errors_raised(), tifffile.TiffFile(self.path) as tiff:
            return float(np.mean(tiff.pages.first.tags.valueof("ISOSpeedRatings", 0)))

    def _read(self, index: int) -> ImageFile:
        raw, white = self._raw, self._raw.white_level
        visible, blacks = raw.raw_image_visible, raw.black_level_per_channel
        if raw.num_colors > 1 and visible.ndim == 2:
            cell, top, left = len(raw.raw_pattern), raw.sizes.top_margin, raw.sizes.left_margin  # type: ignore[arg-type]
            colours = np.array([[raw.raw_color(top + y, left + x) for x in range(cell)] for y in range(cell)])
            counts = visible[: len(visible) // cell * cell, : visible.shape[1] // cell * cell].copy()
            sites = [(counts[y::cell, x::cell], blacks[colour]) for (y, x), colour in np.ndenumerate(colours)]
            pattern = tuple("".join(chr(raw.color_desc[colour]) for colour in row) for row in colours)
        elif visible.ndim == 3:
            counts, pattern = visible[..., :3].copy(), None
            sites = [(counts[..., channel], blacks[channel]) for channel in range(3)]
        else:
            counts, pattern = visible.copy(), None
            sites = [(counts, blacks[0])]
        # Each colour has its own black and its own clipping level. The lowest of each serves them all.
        black_level = min(black for _, black in sites)
        saturation = min(clipping_level(site, white) - black + black_level for site, black in sites)
        for site, black in sites:
            if black > black_level:
                site -= np.minimum(site, black - black_level)
        return ImageFile(
            counts,
            exposure_s=float(f"{raw.other.shutter_speed:.6g}") or None,
            bit_depth=white.bit_length(),
            gain=(raw.other.iso_speed or self._tagged_iso()) / 100 or None,
            f_number=raw.other.aperture or None,
            black_level=black_level,
            saturation=saturation,
            colour_pattern=pattern,
        )
