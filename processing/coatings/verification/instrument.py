"""Checking a goniometer: its zero from a black glass, and its readings from a stable tile's history."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

import numpy as np

from ....base import InputError, some
from ....spectra import Floats, delta_e76, resample, to_lab
from ....spectra.geometry import locate_geometries, sweeps
from ....storage import AngleResult, Check
from ....storage.coatings_records import InstrumentCheck
from ...checks import at_most, not_measured
from ..dates import read_date
from ..sources import covers, describe_faults, usable_values, with_each_spot
from .instrument_history import fingerprint_of

# Each of the first three is worth about ΔE*ab 0.3 on a metallic: a sixth of a usual tolerance.
MOST_ZERO_ERROR_DEG = 0.15
MOST_SHIFT_NM = 0.5
MOST_TILE_DE = 0.3
MOST_REPEAT_DE = 0.2

# Nearer the specular direction, the tile's own gloss makes it unrepeatable.
_CLEAR_OF_GLARE_DEG = 10.0
_PEAK_SHARE = 0.2
_FEWEST_IN_PEAK = 3
# The baseline is fixed early, or it would follow a slow drift.
_BASELINE_CHECKS = 5
# A tile whose spectrum is flatter than this, for each nanometre, says nothing about the wavelength scale.
_LEAST_SLOPE = 2e-3


def assess_instrument(
    result: AngleResult,
    history: Sequence[InstrumentCheck],
    instrument: str,
    operator: str,
    valid_hours: float,
) -> InstrumentCheck:
    """The panel with the word "glass" in its name is the black glass, and the one with "tile" the stable tile."""
    glass, tile = (_named(result, word) for word in ("glass", "tile"))
    if not (glass or tile):
        raise InputError(
            f"{result.source} has no black glass or tile among {some(list(result.names))}. "
            "Put the word 'glass' or 'tile' in the names of your standards."
        )
    checks = list(_zero_checks(glass)) if glass else []
    if not (checks or tile):
        raise InputError(
            f"The black glass in {result.source} was not scanned through the specular direction, so nothing can "
            "be checked. Use the plan instrument-check.toml that `spectrarig init` writes."
        )
    checks = checks or [not_measured("zero", "no black glass was scanned through the specular direction")]
    tile_fields: dict[str, object] = {}
    if tile:
        clear = [
            column
            for column, each in enumerate(tile.geometries)
            if abs(each.aspecular_deg) >= _CLEAR_OF_GLARE_DEG
        ]
        tile = tile.at(clear)
        values, faults = usable_values(tile)
        if faults.any() or not clear:
            problem = describe_faults(faults) if clear else "measured only beside the glare"
            raise InputError(
                f"The tile in {result.source} is {problem}. Measure it again, at the angles that you judge."
            )
        earlier = [each for each in history if each.tile == tile.names[0] and each.status == "pass"]
        checks += [*_history_checks(tile, values[0], earlier), _repeatability(tile)]
        tile_fields = {
            "tile": tile.names[0],
            "geometries": tile.geometries,
            "wavelengths_nm": tile.wavelengths_nm.tolist(),
            "tile_reflectance": values[0].round(6).tolist(),
        }
    else:
        checks.append(not_measured("tile", "no tile was measured"))
    date = read_date(max(result.dates))
    return InstrumentCheck.model_validate(
        {
            "instrument": instrument,
            "date": date.isoformat(),
            "valid_until": (date + timedelta(hours=valid_hours)).isoformat(),
            "operator": operator,
            "scan": result.source,
            "fingerprint": fingerprint_of(result),
            "simulated": result.simulated,
            "status": "fail" if any(each.status == "fail" for each in checks) else "pass",
            "checks": checks,
        }
        | tile_fields
    )


def _named(result: AngleResult, word: str) -> AngleResult | None:
    rows = [
        row for row, name in enumerate(result.names) if re.search(rf"(?<![a-z]){word}(?![a-z])", name.lower())
    ]
    if len(rows) > 1:
        raise InputError(f"{result.source} has {len(rows)} panels with '{word}' in their names. Keep one.")
    return result.take(rows) if rows else None


def _zero_checks(glass: AngleResult) -> Iterator[Check]:
    """The mirror peak's centre, from a parabola through the logarithm of its top."""
    values, faults = usable_values(glass)
    for incidence_deg, sweep in sweeps(glass.geometries).items():
        aspecular_deg = np.array([glass.geometries[column].aspecular_deg for column in sweep])
        near = np.abs(aspecular_deg) < _CLEAR_OF_GLARE_DEG
        if not near.any():
            continue
        level = np.median(values[0, sweep[near]], axis=1)
        aspecular_deg = aspecular_deg[near]
        if faults[0, sweep[near]].any():
            problem = describe_faults(faults[0, sweep[near]])
            raise InputError(
                f"The black glass in {glass.source} is {problem} at its peak. Dim the lamp, and measure again."
            )
        top = level > _PEAK_SHARE * level.max()
        if top.sum() < _FEWEST_IN_PEAK or level.argmax() in (0, len(level) - 1) or top.all():
            raise InputError(
                f"The black glass in {glass.source} shows no whole peak at {incidence_deg:g}as0. "
                "Scan it over a wider range, in steps of about a quarter of the peak's width."
            )
        curvature, slope, _ = np.polyfit(aspecular_deg[top], np.log(level[top]), 2, w=level[top])
        # An arm that stands further round than it reports meets the peak early.
        error_deg = float(-slope / (2 * curvature))
        yield _limited(
            f"zero {incidence_deg:g}as0",
            error_deg,
            MOST_ZERO_ERROR_DEG,
            "°",
            f"the arm stands {error_deg:+z.2f}° from the viewing angle that it reports",
            f"Add {-error_deg:+z.2f} to the rig's stage_offset_deg, or {error_deg:+z.2f} if its stage is reversed.",
        )


