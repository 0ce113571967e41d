"""A new scan's header, and whether a stored one belongs to the same session."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from ...base import InputError
from ...base.units import MM_PER_INCH
from ...instruments import Spectrometer
from ...spectra import Spectra
from ...spectra.grid import same_grid
from ...storage import Band, ScanHeader
from ...storage.images import CHANNELS
from ...storage.scan.readings import check_name
from ..config.camera_rig import CameraRig, Optics
from ..config.session import Session
from ..connect import OpenRig
from ..simulation import white_certificate

# A replugged device may get another port, and folders may move; the files' contents are compared instead.
_FREE_TO_CHANGE = {"port", "baud", "transcript", "timeout_s", "folder", "example", "adapters", "rig", "file"}
_FREE_TO_CHANGE |= {"operator", "notes", "simulation", "max_dark", "max_ultraviolet_s", "focus_range_mm"}
_SAME_CURVE = 0.02
"""Of its peak: what sampling one curve on two grids can change."""
_SAME_SCALE = 0.03


def make_header(session: Session, rig: OpenRig) -> ScanHeader:
    detector, spectra = rig.detector, dict(session.spectra)
    if certificate := white_certificate(rig.bench, session):
        spectra.setdefault("white", certificate)
    bands = _bands(session, is_colour=rig.colour_pattern is not None)
    if "system" in spectra and len(spectra["system"]) != len(bands):
        raise InputError(
            f"{session.plan.rig_name}: [optics] gives {len(spectra['system'])} bands, but this camera gives "
            f"{len(bands)}. A colour camera needs curves for red, green and blue, and a grey one a single curve."
        )
    optics = session.rig.optics if isinstance(session.rig, CameraRig) else None
    return ScanHeader(
        instrument="camera" if optics else "goniometer",
        shape=detector.shape,
        dtype=detector.dtype,
        saturation=detector.saturation,
        simulated=rig.bench is not None,
        signal=detector.signal,
        bands=bands,
        geometries=tuple(each.geometry for each in session.positions if each.geometry),
        tiles=tuple(dict.fromkeys(tile for tiles in session.tiles.values() for tile in tiles)),
        axes=rig.positioner.axes,
        colour_pattern=rig.colour_pattern,
        pixels_per_inch=_pixels_per_inch(optics, detector.shape, session.plan.rig_name) if optics else None,
        wavelengths_nm=detector.wavelengths_nm if isinstance(detector, Spectrometer) else None,
        spectra=spectra,
        grids=session.grids,
        objects=session.samples,
        spots=session.spots,
        operator=session.plan.operator,
        notes=(*session.notes, *(note for table in session.spectra.values() for note in table.notes)),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        plan=session.plan.model_dump(mode="json"),
        rig=session.rig.model_dump(mode="json"),
        devices=rig.identities,
    )


def _bands(session: Session, *, is_colour: bool) -> tuple[Band, ...]:
    setups = session.setups.values()
    if not is_colour:
        return tuple(Band(each.name, each.wavelength_nm, use=each.use) for each in setups)
    return tuple(
        Band(check_name(f"{each.name} {channel}"), None, each.name, channel, each.use)
        for each in setups
        for channel in CHANNELS
    )


def _pixels_per_inch(optics: Optics, shape: tuple[int, ...], rig_name: str) -> float | None:
    if optics.field_mm is None:
        return optics.pixels_per_inch
    across, down = (px / mm * MM_PER_INCH for px, mm in zip(shape[::-1], optics.field_mm, strict=True))
    if not all(
        math.isclose(across, each, rel_tol=_SAME_SCALE) for each in (down, optics.pixels_per_inch or down)
    ):
        stated = f", and pixels_per_inch says {optics.pixels_per_inch:g}" if optics.pixels_per_inch else ""
        raise InputError(
            f"{rig_name}: field_mm gives this camera {across:.0f} pixels an inch across and {down:.0f} down"
            f"{stated}. Measure again what one frame shows, width first."
        )
    return optics.pixels_per_inch or across


def require_same_session(stored: ScanHeader, now: ScanHeader, session: Session, path: Path) -> None:
    if stored.simulated != now.simulated:
        was = "a dry run" if stored.simulated else "captured with real devices"
        raise InputError(f"{path} was {was}, and the two cannot be mixed. Start a new scan.")
    plan, rig = (each.model_dump(mode="json", exclude_defaults=True) for each in (session.plan, session.rig))
    changes = [
        *_differences(stored.plan, now.plan, plan, "plan"),
        *_differences(stored.rig, now.rig, rig, "rig"),
        *_differences(stored.devices, now.devices, now.devices, "devices"),
    ]
    changes += [
        f"the {name} spectra"
        for name, table in now.spectra.items()
        if not _is_same(stored.spectra.get(name), table)
    ]
    if not changes and [each.name for each in stored.objects] != [each.name for each in now.objects]:
        changes.append("the list of panels")
    if (stored.shape, stored.saturation, stored.colour_pattern) != (
        now.shape,
        now.saturation,
        now.colour_pattern,
    ):
        changes.append("the detector's size, bit depth or colour pattern")
    if changes:
        raise InputError(
            f"{path} was begun with another rig or plan: {'; '.join(changes[:5])} changed. "
            "Put that back to resume, or start a new scan."
        )


def _is_same(stored: Spectra | None, now: Spectra) -> bool:
    if stored is None or len(stored) != len(now):
        return False
    if same_grid(stored.wavelengths_nm, now.wavelengths_nm):
        return bool(np.allclose(stored.values, now.values, rtol=1e-9, atol=0))
    resampled = now.resampled(stored.wavelengths_nm, hold_ends=True).values
    return bool(np.allclose(stored.values, resampled, atol=_SAME_CURVE * stored.values.max()))


def _differences(before: Any, after: Any, stated: Any, where: str) -> Iterator[str]:
    """`stated` is `after` without its defaults. A key that an earlier release lacked may keep its default."""
    if isinstance(before, dict) and isinstance(after, dict):
        stated = stated or {}
        for key in sorted((before.keys() | stated.keys()) - _FREE_TO_CHANGE):
            yield from _differences(before.get(key), after.get(key), stated.get(key), f"{where}.{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for number, each in enumerate(zip(before, after, stated or after, strict=True), 1):
            yield from _differences(*each, f"{where} #{number}")
    elif before != after:
        yield where if isinstance(before, list | dict | None) else f"{where} (it was {before!r})"
