"""An angle result as a list of readings, which each of its formats lays out in its own way."""

from typing import NamedTuple

import numpy as np

from ....spectra import Floats, Geometry
from ....storage import AngleResult, Mask, Origin, Sample


class PanelReading(NamedTuple):
    """One spectrum or colour, NaN where it is masked. `spot` counts from 1. `origin` is a word: "measured"."""

    sample: Sample
    spot: int
    geometry: Geometry
    origin: str
    mask: Mask
    values: Floats


def panel_readings(result: AngleResult, keep: Mask) -> list[PanelReading]:
    """Each spot is given by itself, since their mean could pass a verdict that they fail."""
    spots = result.values[..., None] if result.spots is None else result.spots
    absent = np.asarray(np.isnan(spots).all(axis=2))
    # A value that was predicted from the panel as a whole stands for each of its spots.
    spots = np.where((absent & ~result.measured[..., None])[:, :, None], result.values[..., None], spots)
    spots = np.where((result.mask & (0xFF ^ keep.value) != 0)[..., None], np.nan, spots)
    reasons, origins = np.bitwise_or.reduce(result.mask, axis=-1).tolist(), result.origin.tolist()
    words = {origin.value: origin.name.lower() for origin in Origin}
    return [
        PanelReading(
            sample,
            spot + 1,
            geometry,
            words[origins[row][column]],
            Mask(reasons[row][column]),
            spots[row, column, :, spot],
        )
        for row, sample in enumerate(result.samples)
        for spot in range(spots.shape[3])
        if spot == 0 or not absent[row, :, spot].all()
        for column, geometry in enumerate(result.geometries)
    ]
