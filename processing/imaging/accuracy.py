"""The measured figures that a verdict rests on, as plain JSON for model and result files."""

from typing import Any

import numpy as np

from ...base import InputError
from ...spectra import Floats, Spectra, delta_e94, delta_e2000, rmse, to_lab
from ...storage import Role, Scan
from ..correction.target import Subject

_WORST_LISTED = 5


def accuracy(reference: Spectra, estimates: Floats) -> dict[str, Any]:
    """ΔE00 is under D50, as imaging standards have it, and ΔE94 under D65, as in Bochko et al."""
    errors = rmse(reference.values, estimates)
    figures: dict[str, Any] = {
        "patches": len(reference),
        "mean_rmse": errors.mean(),
        "max_rmse": errors.max(),
    }
    try:
        d50, d65 = (
            to_lab(np.array([reference.values, estimates]), reference.wavelengths_nm, lamp)
            for lamp in ("D50", "D65")
        )
    except InputError:
        return _plain(figures)  # The wavelengths do not span enough of the visible to have a colour.
    de00, de00_sl1, de94 = delta_e2000(*d50), delta_e2000(*d50, weigh_lightness=False), delta_e94(*d65)
    figures |= {
        "mean_de00": de00.mean(),
        "p90_de00": np.percentile(de00, 90),
        "max_de00": de00.max(),
        "mean_de00_sl1": de00_sl1.mean(),
        "max_de00_sl1": de00_sl1.max(),
        "mean_de94": de94.mean(),
        "max_de94": de94.max(),
    }
    worst = [
        {"patch": reference.names[index], "de00": float(de00[index]), "rmse": float(errors[index])}
        for index in np.argsort(-de00)[:_WORST_LISTED]
    ]
    return _plain(figures) | {"worst": worst}


def capture_figures(scan: Scan, subject: Subject) -> dict[str, Any]:
    """How the subject was lit and aligned, band by band, and what the scan lacks."""
    lacks = {
        Role.DARK: "There are no dark frames, so the sensor's offset is counted as light.",
        Role.FLAT: "There is no flat field, so uneven light is read as lighter and darker paint.",
        Role.WHITE: "There is no white reference, so the scale rests on the chart and on the lamp staying the same.",
    }
    has = {
        Role.DARK: bool(scan.current(Role.DARK)),
        Role.FLAT: subject.bands[0].lighting.unevenness is not None,
        Role.WHITE: subject.scale == "white",
    }
    notes = [text for role, text in lacks.items() if not has[role]]
    if has[Role.WHITE] and "white" not in scan.header.spectra:
        notes.append("The white tile has no certificate, so it counts as a perfect white.")
    guessed = [b.name for b in subject.bands if b.dark.frames and not b.dark.is_exact]
    if guessed:
        notes.append(
            f"No dark matches the exposure of {', '.join(guessed)}; it was estimated from the others."
        )
    if not scan.complete:
        notes.append(f"The scan is unfinished: {scan.frames_done} of {scan.frames_planned} readings.")
    return {
        "bands": [band.name for band in subject.bands],
        "exposure_s": [band.exposure_s for band in subject.bands],
        "unevenness": [band.lighting.unevenness for band in subject.bands],
        "drift": [band.lighting.drift for band in subject.bands],
        "hot_pixels": [len(band.dark.hot) for band in subject.bands],
        "alignment": subject.alignment.to_details() if subject.is_aligned else None,
        "notes": notes + subject.notes,
    }


def _plain(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in figures.items()}
