"""Percent or fraction."""

from typing import Literal, TypeAlias

import numpy as np

from ...base import InputError, suggest
from ..grid import Floats
from .parsed import ParsedSpectra

Kind: TypeAlias = Literal["reflectance", "transmittance", "emission"]

_FULL_SCALES = {"percent": 100.0, "fraction": 1.0}
_DIFFUSE = 1.3
"""No fraction passes this, unless the sample is metallic or fluorescent."""
_DARKEST_PERCENT = 0.6
"""Next to no paint stays under this many percent at every wavelength."""
_BRIGHTEST_METALLIC = 6
_GLARE = 20
_BRIGHTEST_PERCENT = 600


def settle_scale(
    found: ParsedSpectra, kind: Kind, scale: str | None, witnesses: Floats | None = None
) -> tuple[Floats, list[str]]:
    """The values as fractions, and what was decided. `witnesses` are the spectra to judge by, if not all."""
    source = found.source
    if scale is not None and (scale := scale.strip().lower()) not in _FULL_SCALES:
        raise InputError(f"'{scale}' is not a scale. {suggest(scale, _FULL_SCALES)}")
    if kind == "emission":
        return found.values, []
    if found.is_lamp:
        return found.values, [f"{source} describes a light source, so its values were not rescaled."]
    levels = _levels(found.values if witnesses is None else witnesses, found.wavelengths_nm, kind)
    if found.full_scale:
        full_scale, reason = found.full_scale, "as the file declares"
        if np.median(levels) / full_scale > _GLARE:
            raise InputError(
                f"{source} declares that {full_scale:g} means 100 %, but its values reach about "
                f"{np.median(levels):.3g}. Correct its header."
            )
        if full_scale == 1 and scale != "percent":
            return found.values, []
    elif scale:
        full_scale, reason = _FULL_SCALES[scale], "as asked"
    else:
        full_scale, reason = _judge(levels, kind, source), f"since they reach about {levels.max():.3g}"
    read_as = {1.0: "fractions", 100.0: "percent"}.get(full_scale, f"parts of {full_scale:g}")
    values = found.values if full_scale == 1 else found.values / full_scale
    return values, [f"{source}: the values were read as {read_as}, {reason}."]


def _levels(values: Floats, wavelengths_nm: Floats, kind: Kind) -> Floats:
    """How high each spectrum reaches, leaving out spikes and the noisy ends of a spectrometer's range."""
    trusted = (wavelengths_nm >= 400) & (wavelengths_nm <= (750 if kind == "reflectance" else 950))
    inside = np.fmax(values[:, trusted] if trusted.any() else values, -np.inf)
    # A narrow filter passes light in only a few of its bands.
    rank = int(inside.shape[1] * (0.9 if kind == "reflectance" else 0.995))
    levels = np.partition(inside, rank, axis=1)[:, rank]
    levels = np.where(np.isfinite(levels), levels, inside.max(axis=1))
    return levels[np.isfinite(levels)] if np.isfinite(levels).any() else np.zeros(1)


def _judge(levels: Floats, kind: Kind, source: str) -> float:
    low, middle, high = np.quantile(levels, [0.25, 0.5, 0.75], method="higher")
    top = levels.max()
    if middle > _BRIGHTEST_PERCENT:
        raise InputError(
            f"{source}: values of about {middle:.0f} look like raw counts, not {kind}. Export {kind} instead; "
            "if they really are percent, say so with --scale percent."
        )
    if kind == "transmittance":
        return 1.0 if top <= _DIFFUSE else 100.0
    if top <= _GLARE and (high <= _DIFFUSE or low <= _DARKEST_PERCENT):
        return 1.0
    if low > _DIFFUSE and (middle > _BRIGHTEST_METALLIC or top > _GLARE):
        return 100.0
    raise InputError(
        f"{source} does not say whether its values are percent or fractions, and they could be either: its "
        f"spectra reach {levels.min():.3g} to {top:.3g}, as a black does in percent and a metallic as a "
        'fraction. Give --scale percent or --scale fraction (scale="percent" in Python and TOML).'
    )
