"""Reflectance factors from an angle scan, by Eq. 1 of Koirala et al."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...base import FilePath, InputError
from ...spectra import Floats, wavelength_grid
from ...storage import AngleResult, Mask, Role, Scan, ScanHeader, write_angle_result
from ...storage.hdf5 import Details, as_json
from .signals import Indices, Masks, Signals, flag, pool, read_signals
from .whites import DRIFT_MASKED, DRIFT_NOTED, bracket_whites

# Shares of the detector's range: too little to divide by, and further below the dark than noise can reach.
_WEAK_SHARE = 0.002
_BELOW_DARK_SHARE = 0.01


def process_angles(
    scan: Scan, output: FilePath, *, wavelengths_nm: Floats | None = None, made_from: Details | None = None
) -> Any:
    """Write the scan's reflectance factors as a result."""
    result = reflectance_factors(scan, wavelengths_nm)
    result = replace(result, details=result.details | {"made_from": made_from and as_json(made_from)})
    write_angle_result(output, result)
    return result


def reflectance_factors(scan: Scan, wavelengths_nm: Floats | None = None) -> AngleResult:
    """Every planned panel at every planned angle, never clipped, with the mean and spread of its spots.

    The wavelengths default to 380-780 nm in 5 nm steps, as far as the detector and the tile's certificate
    reach; an imported table keeps its own. `details` gains `notes`, `drift` and `scan_details`.
    """
    header = scan.header
    if header.instrument != "goniometer" or header.wavelengths_nm is None:
        raise InputError(f"{scan.path} is a camera scan. Give a scan from the goniometer.")
    planned = [each.name for each in header.objects]
    names = tuple(dict.fromkeys([*planned, *scan.targets()]))
    if not scan.current(Role.OBJECT):
        raise InputError(f"{scan.path} holds no reading of a panel yet. Finish it with `capture --resume`.")
    view_deg = np.unique(header.view_deg)
    if wavelengths_nm is None:
        wavelengths_nm = _default_grid(header, header.wavelengths_nm)

    signals = read_signals(scan, header.wavelengths_nm, wavelengths_nm)
    panels = signals[Role.OBJECT]
    details: dict[str, Any] = {"notes": []}
    factors, mask = panels.net, panels.mask
    if header.signal != "reflectance":
        factors, mask, details = _relative_to_white(signals, view_deg, header)
        factors *= _tile(header, wavelengths_nm, details["notes"])[_angle_rows(panels, view_deg)]

    row_of = {name: row for row, name in enumerate(names)}
    cells = np.array([row_of[each.target] for each in panels.readings]) * len(view_deg)
    cells += _angle_rows(panels, view_deg)
    shape = (len(names), len(view_deg), len(wavelengths_nm))
    mean, spread, mask = _over_spots(factors, mask, cells, panels.column("spot"), shape, header.spots)
    if not scan.complete:
        details["notes"].append(
            f"The scan stopped after {scan.frames_done} of {scan.frames_planned} readings. "
            "Finish it with `capture --resume`."
        )
    details["scan"] = scan.provenance
    return AngleResult(
        names=names,
        view_deg=view_deg,
        wavelengths_nm=wavelengths_nm,
        reflectance=mean,
        mask=mask,
        measured=np.ones(shape[:2], bool),
        incidence_deg=45.0 if header.incidence_deg is None else header.incidence_deg,
        simulated=header.simulated,
        spread=spread,
        details=details | {"scan_details": header.details},
    )


def _default_grid(header: ScanHeader, detector_nm: Floats) -> Floats:
    if header.signal == "reflectance":
        return detector_nm
    grid = wavelength_grid(380, 780, 5)
    certificate = header.spectra.get("white")
    for covered_nm in (detector_nm, *([] if certificate is None else [certificate.wavelengths_nm])):
        grid = grid[(grid >= covered_nm[0]) & (grid <= covered_nm[-1])]
    if len(grid) < 2:
        raise InputError(
            "The detector and the white tile's certificate share no part of 380-780 nm. "
            "Check that both are in nanometres, or give the wavelengths you want."
        )
    return grid


def _angle_rows(signals: Signals, view_deg: Floats) -> Indices:
    """The nearest planned angle of each reading."""
    return np.searchsorted((view_deg[1:] + view_deg[:-1]) / 2, signals.column("position.geometry.view_deg"))


