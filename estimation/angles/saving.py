"""A trained predictor's state, and its form as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...spectra import Geometry
from .gaussian import LocalGaussian, smooth_kernel
from .gloss import GlossBlend
from .methods import Filler
from .interpolation import Cubic
from .paper import LinearMap
from .uncertainty import LeftOut

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_FILLERS = {"blend": GlossBlend, "cubic": Cubic, "linear": LinearMap}


@dataclass(frozen=True, eq=False)
class Trained:
    """`geometries` are in the order that the user gave. All the rest have them sorted."""

    geometries: tuple[Geometry, ...]
    filler: Filler
    prior: LocalGaussian
    left_out: LeftOut

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts: dict[str, Any] = {"prior": self.prior, "left_out": self.left_out}
        parts |= {name: self.filler for name, kind in _FILLERS.items() if isinstance(self.filler, kind)}
        return {"geometries": np.array(self.geometries)} | {
            f"{part}/{name}": np.asarray(array)
            for part in parts
            for name, array in vars(parts[part]).items()
            if not isinstance(array, LocalGaussian)
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def load(kind: Any, part: str, **given: Any) -> Any:
            stored = [each.name for each in fields(kind) if each.name not in given]
            return kind(**{name: arrays[f"{part}/{name}"] for name in stored}, **given)

        if "geometries" not in arrays:
            arrays = _from_format_1(arrays)
        prior = filler = load(LocalGaussian, "prior")
        for part in _FILLERS.keys() & {name.partition("/")[0] for name in arrays}:
            filler = load(_FILLERS[part], part, **({"gaussian": prior} if part == "blend" else {}))
        geometries = tuple(Geometry(*each) for each in arrays["geometries"].tolist())
        return cls(geometries, filler, prior, load(LeftOut, "left_out"))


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
