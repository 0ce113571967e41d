"""Dark, exposure, flat and white correction: from counts to responses, before the bands are aligned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_blocks
from ...spectra import Floats
from ...storage import Band, Mask
from ..rasters import binned, robust_noise
from ..references import Take
from ..windows import with_margin
from .counts import NetCounts, ReducedTake
from .lighting.dust import Dust
from .lighting.flat import WEAK_REFERENCE, reciprocal_rate
from .lighting.reduction import CameraReferences, Lighting

DETECTABLE_SIGMAS = 3
"""A signal within this many standard deviations of the dark is no signal."""

_NOISE_WINDOW_PX = 48
# A cube's bands change smoothly along the spectrum, so only this many are measured.
_CUBE_SAMPLES = 7


@dataclass(frozen=True, eq=False)
class CorrectedBand:
    """One band of one take. The three bands of a colour take share their `counts`.

    `per_count` and the flat turn counts into responses. `overview` is the responses in blocks of `cell_px`, and
    `noise` the read noise of one pixel, as a response.
    """

    band: Band
    counts: NetCounts
    dust: Dust
    lighting: Lighting
    per_count: float
    overview: Floats
    noise: float
    has_light: bool
    below_dark: float
    has_masked_flat: bool

    @property
    def cell_px(self) -> int:
        return max(self.counts.sensor.shape) // int(max(self.overview.shape))

    def coarser(self, binning: int) -> "CorrectedBand":
        """The same with a smaller overview, for when many are held."""
        return replace(self, overview=binned(self.overview, binning))

    def read(self, rows: slice, columns: slice) -> Floats:
        """A window's responses, with NaN where they are missing."""
        (values,), mask = read_together([self], rows, columns)
        if mask.any():
            values[Mask.MISSING.found_in(mask)] = np.nan
        return values

    def shot_noise(self, centres: Floats) -> float:
        """The variance at a response of 1, from the sensor's own sites, since resampling would hide some."""
        sensor = self.counts.sensor
        limits = np.array(sensor.shape[::-1])
        size = np.minimum(
            min(max(max(sensor.shape) // 64, 8 if sensor.pattern else 4), _NOISE_WINDOW_PX), limits
        )
        windows = []
        for x, y in np.clip(np.rint(centres - size / 2).astype(int), 0, limits - size).tolist():
            rows, columns = slice(y, y + int(size[1])), slice(x, x + int(size[0]))
            sites = dict(sensor.sites(rows, columns))[sensor.channel(self.band)]
            windows.append(np.nan_to_num(self.read(rows, columns)[sites]))
        bright = sorted(windows, key=np.mean)[len(windows) // 2 :]
        shares = [(robust_noise(each) ** 2 - self.noise**2) / max(each.mean(), self.noise) for each in bright]
        return max(float(np.median(shares)), 0)


def correct(
    references: CameraReferences, takes: Sequence[Take], bands: Sequence[Band]
) -> list[CorrectedBand]:
    """Each band, from its take. A take that holds several bands is read once."""
    bands_of: dict[Take, list[Band]] = {}
    for take, band in zip(takes, bands, strict=True):
        bands_of.setdefault(take, []).append(band)

    def correct_take(take: Take) -> list[CorrectedBand]:
        reduced = references.reduced(take)
        dust = Dust(references.specks(take), reduced.counts)
        return [
            _correct_band(band, reduced, dust, references.lighting(take, band)) for band in bands_of[take]
        ]

    by_band = {each.band: each for group in map_blocks(correct_take, list(bands_of)) for each in group}
    return [by_band[band] for band in bands]


def _correct_band(band: Band, reduced: ReducedTake, dust: Dust, lighting: Lighting) -> CorrectedBand:
    counts, flat = reduced.counts, lighting.flat
    channel = counts.sensor.channel(band)
    net = reduced.net[channel]
    per_count = lighting.factor / counts.exposure
    highlight = float(np.quantile(net[::3, ::3], 0.995))
    return CorrectedBand(
        band=band,
        counts=counts,
        dust=dust,
        lighting=lighting,
        per_count=per_count,
        overview=np.where(Mask.WEAK.found_in(flat.mask), 0, net * flat.per_rate * np.float32(per_count)),
        noise=counts.noise * per_count * float(np.median(flat.per_rate[::4, ::4])) / len(counts.take) ** 0.5,
        has_light=lighting.has_light and highlight > DETECTABLE_SIGMAS * counts.noise,
        below_dark=reduced.below_dark(channel),
        has_masked_flat=bool(flat.mask.any()),
    )


def sampled_places(bands: Sequence[CorrectedBand]) -> list[int]:
    """The places of the bands to measure: all, or in a cube a few from end to end of those that are well lit."""
    if not bands[0].counts.sensor.has_many_bands or len(bands) <= _CUBE_SAMPLES:
        return list(range(len(bands)))
    clarity = np.array([each.overview[::4, ::4].mean() / each.noise * each.has_light for each in bands])
    clear = np.flatnonzero(clarity >= min(np.median(clarity) / 3, clarity.max()))
    return sorted({int(clear[round(place)]) for place in np.linspace(0, len(clear) - 1, _CUBE_SAMPLES)})


def by_take(bands: Sequence[CorrectedBand]) -> list[list[int]]:
    """The places of the bands, in groups that can be read together."""
    groups: dict[NetCounts, list[int]] = {}
    for place, band in enumerate(bands):
        groups.setdefault(band.counts, []).append(place)
    return list(groups.values())


def read_together(
    bands: Sequence[CorrectedBand], rows: slice, columns: slice
) -> tuple[list[Floats], NDArray[np.uint8]]:
    """A window of the bands of one take, and its mask."""
    counts = bands[0].counts
    sensor = counts.sensor
    # The margin gives hot pixels and the demosaic the same neighbours as in any other window.
    margin, step = (4, 2) if sensor.pattern else (1, 1)
    wide, inner = with_margin((rows, columns), margin, sensor.shape, step)
    values, mask = counts.read(*wide)
    bands[0].dust.remove(values, mask, *wide)

    planes = [values]
    if sensor.pattern:
        channels = [sensor.channel(each.band) for each in bands]
        colours = sensor.demosaic(values, counts.full_scale)
        planes = [colours[channel] for channel in channels]
        if mask.any():
            for channel, sites in sensor.sites(*wide):
                if channel not in channels:
                    mask[sites] = 0
            mask = np.asarray(cv2.dilate(mask, np.ones((3, 3), np.uint8)), np.uint8)
    mask = mask[inner]
    return [
        _lit_evenly(band, plane[inner], mask, rows, columns)
        for band, plane in zip(bands, planes, strict=True)
    ], mask


def _lit_evenly(
    band: CorrectedBand, counts: Floats, mask: NDArray[np.uint8], rows: slice, columns: slice
) -> Floats:
    """The responses. Where the flat cannot give them, that is added to `mask`."""
    flat, sensor = band.lighting.flat, band.counts.sensor
    if flat.unevenness is None:
        return counts * np.float32(band.per_count * flat.per_rate[0, 0])
    if flat.by_pixel:
        board, faults = flat.by_pixel.read(rows, columns)
        mask |= faults | Mask.WEAK.where(board < WEAK_REFERENCE * flat.by_pixel.full_scale)
        per_rate = reciprocal_rate(board, flat.by_pixel)
    else:
        per_rate = sensor.enlarge(flat.per_rate, rows, columns)
        if band.has_masked_flat:
            mask |= sensor.enlarge(flat.mask, rows, columns, cv2.INTER_NEAREST)
    return np.asarray(cv2.multiply(counts, per_rate, None, band.per_count))
