"""Frames that other systems saved: linear TIFF and PNG, camera raw files and ENVI cubes."""

import logging
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, InputError, install_advice
from ...spectra import Floats
from ...spectra.formats import EnviFile, envi_header_path
from ..scan.readings import MAX_FRAME_PIXELS

CHANNELS = ("red", "green", "blue")

_RAW_SUFFIXES = ".3fr .arw .cr2 .cr3 .dng .fff .iiq .mos .nef .nrw .orf .pef .raf .rw2 .srw".split()  # noqa: SIM905
_LOSSY_TIFF = {6, 7, 34892}
_GROUP_BYTES = 128_000_000


class ImageFile(NamedTuple):
    """`counts` is 2-D. `bit_depth` is given only where the file shows it; 16-bit words may hold fewer."""

    counts: NDArray[Any]
    exposure_s: float | None = None
    bit_depth: int | None = None


class ImageStack:
    """The pages of an image file, read one at a time. Only TIFF and ENVI have more than one."""

    def __init__(self, path: FilePath, resources: ExitStack) -> None:
        self.path = Path(path)
        self.pages = 1
        self.wavelengths_nm: Floats | None = None
        self.names: list[str] = []
        self.notes: list[str] = []
        self._read: Callable[[int], ImageFile]
        self._group: tuple[int, NDArray[Any]] | None = None
        # A stack refers to itself through `_read`, so its last page would wait for the garbage collector.
        resources.callback(setattr, self, "_group", None)
        if not self.path.is_file():
            raise InputError(
                f"{path} {'is not a file' if self.path.exists() else 'does not exist'}. Check the path."
            )
        with self._reporting_damage(), self.path.open("rb") as file:
            self._start = file.read(24)
            if envi_header_path(path):
                self._open_envi()
            elif self.path.suffix.lower() in _RAW_SUFFIXES:
                self._read = self._read_raw
            elif self._start.startswith(b"\x89PNG"):
                self._read = self._read_png
            elif self._start.startswith((b"II", b"MM")):
                self._open_tiff(resources)
            else:
                raise InputError(
                    f"{path} is not a whole TIFF, PNG, camera raw or ENVI image. Save linear counts in one of "
                    "these; JPEG is neither linear nor exact."
                )

    def read(self, page: int = 0, channel: str = "") -> ImageFile:
        """`channel`, one of `CHANNELS`, picks from a colour image. Without it the channels must be equal."""
        with self._reporting_damage():
            image = self._read(page)
        counts = image.counts
        if counts.ndim == 3:
            colours = counts[..., : 3 if counts.shape[2] > 2 else 1]
            if channel and colours.shape[2] == 3:
                counts = colours[..., CHANNELS.index(channel)]
            elif (colours == colours[..., :1]).all():
                counts = colours[..., 0]
            else:
                raise InputError(
                    f"{self.path} is a colour image, and a frame is one band. Save it in grey, or choose red, "
                    "green or blue in a `channel` column of the frames list."
                )
        if counts.ndim != 2 or counts.dtype.kind not in "uif":
            raise InputError(
                f"{self.path} holds {counts.dtype} {counts.shape}, not a frame. Save it in grey."
            )
        return image._replace(
            counts=counts, bit_depth=image.bit_depth or (8 if counts.dtype == np.uint8 else None)
        )

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Each decoder has errors of its own, and a mangled header raises any.
            raise InputError(
                f"{self.path} is cut short or damaged ({error}). Copy or save it again."
            ) from error

    def _check_size(self, values: int) -> None:
        if not 0 < values <= MAX_FRAME_PIXELS:
            raise InputError(
                f"{self.path} claims a frame of {values:,} values; the limit is {MAX_FRAME_PIXELS:,}. "
                "Check the file, or split the image."
            )

    def _open_tiff(self, resources: ExitStack) -> None:
        import tifffile

        # A stack that was cut short loses its last pages, which tifffile only logs.
        complaints: list[logging.LogRecord] = []

        def intercept(record: logging.LogRecord) -> bool:
            complaints.append(record)
            return False

        tifffile.logger().addFilter(intercept)
        resources.callback(tifffile.logger().removeFilter, intercept)
        tiff = resources.enter_context(tifffile.TiffFile(self.path))
        pages = [page.aspage() for page in tiff.pages]
        self._pages: list[Any] = [page for page in pages if not page.is_reduced]
        for complaint in complaints:
            if complaint.levelno >= logging.ERROR:
                raise ValueError(complaint.getMessage().rpartition("> ")[2])
        first = self._pages[0]
        # GDAL and its kin keep bands as the samples of one page.
        self._samples = first.samplesperpixel if first.photometric == 1 and 2 not in first.extrasamples else 1
        self.pages = len(self._pages) * self._samples
        self._read = self._read_tiff

    def _read_tiff(self, index: int) -> ImageFile:
        page = self._pages[index // self._samples]
        self._check_size(page.size)
        if page.compression in _LOSSY_TIFF or page.photometric not in (1, 2):
            raise InputError(
                f"{self.path} is JPEG-compressed, inverted or paletted. Save it as plain linear grey."
            )
        ends = [start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)]
        if max(ends) > page.parent.filehandle.size or not all(page.databytecounts):
            raise ValueError("some of its pixels are missing")
        if page.compression == 1 and 8 * sum(page.databytecounts) < page.size * page.bitspersample:
            raise ValueError("it claims more pixels than it holds")
        if self._group is None or self._group[0] != index // self._samples:
            counts = page.asarray()
            self._group = (
                index // self._samples,
                np.moveaxis(counts, 0, -1) if page.axes[0] == "S" else counts,
            )
        counts = self._group[1][..., index % self._samples] if self._samples > 1 else self._group[1]
        exposure = page.tags.valueof("ExposureTime") or page.tags.valueof("ExifTag", {}).get("ExposureTime")
        if isinstance(exposure, tuple):
            exposure = exposure[0] / exposure[1] if exposure[1] else None
        return ImageFile(counts, exposure or None, page.bitspersample if page.bitspersample < 16 else None)

    def _read_png(self, page: int) -> ImageFile:
        from imagecodecs import png_decode

        width, height = struct.unpack(">II", self._start[16:])
        self._check_size(width * height)
        content = self.path.read_bytes()
        if b"IEND" not in content[-64:]:
            raise ValueError("its end is missing")
        return ImageFile(np.asarray(png_decode(content)))

    def _read_raw(self, page: int) -> ImageFile:
        try:
            import rawpy
        except ImportError:
            raise InputError(
                f"{self.path} is a camera raw file, which needs rawpy. {install_advice('raw')}"
            ) from None
        with self.path.open("rb") as file, rawpy.imread(file) as raw:
            counts, white = raw.raw_image_visible.copy(), raw.white_level
            cell = 1 if raw.raw_pattern is None else len(raw.raw_pattern)
            exposure_s = raw.other.shutter_speed
        # A colour mosaic is one band only in whole cells, and a cell is clipped if any of its sites is.
        height, width = counts.shape[0] // cell, counts.shape[1] // cell
        cells = counts[: height * cell, : width * cell].reshape(height, cell, width, cell, *counts.shape[2:])
        means = (cells.sum(axis=(1, 3), dtype=np.uint32) + cell**2 // 2) // cell**2
        means[cells.max(axis=(1, 3)) >= white] = 2 ** white.bit_length() - 1
        return ImageFile(means.astype(np.uint16), exposure_s or None, white.bit_length())

    def _open_envi(self) -> None:
        self._envi = EnviFile(self.path)
        self.pages, height, width = self._envi.shape
        self._check_size(height * width)
        self.wavelengths_nm = self._envi.wavelengths_nm(self.pages)
        self.names = self._envi.items("band names", self.pages)
        self.notes = self._envi.notes
        self._read = self._read_envi

    def _read_envi(self, page: int) -> ImageFile:
        # Interleaved bands are gathered several at a time, so that the file is not read once for each.
        pages, height, width = self._envi.shape
        line_bytes = width * self._envi.dtype.itemsize
        size = max(_GROUP_BYTES // (height * line_bytes), 1)
        first = page - page % size
        if self._group is None or self._group[0] != first:
            self._group = None
            group = np.empty((min(size, pages - first), height, width), self._envi.dtype.newbyteorder("="))
            step = max(_GROUP_BYTES // (8 * pages * line_bytes), 1)
            for top in range(0, height, step):
                group[:, top : top + step] = self._envi.read(
                    slice(first, first + size), slice(top, top + step)
                )
            self._group = first, group
        return ImageFile(self._group[1][page - first].copy())


def is_image(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".tif", ".tiff", ".png", ".jpg", ".jpeg", *_RAW_SUFFIXES) or bool(
        envi_header_path(path)
    )


@contextmanager
def open_stack(path: FilePath) -> Iterator[ImageStack]:
    with ExitStack() as resources:
        yield ImageStack(path, resources)


def read_image(path: FilePath) -> ImageFile:
    """The one frame in a file. One that is cut short or still being written raises `InputError`."""
    with open_stack(path) as stack:
        if stack.pages != 1:
            raise InputError(f"{path} holds {stack.pages} pages. Save one frame a file.")
        return stack.read()
