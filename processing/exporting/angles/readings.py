"""An angle result as a list of readings, which each of its formats lays out in its own way."""

from typing import NamedTuple

import numpy as np

from ....base import InputError, some
from ....spectra import Floats, Geometry
from ....storage import AngleResult, Mask, Origin, Sample
from ...coatings.dates import utc_text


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
    spots[keep.removed_from(result.mask) != 0] = np.nan
    reasons = np.bitwise_or.reduce(result.mask, axis=-1).tolist()
    origins = result.origin.tolist()
    masks = {reason: Mask(reason) for row in reasons for reason in set(row)}
    words = {origin.value: origin.name.lower() for origin in Origin}
    return [
        PanelReading(
            sample,
            spot + 1,
            geometry,
            words[origins[row][column]],
            masks[reasons[row][column]],
            spots[row, column, :, spot],
        )
        for row, sample in enumerate(result.samples)
        for spot in range(spots.shape[3])
        if spot == 0 or not absent[row, :, spot].all()
        for column, geometry in enumerate(result.geometries)
    ]


def panel_dates(result: AngleResult) -> tuple[dict[str, str], list[str]]:
    """When each panel was measured, in UTC, and notes. The present stands in for a date that is not known."""
    dates, undated = {}, []
    for name, stated in zip(result.names, result.dates, strict=True):
        try:
            dates[name] = utc_text(stated)
        except InputError:
            dates[name], stated = utc_text(), ""
        if not stated:
            undated.append(name)
    note = f"The format requires a date, so today's was written where none is clear: {some(undated)}."
    return dates, [note] if undated else []
