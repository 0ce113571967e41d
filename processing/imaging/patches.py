"""Reading a chart's patches from a picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ...base import InputError
from ...estimation import Noise
from ...spectra import Floats, Spectra
from ...spectra.chart_layout import Grid, arrange_reference
from ...storage import Mask
from ..charts import checked_corners, locate_chart
from ..correction import ImageSource

# A patch with more of its pixels masked than this is left out.
_MAX_MASKED = 0.02
_PIXELS_KEPT = 400
# More bands slow the search for a chart, and tell it nothing new.
_BANDS_SEARCHED = 8
# Each window is read in every band, which for a cube would take longer than all the rest.
_NOISE_READS, _LEAST_NOISE_WINDOWS = 640, 4


@dataclass(frozen=True, eq=False)
class Patches:
    """`responses` is (patches, bands), row by row. `excluded` gives the reason for each patch left out.

    `pixels` holds a sample of each patch's own, as (pixels, bands). `corners` and `centres` are in the frame's
    pixels, and `quads`, the sampled areas, in those of its overview. `noise` is one pixel's, as the patches show it.
    """

    reference: Spectra
    grid: Grid
    responses: Floats
    pixels: list[Floats]
    excluded: dict[int, str]
    corners: Floats
    centres: Floats
    quads: Floats
    noise: Noise

    @property
    def usable(self) -> list[int]:
        return [index for index in range(len(self.reference)) if index not in self.excluded]

    @property
    def notes(self) -> list[str]:
        names = self.reference.names
        return [f"Patch '{names[index]}' was left out: it is {why}." for index, why in self.excluded.items()]


def read_patches(
    image: ImageSource,
    reference: Spectra,
    grid: tuple[int, int] | None = None,
    corners: ArrayLike | None = None,
) -> Patches:
    """Find the chart, or confirm its `corners`, and average each patch. At least half must be usable."""
    reference, grid = arrange_reference(reference, grid)
    cell = image.cell_px
    half = (cell - 1) / 2
    if corners is not None:
        corners = (checked_corners(corners, image.shape) - half) / cell
    location = locate_chart(image.overview()[_searched_bands(image, reference)], reference, grid, corners)
    excluded = dict.fromkeys(
        location.outliers, "unlike its reference (damage, glare, or another patch's values)"
    )
    quads = location.quads * cell + half
    responses, samples = np.zeros((len(reference), len(image.bands))), []
    for index, quad in enumerate(quads):
        pixels, fault = _read_area(image, quad)
        if fault:
            excluded[index] = f"masked ({fault.describe()})"
        if len(pixels):
            responses[index] = pixels.mean(axis=0, dtype=float)
        samples.append(pixels[:: len(pixels) // _PIXELS_KEPT + 1].copy())
    patches = Patches(
        reference,
        grid,
        responses,
        samples,
        dict(sorted(excluded.items())),
        location.corners * cell + half,
        quads.mean(axis=1),
        location.quads,
        measure_noise(image, quads.mean(axis=1)),
    )
    if len(patches.usable) < len(reference) / 2:
        raise InputError(
            f"Only {len(patches.usable)} of the chart's {len(reference)} patches can be used. "
            f"{patches.notes[0]} Check the exposure and the light, and capture the chart again."
        )
    return patches


def measure_noise(image: ImageSource, centres: Floats | None = None) -> Noise:
    """One pixel's noise, from the darks and from small windows at these (x, y), or all over the picture."""
    if centres is None:
        centres = np.random.default_rng(0).random((40, 2)) * image.shape[::-1]
    step = math.ceil(len(centres) / max(_NOISE_READS // len(image.bands), _LEAST_NOISE_WINDOWS))
    return Noise(image.shot_noise(centres[::step]), image.noise)


def _searched_bands(image: ImageSource, reference: Spectra) -> list[int]:
    first_nm, last_nm = reference.wavelengths_nm[[0, -1]]
    known = [
        n for n, band in enumerate(image.bands) if first_nm <= (band.wavelength_nm or first_nm) <= last_nm
    ]
    known = known or list(range(len(image.bands)))
    return known[:: math.ceil(len(known) / _BANDS_SEARCHED)]


def _read_area(image: ImageSource, quad: Floats) -> tuple[Floats, Mask]:
    """The (pixels, bands) inside a quadrilateral, and why they cannot be used, if so."""
    size = np.array(image.shape[::-1])
    start = np.clip(np.floor(quad.min(axis=0)).astype(int), 0, size - 1)
    stop = np.clip(np.ceil(quad.max(axis=0)).astype(int) + 1, start + 1, size)
    planes, mask = image.read(slice(start[1], stop[1]), slice(start[0], stop[0]))
    inside = cv2.fillConvexPoly(np.zeros_like(mask), np.rint(quad - start).astype(np.int32), (1,)) > 0
    # Drift masks a whole picture or none of it, and has a check of its own.
    faults = Mask.DRIFT.removed_from(mask[inside])
    if planes.mean() < 3 * image.noise.max():
        # A black patch may well be lost in the noise, pixel by pixel; its mean is still a measurement.
        faults = Mask.WEAK.removed_from(faults)
    if not faults.size:
        return planes[:, inside].T, Mask.BORDER
    is_spoilt = np.count_nonzero(faults) > _MAX_MASKED * faults.size
    return planes[:, inside].T, Mask(int(np.bitwise_or.reduce(faults)) if is_spoilt else 0)
