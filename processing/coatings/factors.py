"""Reflectance factors from an angle scan, by Eq. 1 of Koirala et al."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from ...base import FilePath, InputError
from ...estimation.angles import blocks
from ...spectra import Floats, Geometry, parse_geometry, wavelength_grid
from ...spectra.geometry import locate_geometries
from ...spectra.grid import Indices
from ...storage import AngleResult, Mask, Origin, Reading, Role, Scan, ScanHeader, write_angle_result
from ...storage.coatings_records import AngleRecord
from ...storage.hdf5 import Details, as_json
from ..references import MAX_DRIFT, NOTABLE_DRIFT
from .signals import BandReader, Masks, Signals, WhitesAndDarks, pool

_UNFINISHED = "Finish it by capturing again with `resume=True`."


def process_angles(
    scan: Scan, output: FilePath, *, wavelengths_nm: Floats | None = None, made_from: Details | None = None
) -> AngleRecord:
    """Write the scan's reflectance factors as a result."""
    result = reflectance_factors(scan, wavelengths_nm).noting(made_from=made_from and as_json(made_from))
    write_angle_result(output, result)
    return result.record


def reflectance_factors(scan: Scan, wavelengths_nm: Floats | None = None) -> AngleResult:
    """Every planned panel at every planned geometry, never clipped, with each of its spots and their mean.

    The wavelengths default to 380-780 nm in 5 nm steps, as far as the detector and the tile's certificate
    reach; an imported table keeps its own.
    """
    header = scan.header
    if header.instrument != "goniometer":
        raise InputError(f"{scan.path} is a camera scan. Give a scan from the goniometer.")
    by_panel: dict[str, list[Reading]] = {each.name: [] for each in header.objects}
    for reading in scan.current(Role.OBJECT):
        by_panel.setdefault(reading.target, []).append(reading)
    if not any(by_panel.values()):
        raise InputError(f"{scan.path} holds no reading of a panel yet. {_UNFINISHED}")
    names, geometries = tuple(by_panel), tuple(sorted(set(header.geometries), key=lambda each: each.sort_key))
    grid = _grid(scan, wavelengths_nm)
    reader = BandReader(scan, grid if len(grid) else None)
    references = WhitesAndDarks(scan, reader) if header.signal in ("counts", "radiance") else None
    tile, notes = _tile(header, geometries, grid) if references else (np.ones((len(geometries), 1)), [])
    spot_numbers = np.unique([each.spot for readings in by_panel.values() for each in readings])

    shape = (len(names), len(geometries), len(grid) or header.shape[0])
    spots = np.full((*shape, len(spot_numbers)), np.nan, np.float32)
    mask, drifts = np.full(shape, Mask.MISSING, np.uint8), []
    for block in blocks(len(names)):
        readings = [each for name in names[block] for each in by_panel[name]]
        if not readings:
            continue
        rows = np.repeat(np.arange(len(names[block])), [len(by_panel[name]) for name in names[block]])
        columns = _columns(readings, geometries)
        signals, drift = references.relative(readings) if references else (reader.read(readings), 0.0 * rows)
        places = rows, columns, np.searchsorted(spot_numbers, [each.spot for each in readings])
        _fill(
            spots[block],
            mask[block],
            Signals(signals.values * tile[columns], signals.mask),
            places,
            header.spots,
        )
        drifts += [drift[rows == row] for row in np.unique(rows)]

    record = AngleRecord(
        simulated=header.simulated,
        objects=header.objects,
        operator=header.operator,
        started=header.started,
        # A dry run's clock races ahead, and an import has none.
        measured_at=_last_times(by_panel) if header.started and not header.simulated else {},
        device=header.devices.get("spectrometer", ""),
        illuminant=header.illuminant,
        observer_deg=header.observer_deg,
        scan=scan.identity,
        scan_details=header.details,
    )
    mean, spread = _over_spots(spots, mask)
    origin = _origins(header, names, geometries)
    result = AngleResult(
        names, geometries, grid, mean, mask, origin, record, None if spread is None else spots, spread
    )
    if references:
        result = _with_drift(
            result, dict(zip((name for name in names if by_panel[name]), drifts, strict=True))
        )
    if not scan.complete:
        notes.append(
            f"The scan stopped after {scan.frames_done} of {scan.frames_planned} readings. {_UNFINISHED}"
        )
    return result.noting(*notes)


def _grid(scan: Scan, wanted_nm: Floats | None) -> Floats:
    header = scan.header
    if header.wavelengths_nm is None or header.signal == "lab":
        if wanted_nm is not None:
            raise InputError(
                f"{scan.path} holds only L*a*b*, so it has no wavelengths. Leave out `wavelengths_nm=`."
            )
        return np.zeros(0)
    if wanted_nm is not None:
        return wanted_nm
    if header.signal == "reflectance":
        return header.wavelengths_nm
    grid = wavelength_grid(380, 780, 5)
    certificate = header.spectra.get("white")
    for covered_nm in (header.wavelengths_nm, *([] if certificate is None else [certificate.wavelengths_nm])):
        grid = grid[(grid >= covered_nm[0]) & (grid <= covered_nm[-1])]
    if len(grid) < 2:
        raise InputError(
            "The detector and the white tile's certificate share no part of 380-780 nm. "
            "Check that both are in nanometres, or give the wavelengths you want."
        )
    return grid


