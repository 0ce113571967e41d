"""Percent or fraction."""

from typing import Literal, TypeAlias

import numpy as np

from ...base import InputError, suggest
from ...base.threads import slices
from ..grid import Floats
from .parsed import ParsedSpectra
from .quantities import Kind

Scale: TypeAlias = Literal["percent", "permille", "fraction"]

_FULL_SCALES = {"percent": 100.0, "permille": 1000.0, "fraction": 1.0}
_READ_AS = {1.0: "fractions", 100.0: "percent"}
_DIFFUSE = 1.3
"""No fraction passes this, unless the sample is metallic or fluorescent."""
_FRACTIONS = ((np.inf, _DIFFUSE), (1.0, 2.0), (0.2, 4.0), (0.1, 20.0))
"""Spectra are fractions if the darkest is under the first of a pair, and the brightest under the second.

A bright silver reaches 20 near the specular direction, as a black pearl does in percent. But only the silver
falls under 0.1 away from it: next to no paint is as dark as 0.1 %.
"""
_BRIGHTEST_METALLIC = 6
_GLARE = 20
_DARKEST_ABSORBANCE = 6


def settle_scale(
    parsed: ParsedSpectra, kind: Kind, scale: str | None, witnesses: Floats | None = None
) -> tuple[Floats, list[str]]:
    """The values as fractions, and what was decided. `witnesses` are the spectra to judge by, if not all."""
    source = parsed.source
    if scale is not None and (scale := scale.strip().lower()) not in _FULL_SCALES:
        raise InputError(f"'{scale}' is not a scale. {suggest(scale, _FULL_SCALES)}")
    if kind == "emission":
        return parsed.values, []
    if parsed.quantity == "light":
        return parsed.values, [f"{source} describes a light source, so its values were not rescaled."]
    levels = _levels(parsed.values if witnesses is None else witnesses, parsed.wavelengths_nm, kind)
    if parsed.full_scale:
        full_scale, reason = parsed.full_scale, "as the file declares"
    elif scale:
        full_scale, reason = _FULL_SCALES[scale], "as asked"
    elif parsed.may_be_absorbance and levels.max() < _DARKEST_ABSORBANCE:
        raise InputError(
            f"{source} does not say what it holds, and values up to {levels.max():.3g} may be absorbance. Export "
            f'{kind} instead; or if the sample is this dark, give `scale="percent"`.'
        )
    else:
        full_scale, reason = _judge(levels, kind, source), f"since they reach about {levels.max():.3g}"
    read_as = _READ_AS.get(full_scale, f"parts of {full_scale:g}")
    typical = np.median(levels) / full_scale
    if typical > _GLARE or (
        not parsed.full_scale and scale == "percent" and levels.min() > 100 * _BRIGHTEST_METALLIC
    ):
        raise InputError(
            f"{source}: as {read_as}, its values would be a {kind} of about {100 * typical:,.0f} %. They are in "
            f"another unit, or are raw counts. Export {kind} instead."
        )
    if parsed.full_scale == 1 and scale in (None, "fraction"):
        return parsed.values, []
    values = parsed.values if full_scale == 1 else parsed.values / full_scale
    return values, [f"{source}: the values were read as {read_as}, {reason}."]


def _levels(values: Floats, wavelengths_nm: Floats, kind: Kind) -> Floats:
    """How high each spectrum reaches, leaving out spikes and the noisy ends of a spectrometer's range."""
    trusted = (wavelengths_nm >= 400) & (wavelengths_nm <= (750 if kind == "reflectance" else 950))
    columns = np.flatnonzero(trusted) if trusted.any() else np.arange(len(trusted))
    # A narrow filter passes light in only a few of its bands.
    rank = int(len(columns) * (0.9 if kind == "reflectance" else 0.995))
    levels = np.empty(len(values))
    for block in slices(len(values), 1024):
        ordered = np.sort(np.fmax(values[block].take(columns, axis=1), -np.inf))
        levels[block] = np.where(np.isfinite(ordered[:, rank]), ordered[:, rank], ordered[:, -1])
    return levels[np.isfinite(levels)] if np.isfinite(levels).any() else np.zeros(1)


def _judge(levels: Floats, kind: Kind, source: str) -> float:
    low, middle, high = np.quantile(levels, [0.25, 0.5, 0.75], method="higher")
    darkest, top = levels.min(), levels.max()
    if high > 100 * _BRIGHTEST_METALLIC or low > 100 * _DIFFUSE or (kind == "transmittance" and top > 200):
        raise InputError(
            f"{source}: values of up to {top:.0f} look like raw counts or thousandths, not {kind}. Export {kind} "
            'instead, or say which they are with `scale="permille"`, or for a bright metallic `scale="percent"`.'
        )
    if kind == "transmittance":
        return 1.0 if top <= _DIFFUSE else 100.0
    if low <= _DIFFUSE and any(darkest < under and top <= most for under, most in _FRACTIONS):
        return 1.0
    if low > _DIFFUSE and (middle > _BRIGHTEST_METALLIC or top > _GLARE):
        return 100.0
    raise InputError(
        f"{source} does not say whether its values are percent or fractions, and they could be either: its "
        f"spectra reach {darkest:.3g} to {top:.3g}, as a black does in percent and a metallic as a "
        'fraction. Give `scale="percent"` or `scale="fraction"`.'
    )
