"""Whether a chart's reference has its spectra at the right wavelengths.

Through broad bands, a shifted reference looks like another camera, so the camera cannot tell. The pigments can: their
absorption edges do not move, which is why coloured tiles are used to check a spectrophotometer's wavelengths.
"""

from typing import NamedTuple

import numpy as np

from ...spectra import Floats, Spectra, colorchecker_classic

_SHIFTS_NM = np.arange(-40.0, 41)
_COLOURS_NM = np.arange(440.0, 671, 10)
_CLASSIC_COLOURS = slice(18)
# One minus a correlation. Measured Classics and SGs leave up to 0.003, and charts of other paints 0.006 or more.
_SAME_PIGMENTS = 0.004
# Among a thousand patches some match by chance, but about as well at any shift. A true match is far worse 10 nm aside.
_ASIDE_NM, _WORSE_ASIDE = 10, 3

# Rutile, the titanium white of nearly every chart, absorbs below its band gap. It reaches three quarters of its
# plateau at 410-417 nm, and is at about half of it 10 nm before. Paper and yellowed whites rise more slowly.
_RUTILE_NM, _EDGE, _BEFORE_EDGE = 413, 0.75, 0.58
_WHITE_NM = np.arange(470.0, 671, 10)
_LEAST_WHITE = 0.5
# A brightened paper has a steep edge too, and then a hump.
_HIGHEST_HUMP = 1.04
# Lead white, zinc white and anatase have their edges below this, so one there shows nothing.
_OTHER_WHITES_NM = 408


class ReferenceShift(NamedTuple):
    """How far towards the red the reference lies, and the `standard` that shows it."""

    nm: float
    standard: str


def reference_shift(reference: Spectra) -> ReferenceShift | None:
    """None for a chart with neither a ColorChecker's pigments nor titanium white."""
    return _by_classic_colours(reference) or _by_titanium_white(reference)


def _by_classic_colours(reference: Spectra) -> ReferenceShift | None:
    if reference.wavelengths_nm[0] > _COLOURS_NM[0] or reference.wavelengths_nm[-1] < _COLOURS_NM[-1]:
        return None
    patches = _shapes(_at(reference, _COLOURS_NM))
    classic = _shapes(_at(colorchecker_classic(), _COLOURS_NM - _SHIFTS_NM[:, None])[_CLASSIC_COLOURS])
    # For each shift, how unlike its nearest patch the typical colour of a Classic is.
    misfits = np.median(1 - (classic @ patches.T).max(axis=-1), axis=0)
    shift_nm = float(_SHIFTS_NM[misfits.argmin()])
    aside = misfits[np.abs(_SHIFTS_NM - shift_nm) >= _ASIDE_NM]
    if misfits.min() > min(_SAME_PIGMENTS, aside.min() / _WORSE_ASIDE):
        return None
    return ReferenceShift(shift_nm, "a ColorChecker's pigments")


def _by_titanium_white(reference: Spectra) -> ReferenceShift | None:
    grid_nm, levels = reference.wavelengths_nm, _at(reference, _WHITE_NM)
    whitest = levels.min(axis=1).argmax()
    if levels[whitest].min() < _LEAST_WHITE:
        return None
    white = reference.values[whitest] / levels[whitest, :5].mean()
    is_violet = grid_nm < _WHITE_NM[0]
    below = np.flatnonzero(is_violet[:-1] & (white[:-1] < _EDGE) & (white[1:] >= _EDGE))
    if not len(below) or white[is_violet].max() > _HIGHEST_HUMP:
        return None
    rise = slice(below[-1], below[-1] + 2)
    edge_nm = float(np.interp(_EDGE, white[rise], grid_nm[rise]))
    if edge_nm < _OTHER_WHITES_NM or np.interp(edge_nm - 10, grid_nm, white) > _BEFORE_EDGE:
        return None
    return ReferenceShift(edge_nm - _RUTILE_NM, "titanium white's absorption edge")


def _at(spectra: Spectra, wavelengths_nm: Floats) -> Floats:
    return np.array([np.interp(wavelengths_nm, spectra.wavelengths_nm, each) for each in spectra.values])


def _shapes(reflectance: Floats) -> Floats:
    """Unit vectors whose products are correlations, so that lightness and gloss matter little."""
    roots = np.sqrt(np.maximum(reflectance, 0))
    roots -= roots.mean(axis=-1, keepdims=True)
    return np.asarray(roots / (np.linalg.norm(roots, axis=-1, keepdims=True) + 1e-12))
