"""A new scan's header, and whether a stored one belongs to the same session."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from ...base import InputError
from ...instruments import Spectrometer
from ...simulators import EaselBench, GoniometerBench
from ...storage import Band, ScanHeader
from ..config.rig import CameraRig
from ..config.session import Session
from ..connect import OpenRig

# A replugged device may get another port, and folders may move; the files' contents are compared instead.
_FREE_TO_CHANGE = {"port", "baud", "transcript", "timeout_s", "folder", "example", "adapters", "rig", "file"}
_FREE_TO_CHANGE |= {"operator", "notes", "simulation", "max_dark"}


def make_header(session: Session, rig: OpenRig) -> ScanHeader:
    detector = rig.station.detector
    view_deg = tuple(each.geometry.view_deg for each in session.positions if each.geometry)
    spectra = dict(session.spectra)
    # The simulated tile comes with its certificate, as a real one would.
    if isinstance(rig.bench, EaselBench):
        spectra.setdefault("white", rig.bench.white)
    elif isinstance(rig.bench, GoniometerBench):
        spectra.setdefault("white", rig.bench.white_certificate(np.array(view_deg)))
    camera = session.rig if isinstance(session.rig, CameraRig) else None
    return ScanHeader(
        instrument="camera" if camera else "goniometer",
        shape=detector.shape,
        dtype=detector.dtype,
        saturation=detector.saturation,
        simulated=rig.bench is not None,
        signal=detector.signal,
        bands=tuple(Band(each.name, each.wavelength_nm) for each in camera.filters) if camera else (),
        geometries=tuple(each.geometry for each in session.positions if each.geometry),
        axes=(rig.station.axis,),
        wavelengths_nm=detector.wavelengths_nm if isinstance(detector, Spectrometer) else None,
        spectra=spectra,
        grids=session.grids,
        devices=rig.identities,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        pixels_per_inch=camera.optics.pixels_per_inch if camera else None,
        **session.details,
    )


def require_same_session(stored: ScanHeader, now: ScanHeader, path: Path) -> None:
    if stored.simulated != now.simulated:
        was = "a dry run" if stored.simulated else "captured with real devices"
        raise InputError(f"{path} was {was}, and the two cannot be mixed. Start a new scan.")
    changes = [
        change
        for part in ("plan", "rig", "devices")
        for change in _differences(stored.details.get(part), now.details[part], part)
    ]
    changes += [
        f"the {name} spectra"
        for name, table in now.spectra.items()
        if name not in stored.spectra or not np.array_equal(table.values, stored.spectra[name].values)
    ]
    if stored.shape != now.shape or stored.saturation != now.saturation:
        changes.append("the detector's size or bit depth")
    if changes:
        raise InputError(
            f"{path} was begun with another rig or plan: {'; '.join(changes[:5])} changed. "
            "Put that back to resume, or start a new scan."
        )


def _differences(before: Any, after: Any, where: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in sorted((before.keys() | after.keys()) - _FREE_TO_CHANGE):
            yield from _differences(before.get(key), after.get(key), f"{where}.{key}")
    elif before != after:
        yield where if isinstance(before, list | dict | None) else f"{where} (it was {before!r})"
