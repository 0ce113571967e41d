"""Which wavelengths a scan's spectra cover, and which of its bands are kept but not fitted."""

import numpy as np

from ...base import InputError
from ...estimation.reflectance.training import default_wavelengths
from ...spectra import Floats, Spectra
from ...storage import ScanHeader

_VISIBLE_NM = (380, 780)


def output_wavelengths(header: ScanHeader, reference: Spectra | None) -> Floats:
    """400-700 nm, less what the chart's reference lacks, and further where both it and the bands reach."""
    centres_nm = [nm for nm in _centres_nm(header).values() if nm is not None]
    return default_wavelengths(centres_nm, None if reference is None else reference.wavelengths_nm)


def bands_outside(header: ScanHeader, wavelengths_nm: Floats) -> list[str]:
    """The bands that cannot help to estimate these wavelengths."""
    centres_nm = _centres_nm(header)
    outside = [
        name
        for name, nm in centres_nm.items()
        if nm is not None and not wavelengths_nm[0] <= round(nm) <= wavelengths_nm[-1]
    ]
    if header.bands and len(outside) == len(centres_nm):
        raise InputError(
            f"No band lies within {wavelengths_nm[0]:g}-{wavelengths_nm[-1]:g} nm, so there is nothing to "
            "estimate a spectrum from. Give other `wavelengths_nm=`, or use `bands_only=True`."
        )
    return outside


def invisible_bands(header: ScanHeader) -> list[str]:
    """The ultraviolet and infrared bands, unless there are no others. Their faults must not spoil the rest."""
    centres_nm = _centres_nm(header)
    invisible = [name for name, nm in centres_nm.items() if nm and not _VISIBLE_NM[0] <= nm <= _VISIBLE_NM[1]]
    return invisible if len(invisible) < len(centres_nm) else []


def _centres_nm(header: ScanHeader) -> dict[str, float | None]:
    """Of each band that is meant to be fitted: as stated, or else from the rig's curves."""
    centres_nm = {band.name: band.wavelength_nm for band in header.bands if band.use == "estimate"}
    if curves := header.spectra.get("system"):
        for name, curve in zip(curves.names, curves.values, strict=True):
            if centres_nm.get(name, 0) is None and curve.any():
                centres_nm[name] = float(np.average(curves.wavelengths_nm, weights=curve))
    return centres_nm
