"""The stored form of a fitted estimator: each array's name in a file, and the field that holds it in memory.

The stored names are part of the file format, as docs/methods.md lists them, and never change.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...spectra.grid import Arrays
from .camera import ForwardModel
from .maps import Linear, Map, Network, Piecewise, Polynomial, RadialBasis
from .model import Predictor, ResponseModel
from .plausibility import PaintDensity
from .training import Noise
from .uncertainty import ErrorScale, Familiar

Part = TypeVar("Part")

_KINDS: dict[str, type[Map]] = {
    "Linear": Linear,
    "Network": Network,
    "Piecewise": Piecewise,
    "Polynomial": Polynomial,
    "RadialBasis": RadialBasis,
}
_EVERY_MAP = {"map_weights": "weights", "map_dark_offset": "dark_offset"}
_FIELDS: dict[type, dict[str, str]] = {
    Linear: _EVERY_MAP,
    Network: {
        **_EVERY_MAP,
        "map_whitening": "whitening",
        "map_first": "first",
        "map_second": "second",
        "map_log_spread": "log_spread",
        "map_log_spread_range": "log_spread_range",
    },
    Piecewise: {**_EVERY_MAP, "map_log_density": "log_density"},
    Polynomial: {**_EVERY_MAP, "map_order": "order"},
    RadialBasis: {**_EVERY_MAP, "map_to_inputs": "to_inputs", "map_exponents": "exponents"},
    ErrorScale: {"error_per_spread": "per_spread", "error_half_width_90": "half_width_90"},
    Familiar: {
        "familiar_lowest": "lowest",
        "familiar_highest": "highest",
        "familiar_centre": "centre",
        "familiar_to_unit_ball": "to_unit_ball",
        "familiar_dark_offset": "dark_offset",
    },
    ForwardModel: {
        "camera_system": "system",
        "camera_flare": "flare",
        "camera_misfit_covariance": "misfit_covariance",
    },
    Noise: {"noise_shot": "shot", "noise_read": "read"},
    PaintDensity: {
        "density_weights": "weights",
        "density_means": "means",
        "density_covariances": "covariances",
        "density_black": "black",
        "density_ordinary": "ordinary",
    },
}
_FORMAT_1_CONSTANTS: Arrays = {
    "map_dark_offset": np.array(0.002, np.float32),
    "map_log_spread_range": np.array([-9, -1], np.float32),
    "familiar_dark_offset": np.array(0.01, np.float32),
}
"""Release 0.1.0 predicted with these, but did not store them."""


def stored_arrays(predictor: Predictor, rig: ResponseModel) -> Arrays:
    kind = next(name for name, each in _KINDS.items() if isinstance(predictor.map, each))
    arrays: Arrays = {"kind": np.array(kind)}
    for part in (predictor.map, predictor.error, predictor.familiar, rig.camera, rig.noise, rig.density):
        arrays |= {name: np.asarray(getattr(part, field)) for name, field in _FIELDS[type(part)].items()}
    return arrays


def stored_predictor(arrays: Mapping[str, NDArray[Any]]) -> Predictor:
    arrays = _FORMAT_1_CONSTANTS | dict(arrays)
    fitted_map = _loaded(_KINDS[str(arrays["kind"])], arrays)
    return Predictor(fitted_map, _loaded(ErrorScale, arrays), _loaded(Familiar, arrays))


def stored_rig(arrays: Mapping[str, NDArray[Any]]) -> ResponseModel | None:
    """None for a model of format 1, which does not hold its camera."""
    if "camera_system" not in arrays:
        return None
    return ResponseModel(_loaded(ForwardModel, arrays), _loaded(Noise, arrays), _loaded(PaintDensity, arrays))


def _loaded(kind: type[Part], arrays: Mapping[str, NDArray[Any]]) -> Part:
    return kind(**{field: arrays[name] for name, field in _FIELDS[kind].items()})
