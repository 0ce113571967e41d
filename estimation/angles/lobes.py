"""Generic finishes, which tell a small training set what else a coating's curves may look like."""

import numpy as np

from ...spectra import Floats, specular_deg
from .panels import Panels

_FINISHES = 200
_CHANNELS = 4
_COAT_INDEX = 1.5


def generic_finishes(view_deg: Floats, incidence_deg: float, seed: int = 0) -> Panels:
    """Each is a diffuse base, a narrow and a broad lobe of flakes under a clear coat, and a surface haze."""
    random = np.random.default_rng(seed)

    def between(low: float, high: float) -> Floats:
        return np.exp(random.uniform(np.log(low), np.log(high), (_FINISHES, 1)))

    def lobe(tilt_deg: Floats, width_deg: Floats) -> Floats:
        lean_deg, shape = random.normal(0, 1.5, (_FINISHES, 1)), random.uniform(1, 2.5, (_FINISHES, 1))
        return np.asarray(np.exp(-((np.abs(tilt_deg - lean_deg) / width_deg) ** shape)))

    def inside_deg(outside_deg: Floats | float) -> Floats:
        return np.asarray(np.degrees(np.arcsin(np.sin(np.radians(outside_deg)) / _COAT_INDEX)))

    cosine = np.maximum(np.sin(np.radians(view_deg)), 0.05)
    escaping = 1 - (1 - cosine) ** 5  # Schlick's form of the Fresnel loss
    flake_tilt_deg = (inside_deg(view_deg - 90) - inside_deg(incidence_deg)) / 2
    pigmented = [
        between(0.02, 0.6) * np.ones_like(view_deg),
        between(0.1, 4) * lobe(flake_tilt_deg, between(2, 12)),
        between(0.03, 1) * lobe(flake_tilt_deg, between(8, 25)),
    ]
    colours = np.exp(random.normal(0, 0.5, (_FINISHES, len(pigmented), _CHANNELS)))
    haze = between(0.005, 1) * lobe((view_deg - specular_deg(incidence_deg)) / 2, between(2, 15)) / cosine
    return Panels(
        escaping[:, None] * np.stack(pigmented, axis=-1) @ colours + haze[..., None], view_deg, incidence_deg
    )
