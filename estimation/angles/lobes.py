"""Generic finishes, which tell a small training set what else a coating's curves may look like."""

from functools import lru_cache

import numpy as np

from ...spectra import Floats, Geometry
from ...spectra.geometry import view_directions
from .panels import Panels

_FINISHES = 200
_CHANNELS = 4
_COAT_INDEX = 1.5


@lru_cache(maxsize=4)
def generic_finishes(geometries: tuple[Geometry, ...], seed: int = 0) -> Panels:
    """Each is a diffuse base, a narrow and a broad lobe of flakes under a clear coat, and a surface haze."""
    random = np.random.default_rng(seed)

    def between(low: float, high: float) -> Floats:
        return np.exp(random.uniform(np.log(low), np.log(high), (_FINISHES, 1)))

    def lobe(tilt_deg: Floats, width_deg: Floats) -> Floats:
        lean_deg = random.normal(0, 1.5, (_FINISHES, 1))
        shape = random.uniform(1, 2.5, (_FINISHES, 1))
        return np.asarray(np.exp(-((np.hypot(tilt_deg[0] - lean_deg, tilt_deg[1]) / width_deg) ** shape)))

    lit = view_directions([Geometry(90 - each.incidence_deg, each.incidence_deg) for each in geometries])
    seen = view_directions(geometries)
    cosine = np.maximum(seen[:, 2], 0.05)
    escaping = 1 - (1 - cosine) ** 5  # Schlick's form of the Fresnel loss
    flake_tilt_deg = _facet_tilt_deg(_refracted(lit), _refracted(seen))
    pigmented = [
        between(0.02, 0.6) * np.ones(len(geometries)),
        between(0.1, 4) * lobe(flake_tilt_deg, between(2, 12)),
        between(0.03, 1) * lobe(flake_tilt_deg, between(8, 25)),
    ]
    colours = np.exp(random.normal(0, 0.5, (_FINISHES, len(pigmented), _CHANNELS)))
    haze = between(0.005, 1) * lobe(_facet_tilt_deg(lit, seen), between(2, 15)) / cosine
    return Panels(escaping[:, None] * np.stack(pigmented, axis=-1) @ colours + haze[..., None], geometries)


def _refracted(directions: Floats) -> Floats:
    along = directions[:, :2] / _COAT_INDEX
    return np.column_stack([along, np.sqrt(1 - (along**2).sum(axis=1))])


def _facet_tilt_deg(lit: Floats, seen: Floats) -> Floats:
    """How a facet must lean, along and across the plane of incidence, to mirror the lamp into the detector."""
    half = (lit + seen).T
    return np.asarray(np.degrees(np.arctan2(half[:2], half[2])))