def _relative_to_white(
    signals: dict[Role, Signals], view_deg: Floats, header: ScanHeader
) -> tuple[Floats, Masks, dict[str, Any]]:
    opening, closing, panels = (signals[role] for role in (Role.WHITE, Role.CLOSING_WHITE, Role.OBJECT))
    of_round, time_s = (
        np.concatenate([s.column(name) for s in signals.values()]) for name in ("round", "time_s")
    )
    rounds = np.unique(of_round)
    starts_s, ends_s = np.array([np.sort(time_s[of_round == each])[[0, -1]] for each in rounds]).T
    pauses_s = np.append(starts_s[1:], np.inf) - ends_s

    def rows_of(each: Signals) -> Indices:
        return np.searchsorted(rounds, each.column("round")) * len(view_deg) + _angle_rows(each, view_deg)

    brightest = float(np.nanmax(opening.net, initial=0))
    full_scale = header.saturation if header.signal == "counts" else brightest
    floor = _WEAK_SHARE * full_scale
    whites = bracket_whites(
        opening, closing, (rows_of(opening), rows_of(closing)), pauses_s, len(view_deg), floor
    )
    rows = rows_of(panels)
    white = whites.at(rows, panels.column("time_s"))
    white *= panels.exposure_s
    # A black panel is well measured if a white one would have been, at the same exposure.
    weak = (np.maximum(panels.net, white) <= floor) | (panels.net < -_BELOW_DARK_SHARE * full_scale)
    weak |= white <= 0
    white[white <= 0] = np.nan
    mask = panels.mask | whites.mask[rows] | flag(weak, Mask.WEAK)
    return panels.net / white, mask, _drift_details(whites.drift[np.unique(rows)])


def _drift_details(drift: Floats) -> dict[str, Any]:
    known = drift[np.isfinite(drift)]
    largest = float(known[np.abs(known).argmax()]) if len(known) else None
    notes = []
    if largest is not None and abs(largest) > DRIFT_NOTED:
        outcome = "The readings between them are corrected for it."
        if abs(largest) > DRIFT_MASKED:
            outcome = (
                f"Readings are masked where it passes {DRIFT_MASKED:.0%}. "
                "Let the lamp warm up, check the tile, and measure again."
            )
        notes.append(f"The white changed by up to {largest:+.1%} from one reference to the next. {outcome}")
    if len(known) < len(drift):
        notes.append("No usable white followed some readings, so the lamp's drift is unknown for those.")
    return {"notes": notes, "drift": largest}


def _tile(header: ScanHeader, wavelengths_nm: Floats, notes: list[str]) -> Floats:
    """The tile's reflectance factor at each angle, in ascending order."""
    _, order = np.unique(header.view_deg, return_index=True)
    certificate = header.spectra.get("white")
    if certificate is None:
        notes.append("The white tile has no certificate, so values are relative to the tile, taken as 1.")
        return np.ones((len(order), 1))
    values = certificate.resampled(wavelengths_nm).values
    if len(values) == 1:
        notes.append("The white tile's certificate has one geometry, which stands for every angle.")
        return np.repeat(values, len(order), axis=0)
    if len(values) != len(header.view_deg):
        raise InputError(
            f"{certificate.source} has {len(values)} spectra for {len(header.view_deg)} angles. "
            "Give the tile one spectrum, or one for each angle."
        )
    return values[order]


def _over_spots(
    factors: Floats, mask: Masks, cells: Indices, spots: Indices, shape: tuple[int, int, int], planned: int
) -> tuple[Floats, Floats | None, Masks]:
    """Repeats are averaged into spots, and spots into a mean and a standard deviation."""
    count, stride = shape[0] * shape[1], int(spots.max()) + 1
    places, place_rows = np.unique(cells * stride + spots, return_inverse=True)
    by_spot, mask = pool(factors, mask, place_rows, len(places))
    cells = places // stride
    mean, faults = pool(by_spot, mask, cells, count)
    found = np.bincount(cells, minlength=count)[:, None]
    short = found[:, 0] < planned
    mean[short] = np.nan
    faults[short] |= np.uint8(Mask.MISSING)
    spread = None
    if found.max() > 1:
        squares, _ = pool((by_spot - mean[cells]) ** 2, mask, cells, count)
        spread = np.sqrt(squares * found / np.where(found > 1, found - 1, np.nan)).reshape(shape)
    return mean.reshape(shape), spread, faults.reshape(shape)