def _history_checks(tile: AngleResult, values: Floats, earlier: Sequence[InstrumentCheck]) -> Iterator[Check]:
    grid, baselines = tile.wavelengths_nm, []
    for each in earlier:
        columns = locate_geometries(tile.geometries, each.geometries)
        own_nm = np.array(each.wavelengths_nm)
        if columns.min() >= 0 and covers(own_nm, grid):
            baselines.append(resample(np.array(each.tile_reflectance)[columns], own_nm, grid))
    if earlier and not baselines:
        raise InputError(
            f"The tile '{tile.names[0]}' was measured at other angles or wavelengths in its earlier checks. "
            "Use their plan, or give the tile a new name to start a new history."
        )
    if not baselines:
        yield not_measured("tile", "this is the tile's first check, and becomes its baseline")
        return
    baseline = np.median(baselines[:_BASELINE_CHECKS], axis=0)
    errors = delta_e76(*to_lab(np.stack([baseline, values]), grid, "D65", 10))
    finding = (
        f"the tile is ΔE*ab {errors.max():.2f} from its baseline at {tile.geometries[errors.argmax()].label}"
    )
    yield _limited(
        "tile", errors.max(), MOST_TILE_DE, "ΔE*ab", finding, "Clean the tile and the white, and check again."
    )

    # Each angle may have its own gain and offset. What remains follows the slope if the wavelengths have moved.
    slopes = np.gradient(baseline, grid, axis=1)
    shapes, _ = np.linalg.qr(np.stack([baseline, np.ones_like(baseline)], axis=-1))
    slopes -= (shapes @ (shapes.mT @ slopes[..., None]))[..., 0]
    if np.sqrt((slopes**2).mean()) < _LEAST_SLOPE * baseline.mean():
        yield not_measured("wavelength", "the tile is too grey to show a shift")
        return
    shift_nm = float((slopes * (values - baseline)).sum() / (slopes**2).sum())
    finding = f"the light of each wavelength is reported {-shift_nm:+z.2f} nm from where it was"
    yield _limited(
        "wavelength", -shift_nm, MOST_SHIFT_NM, "nm", finding, "Calibrate the spectrometer's wavelengths."
    )


def _repeatability(tile: AngleResult) -> Check:
    if tile.spots is None:
        return not_measured("repeatability", "the tile was placed only once")
    mean, *placings = to_lab(with_each_spot(tile)[0], tile.wavelengths_nm, "D65", 10)
    scatter = np.sqrt((delta_e76(mean, np.array(placings)) ** 2).sum(axis=0) / (len(placings) - 1)).max()
    finding = f"{len(placings)} placings of the tile scatter by ΔE*ab {scatter:.2f}"
    return _limited(
        "repeatability", scatter, MOST_REPEAT_DE, "ΔE*ab", finding, "Check the panel holder and the lamp."
    )


def _limited(name: str, figure: float, limit: float, unit: str, finding: str, remedy: str) -> Check:
    """The limit holds either way, and the figure keeps its sign."""
    return at_most(name, abs(figure), limit, unit, finding, remedy).model_copy(
        update={"figure": float(figure)}
    )
