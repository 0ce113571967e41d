"""TIFF frames and stacks."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...spectra.formats import parse_number
from .frame import ImageFile, ImagePage, wavelength_in
from .stack import SIMULATED_MARK, ImageStack
from .tiff_stacks import describe_stack, sample_names

_LOSSY = {6, 7, 34892}
_GREY, _RGB = 1, 2
_ALPHA = {1, 2}


class TiffStack(ImageStack):
    def __init__(self, path: Path) -> None:
        import tifffile

        super().__init__(path)
        self._cached: tuple[int, NDArray[Any]] | None = None
        with ExitStack() as on_failure:
            with logged_errors_raised():
                self._tiff = on_failure.enter_context(tifffile.TiffFile(path))
                self._describe()
            on_failure.pop_all()

    def close(self) -> None:
        self._cached = None
        self._tiff.close()

    def _describe(self) -> None:
        images = (page.aspage() for page in self._tiff.pages)
        self._images: list[Any] = [image for image in images if not image.is_reduced]
        first = self._images[0]
        self._check_size(first.size)
        self.stored_dtype = first.dtype
        self._ignored = parse_number(first.tags.valueof("GDAL_NODATA", ""))
        self.is_simulated = SIMULATED_MARK in first.description
        self.has_floats = self._ignored is not None
        if "InterColorProfile" in first.tags:
            self._note_gamma("a colour profile")

        # GDAL and its kin keep bands as the samples of one page, and may call the first three RGB.
        samples, has_alpha = first.samplesperpixel, bool(_ALPHA & set(first.extrasamples))
        is_rgb = first.photometric == _RGB and samples == 3 + has_alpha
        self._samples = 1 if is_rgb or samples == 1 + has_alpha else samples

        pages, self._bit_depth = describe_stack(self._tiff, len(self._images), self.path)
        pages = [self._with_tags(page, self._image(index)) for index, page in enumerate(pages)]
        if self._samples > 1:
            names = sample_names(first, samples)
            pages = [
                page._replace(band=page.band * samples + sample, name=names[sample], wavelength_nm=None)
                for page in pages
                for sample in range(samples)
            ]
        self.pages = [
            page._replace(wavelength_nm=page.wavelength_nm or wavelength_in(page.name)) for page in pages
        ]

    def _image(self, index: int) -> Any:
        """ImageJ describes only the first image of a large stack, and the others follow its pixels."""
        return self._images[min(index, len(self._images) - 1)]

    def _tag(self, image: Any, name: str) -> float | None:
        """A number, or the mean of several, from the page or its Exif block; or else from the first page."""
        for tags in (image.tags, self._images[0].tags):
            if (tag := tags.get(name)) is not None:
                value, is_rational = tag.value, tag.dtype in (5, 10)
            elif (value := tags.valueof("ExifTag", {}).get(name)) is not None:
                is_rational = name != "ISOSpeedRatings" and isinstance(value, tuple)
            else:
                continue
            numbers = np.atleast_1d(np.array(value, float))
            if is_rational:
                return float(np.mean(numbers[::2] / numbers[1::2])) if numbers[1::2].all() else None
            return float(numbers.mean())
        return None

    def _with_tags(self, page: ImagePage, image: Any) -> ImagePage:
        orientation = int(self._tag(image, "Orientation") or 1)
        return page._replace(
            exposure_s=page.exposure_s or self._tag(image, "ExposureTime") or None,
            orientation=orientation if orientation <= 8 else 1,
        )

    def _read(self, index: int) -> ImageFile:
        number, sample = divmod(index, self._samples)
        image = self._image(number)
        if self._cached is None or self._cached[0] != number:
            self._cached = None
            self._cached = number, self._decode(image, number)
        counts = self._cached[1][..., sample] if self._samples > 1 else self._without_alpha(self._cached[1])
        if self._ignored is not None:
            counts = np.where(counts == self._ignored, np.nan, counts).astype(np.float32)
        is_packed = image.bitspersample < 16 and image.dtype.kind != "f"
        return ImageFile(
            counts,
            bit_depth=image.bitspersample if is_packed else self._bit_depth,
            gain=(self._tag(image, "ISOSpeedRatings") or 0) / 100 or None,
            f_number=self._tag(image, "FNumber") or None,
            black_level=self._tag(image, "BlackLevel"),
            saturation=self._tag(image, "WhiteLevel"),
        )

    def _decode(self, image: Any, number: int) -> NDArray[Any]:
        self._check_size(image.size)
        if image.compression in _LOSSY or image.photometric not in (_GREY, _RGB):
            raise InputError(
                f"{self.path} is JPEG-compressed, inverted or paletted. Save it as plain linear grey."
            )
        file = self._tiff.filehandle
        skipped = (number - len(self._images) + 1) * image.nbytes if number >= len(self._images) else 0
        ends = [start + size for start, size in zip(image.dataoffsets, image.databytecounts, strict=True)]
        if max(ends) + skipped > file.size or not all(image.databytecounts):
            raise ValueError("some of its pixels are missing")
        if image.compression == 1 and 8 * sum(image.databytecounts) < image.size * image.bitspersample:
            raise ValueError("it claims more pixels than it holds")
        if skipped:
            file.seek(image.dataoffsets[0] + skipped)
            counts = file.read_array(self._tiff.byteorder + image.dtype.char, image.size).reshape(image.shape)
        else:
            counts = image.asarray()
        return np.moveaxis(counts, 0, -1) if image.axes[0] == "S" else np.asarray(counts)


@contextmanager
def logged_errors_raised() -> Iterator[None]:
    """A stack that was cut short loses its last pages, which tifffile only logs."""
    complaints: list[logging.LogRecord] = []

    def intercept(record: logging.LogRecord) -> bool:
        complaints.append(record)
        return False

    logger = logging.getLogger("tifffile")
    logger.addFilter(intercept)
    try:
        yield
    finally:
        logger.removeFilter(intercept)
    for complaint in complaints:
        if complaint.levelno >= logging.ERROR:
            raise ValueError(complaint.getMessage().rpartition("> ")[2])
