"""A trained predictor's state, and its form as plain arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...spectra import Geometry
from ...spectra.grid import Arrays
from .gaussian import LocalGaussian, smooth_kernel
from .gloss import GlossBlend
from .interpolation import Cubic
from .methods import Filler
from .paper import LinearMap
from .uncertainty import LeftOut

# The stored layout: an array "part/name" for each name. Saved models rely on it, so no name may change.
_LAYOUT: dict[str, tuple[type, tuple[str, ...]]] = {
    "prior": (
        LocalGaussian,
        ("selected", "smooth", "constants", "tones", "colour_products", "colour_powers", "generic"),
    ),
    "left_out": (LeftOut, ("tested", "distances", "misses", "channel_shares", "limits")),
    "blend": (GlossBlend, ("moments", "constants", "share")),
    "cubic": (Cubic, ("geometries", "selected")),
    "linear": (LinearMap, ("gain", "offset")),
}


@dataclass(frozen=True, eq=False)
class Trained:
    """`geometries` are in the order that the user gave. All the rest have them sorted."""

    geometries: tuple[Geometry, ...]
    filler: Filler
    prior: LocalGaussian
    left_out: LeftOut

    def to_arrays(self) -> Arrays:
        parts = {type(each): each for each in (self.filler, self.prior, self.left_out)}
        return {"geometries": np.array(self.geometries)} | {
            f"{part}/{name}": np.asarray(getattr(parts[kind], name))
            for part, (kind, names) in _LAYOUT.items()
            if kind in parts
            for name in names
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def load(part: str, **given: Any) -> Any:
            kind, names = _LAYOUT[part]
            return kind(**{name: arrays[f"{part}/{name}"] for name in names}, **given)

        if "geometries" not in arrays:
            arrays = _from_format_1(arrays)
        stored = {name.partition("/")[0] for name in arrays}
        filler = prior = load("prior")
        if "blend" in stored:
            filler = load("blend", gaussian=prior)
        elif "cubic" in stored:
            filler = load("cubic")
        elif "linear" in stored:
            filler = load("linear")
        geometries = tuple(Geometry(*each) for each in arrays["geometries"].tolist())
        return cls(geometries, filler, prior, load("left_out"))


def _from_format_1(arrays: Arrays) -> Arrays:
    """Format 1 had one incidence, and stored none of the constants that it predicted with."""
    geometries = [Geometry(each, float(arrays["incidence_deg"])) for each in arrays["view_deg"].tolist()]
    filler = "cubic/" if str(arrays["method"]) == "cubic" else "linear/"
    renamed = {key.replace("doubt/", "left_out/").replace("filler/", filler): arrays[key] for key in arrays}
    if filler == "cubic/":
        renamed["cubic/geometries"] = np.array(sorted(geometries))
    return renamed | {
        "geometries": np.array(geometries),
        "prior/smooth": smooth_kernel(tuple(sorted(geometries)), 0.75, 15.0)[:, arrays["prior/selected"]],
        "prior/constants": np.array([0.01, 0.1, 1e-6, 5.0, 0.05]),
        "left_out/limits": 1.4 * np.quantile(arrays["doubt/distances"], 0.9, axis=0),
    }
