"""Reading a chart's patches from a subject, and the noise that they show."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ...base import FilePath, InputError
from ...estimation import Noise
from ...spectra import Floats, Grid, Spectra, arrange_reference, colorchecker_classic, read_spectra
from ...storage import Mask, Role, Scan
from ..charts import locate_chart
from ..correction.frames import coarse_cell_px, robust_noise
from ..correction.target import CameraScan, Subject

_MAX_MASKED = 0.02
_NOISE_WINDOW_PX = 48


@dataclass(frozen=True, eq=False)
class Patches:
    """`responses` is (patches, bands), row by row. `excluded` gives the reason for each patch left out.

    `corners` are in the frame's pixels, and `quads`, the sampled areas, in those of the subject's overview.
    """

    reference: Spectra
    responses: Floats
    excluded: dict[int, str]
    corners: Floats
    quads: Floats

    @property
    def usable(self) -> list[int]:
        return [index for index in range(len(self.reference)) if index not in self.excluded]

    @property
    def notes(self) -> list[str]:
        names = self.reference.names
        return [f"Patch '{names[index]}' was left out: it is {why}." for index, why in self.excluded.items()]


def read_chart(name: FilePath, scale: str | None = None) -> Spectra:
    """A file of spectra, or the word `colorchecker`."""
    return colorchecker_classic() if str(name).lower() == "colorchecker" else read_spectra(name, scale=scale)


def chart_patches(
    source: CameraScan,
    subject: Subject,
    role: Role,
    reference: Spectra | None = None,
    grid: tuple[int, int] | None = None,
    corners: ArrayLike | None = None,
) -> Patches:
    header = source.scan.header
    if reference is None and role in header.spectra:
        reference, grid = header.spectra[role], grid or header.grids.get(role)
    assumed = reference is None
    try:
        arranged = arrange_reference(reference or colorchecker_classic(), Grid(*grid) if grid else None)
        return _sample(subject, *arranged, corners)
    except InputError as error:
        hint = " A ColorChecker Classic was assumed: for another chart, give --chart." if assumed else ""
        raise InputError(f"{source.scan.path}, '{subject.name}': {error}{hint}") from None


def require_enough(patches: Patches, scan: Scan) -> None:
    if len(patches.usable) < max(len(patches.reference) / 2, 1):
        raise InputError(
            f"{scan.path}: only {len(patches.usable)} of the chart's {len(patches.reference)} patches can be "
            f"used. {patches.notes[0]} Check the exposure and the light, and capture the chart again."
        )


def _sample(subject: Subject, reference: Spectra, grid: Grid, corners: ArrayLike | None = None) -> Patches:
    cell = coarse_cell_px(subject.shape)
    half = (cell - 1) / 2
    if corners is not None:
        corners = (_inside(np.asarray(corners, float), subject.shape) - half) / cell
    location = locate_chart(subject.overview(), reference, grid, corners)
    responses = np.empty((len(reference), len(subject.bands)))
    excluded = dict.fromkeys(
        location.outliers, "unlike its reference (damage, glare, or another patch's values)"
    )
    for index, quad in enumerate(location.quads * cell + half):
        size = np.array(subject.shape[::-1])
        start = np.clip(np.floor(quad.min(axis=0)).astype(int), 0, size - 1)
        stop = np.clip(np.ceil(quad.max(axis=0)).astype(int) + 1, start + 1, size)
        planes, mask = subject.read(slice(start[1], stop[1]), slice(start[0], stop[0]))
        inside = cv2.fillConvexPoly(np.zeros_like(mask), np.rint(quad - start).astype(np.int32), (1,)) > 0
        # A black patch may well be lost in the noise, pixel by pixel; its mean is still a measurement.
        faults = mask[inside] & ~np.uint8(
            Mask.WEAK if planes.mean() < 3 * max(b.noise for b in subject.bands) else 0
        )
        responses[index] = planes[:, inside].mean(axis=1) if inside.any() else 0
        if not inside.any() or np.count_nonzero(faults) > _MAX_MASKED * faults.size:
            excluded[index] = f"masked ({Mask(int(np.bitwise_or.reduce(faults)) or Mask.BORDER).describe()})"
    return Patches(
        reference, responses, dict(sorted(excluded.items())), location.corners * cell + half, location.quads
    )


def _inside(corners: Floats, shape: tuple[int, int]) -> Floats:
    if corners.size != 8:
        raise InputError("--corners needs eight numbers: x and y of the centre of each corner patch.")
    for x, y in corners.reshape(4, 2):
        if not (0 <= x < shape[1] and 0 <= y < shape[0]):
            raise InputError(
                f"--corners: ({x:g}, {y:g}) is outside the image. Give x from 0 to {shape[1] - 1} "
                f"and y from 0 to {shape[0] - 1}."
            )
    return corners.reshape(4, 2)


def measure_noise(subject: Subject, centres: Floats) -> Noise:
    """One pixel's noise: the darks give the read part, and small windows at these (x, y) the shot part."""
    size = np.minimum(min(max(max(subject.shape) // 64, 4), _NOISE_WINDOW_PX), subject.shape[::-1])
    starts = np.clip(np.rint(centres - size / 2).astype(int), 0, subject.shape[::-1] - size)
    shot = []
    for band in subject.bands:
        # Before alignment, whose resampling would hide part of the noise.
        windows = [band.read(slice(y, y + size[1]), slice(x, x + size[0]))[0] for x, y in starts]
        bright = sorted(windows, key=np.mean)[len(windows) // 2 :]
        shares = [(robust_noise(each) ** 2 - band.noise**2) / max(each.mean(), band.noise) for each in bright]
        shot.append(max(float(np.median(shares)), 0))
    return Noise(np.array(shot), np.array([band.noise for band in subject.bands]))
