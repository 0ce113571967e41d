"""The values that an analysis works on: one layer of a result, or its measured bands wherever they are held."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...estimation import Estimator, estimator_from_arrays
from ...spectra import Floats
from ...spectra.optics import band_pass
from ...storage import ImageResult, Layer, Mask
from ...storage.arrays import group_of
from ...storage.painting_records import ImageRecord
from ..windows import MaskedPlanes, Region
from .regions import unmasked_pixels

_SAMPLED_ROWS = 24
# Without a stored camera, broad bands stand in for one: many for a cube, few for spectra that were estimated.
_CUBE_BANDS, _ESTIMATED_BANDS = 14, 5
_LEAST_WITHIN = 0.8


class _Part(NamedTuple):
    """A layer, and the (planes, channels) matrix that takes it to the channels; None if it is them."""

    layer: Layer
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class ChannelReader:
    """Each channel is a weighted sum of planes from one or more of a result's layers."""

    result: ImageResult
    names: tuple[str, ...]
    parts: tuple[_Part, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of_layer(cls, result: ImageResult, name: str | None = None) -> "ChannelReader":
        """The planes of the named layer, or of the main one."""
        layer = result.layer(name)
        if len(layer.labels) < 2:
            raise InputError(
                f"The layer '{layer.name}' of {result.path} has one value a pixel. Give spectra or bands."
            )
        names = tuple(f"{label:g} nm" if isinstance(label, float) else str(label) for label in layer.labels)
        return cls(result, names, (_Part(layer, None),))

    @classmethod
    def of_spectra(cls, result: ImageResult, names: tuple[str, ...], weights: Floats) -> "ChannelReader":
        """Reflectance times (wavelengths, channels) weights."""
        return cls(result, names, (_Part(result.reflectance, weights),))

    @classmethod
    def measured(cls, result: ImageResult) -> "ChannelReader":
        """Every band that the camera took. Those that spectra were estimated from are worked back from these."""
        channels = cls.of_layer(result)
        if "reflectance" not in result.layers:
            return channels
        if stored_estimator(result):
            channels = cls.of_spectra(result, *bands_within(result))
        elif result.format_version == 1:
            note = "This result does not hold its camera, so its spectra stood in for its bands. Process it again."
            channels = replace(channels, notes=(note,))
        if kept := result.layers.get("bands"):
            channels = channels.with_kept_bands(list(range(len(kept.labels))))
        return channels

    def __len__(self) -> int:
        return len(self.names)

    def with_kept_bands(self, planes: list[int]) -> "ChannelReader":
        """These channels, followed by some of the bands that were kept beside the spectra."""
        layer, widened = self.result.layer("bands"), []
        for part in self.parts:
            weights = np.eye(len(self)) if part.weights is None else part.weights
            widened.append(_Part(part.layer, np.pad(weights, ((0, 0), (0, len(planes))))))
        kept = _Part(layer, np.pad(np.eye(len(layer.labels))[:, planes], ((0, 0), (len(self), 0))))
        return replace(
            self, names=(*self.names, *(layer.labels[plane] for plane in planes)), parts=(*widened, kept)
        )

    def times(self, matrix: Floats) -> "ChannelReader":
        """Combinations of these channels, by a (channels, combinations) matrix."""
        parts = tuple(
            _Part(layer, matrix if weights is None else weights @ matrix) for layer, weights in self.parts
        )
        return replace(self, names=tuple(map(str, range(matrix.shape[1]))), parts=parts)

    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        """A window as (channel, y, x), and its mask. Safe from any thread."""
        planes, *others = (
            layer.planes(rows, columns) if weights is None else layer.project(rows, weights, columns)
            for layer, weights in self.parts
        )
        for other in others:
            planes += other
        mask = self.result.mask.planes(rows, columns)[0]
        if "kept_mask" in self.result.layers and any(part.layer.name == "bands" for part in self.parts):
            mask |= self.result.layers["kept_mask"].planes(rows, columns)[0]
        return planes, mask | Mask.MISSING.where(np.isnan(planes.sum(axis=0)))

    def sample(self, count: int) -> Floats:
        """Up to `count` unmasked pixels as (n, channels), from evenly spread rows."""
        rng, pixels = np.random.default_rng(0), []
        for row in np.unique(np.linspace(0, self.result.shape[0] - 1, _SAMPLED_ROWS).astype(int)).tolist():
            planes, mask = self.read(slice(row, row + 1), slice(None))
            pixels.append(rng.permutation(planes[:, mask == 0].T)[:count])
        return np.asarray(rng.permutation(np.vstack(pixels))[:count], float)

    def mean(self, region: Region) -> Floats:
        """Over the unmasked pixels. A region with none is refused."""
        total, pixels = np.zeros(len(self)), 0
        for values in unmasked_pixels(self.result, region, self.read):
            total += values.sum(axis=1, dtype=float)
            pixels += values.shape[1]
        return total / pixels


def bands_within(
    result: ImageResult, first_nm: float = 0, last_nm: float = np.inf
) -> tuple[tuple[str, ...], Floats]:
    """The camera's bands that lie mostly in a range: their names, and (wavelengths, bands) weights of unit sum.

    Estimated spectra times these weights give what the camera saw, but for noise.
    """
    grid = result.wavelengths_nm
    inside = (grid >= first_nm) & (grid <= last_nm)
    if estimator := stored_estimator(result):
        model = result.record(ImageRecord).model
        assert model is not None
        names, weights = [band.name for band in model.bands], estimator.rig.camera.system.T
    else:
        count = _ESTIMATED_BANDS if result.format_version == 1 else _CUBE_BANDS
        start_nm = max(grid[0], first_nm)
        step_nm = (min(grid[-1], last_nm) - start_nm) / count
        centres_nm = start_nm + step_nm * (np.arange(count) + 0.5)
        width_nm = max(step_nm, *np.diff(grid))
        names = [f"{nm:.0f} nm" for nm in centres_nm]
        weights = np.array([band_pass(grid, nm, width_nm) * inside for nm in centres_nm]).T
    sizes = np.abs(weights)
    used = np.flatnonzero(sizes[inside].sum(axis=0) > _LEAST_WITHIN * sizes.sum(axis=0))
    return tuple(names[band] for band in used), weights[:, used] / weights[:, used].sum(axis=0)


def stored_estimator(result: ImageResult) -> Estimator | None:
    """The estimator that made a result's spectra. A cube has none, and format 1 did not keep it."""
    arrays = group_of(result.extras, "estimator")
    return estimator_from_arrays(arrays) if "kind" in arrays else None