def _last_times(by_panel: dict[str, list[Reading]]) -> dict[str, str]:
    """A resumed scan or a retake may come days after the scan began."""
    times_s = {name: max(each.time_s for each in readings) for name, readings in by_panel.items() if readings}
    return {
        name: datetime.fromtimestamp(at_s, UTC).isoformat("T", "seconds") for name, at_s in times_s.items()
    }


def _columns(readings: Sequence[Reading], geometries: Sequence[Geometry]) -> Indices:
    column_of = {geometry: column for column, geometry in enumerate(geometries)}
    return np.array(
        [column_of[each.position.geometry] for each in readings if each.position.geometry], np.intp
    )


def _tile(header: ScanHeader, geometries: Sequence[Geometry], grid: Floats) -> tuple[Floats, list[str]]:
    """The tile's reflectance factor at each geometry, and notes."""
    certificate = header.spectra.get("white")
    if certificate is None:
        note = "The white tile has no certificate, so values are relative to the tile, taken as 1."
        return np.ones((len(geometries), 1)), [note]
    values = certificate.resampled(grid).values
    if len(values) == 1:
        note = "The white tile's certificate has one geometry, which stands for every angle."
        return np.repeat(values, len(geometries), axis=0), [note]
    if len(values) != len(header.geometries):
        raise InputError(
            f"{certificate.source} has {len(values)} spectra for {len(header.geometries)} angles. "
            "Give the tile one spectrum, or one for each angle."
        )
    return values[locate_geometries(geometries, header.geometries)], []


def _fill(spots: Floats, mask: Masks, signals: Signals, places: tuple[Indices, ...], planned: int) -> None:
    """Average repeats into `spots`. A panel's angle has the faults of all its spots, and must have them all."""
    shape = (*mask.shape[:2], spots.shape[3])
    cells, groups = np.unique(np.ravel_multi_index(places, shape), return_inverse=True)
    values, faults = pool(*signals, groups, len(cells))
    rows, columns, numbers = np.unravel_index(cells, shape)
    spots[rows, columns, :, numbers] = values
    count = shape[0] * shape[1]
    mask[:] = pool(values, faults, cells // shape[2], count).mask.reshape(mask.shape)
    present = np.bincount(cells // shape[2], minlength=count).reshape(shape[:2])
    mask[present < np.maximum(present.max(axis=1, keepdims=True), planned)] |= np.uint8(Mask.MISSING)


def _over_spots(spots: Floats, mask: Masks) -> tuple[Floats, Floats | None]:
    """The mean, and the standard deviation if there are several spots."""
    if spots.shape[3] == 1:
        spots[Mask.MISSING.found_in(mask)] = np.nan
        return spots[..., 0], None
    counts = np.isfinite(spots).sum(axis=3, dtype=np.float32)
    mean = np.nansum(spots, axis=3) / np.where(~Mask.MISSING.found_in(mask) & (counts > 0), counts, np.nan)
    squares = np.nansum((spots - mean[..., None]) ** 2, axis=3)
    return mean, np.sqrt(squares / np.where(np.isfinite(mean) & (counts > 1), counts - 1, np.nan))


def _origins(header: ScanHeader, names: Sequence[str], geometries: Sequence[Geometry]) -> Masks:
    origin = np.zeros((len(names), len(geometries)), np.uint8)
    labels = list({label for _, label, _ in header.derived})
    columns = dict(zip(labels, locate_geometries(list(map(parse_geometry, labels)), geometries), strict=True))
    rows = {name: row for row, name in enumerate(names)}
    for name, label, kind in header.derived:
        origin[rows[name], columns[label]] = Origin[kind.upper()]
    return origin


def _with_drift(result: AngleResult, by_panel: dict[str, Floats]) -> AngleResult:
    drift = np.concatenate(list(by_panel.values()))
    known = drift[np.isfinite(drift)]
    largest = float(known[np.abs(known).argmax()]) if len(known) else None
    notes = []
    if largest is not None and abs(largest) > NOTABLE_DRIFT:
        outcome = "The readings between them are corrected for it."
        if abs(largest) > MAX_DRIFT:
            outcome = (
                f"Readings are masked where it passes {MAX_DRIFT:.0%}. "
                "Let the lamp warm up, check the tile, and measure again."
            )
        notes.append(f"The white changed by up to {largest:+.1%} from one reference to the next. {outcome}")
    if unknown := tuple(name for name, each in by_panel.items() if np.isnan(each).any()):
        notes.append("No usable white followed some readings, so the lamp's drift is unknown for those.")
    return result.noting(*notes, drift=largest, drift_unknown=unknown)
