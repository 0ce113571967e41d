"""Labelling a result's axes, so that xarray and HDF5 viewers show them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..arrays import store_arrays
from .mask import Mask
from .schema import LayerSpec

UNITS = {"wavelength_nm": "nm", "band_wavelength_nm": "nm", "view_deg": "degree", "x": "pixel", "y": "pixel"}
MASK_ATTRIBUTES = {
    "flag_masks": np.array([reason.value for reason in Mask], np.uint8),
    "flag_meanings": " ".join(reason.describe() for reason in Mask),
}


def label_axes(file: h5py.File, axes: Mapping[str, NDArray[Any]], signal: str = "reflectance") -> None:
    """Attach `axes` to the dataset `signal`, and the leading ones to each dataset beside it."""
    names = [name for name, node in file.items() if isinstance(node, h5py.Dataset)]
    _attach(file, axes, {name: list(axes)[: file[name].ndim] for name in names}, signal)


def label_layers(file: h5py.File, shape: tuple[int, int], layers: Sequence[LayerSpec]) -> None:
    """Give each layer of a picture its axes, and list the layers in the root's attributes."""
    axes: dict[str, NDArray[Any]] = {"y": np.arange(shape[0]), "x": np.arange(shape[1])}
    dimensions = {}
    for layer in layers:
        dimensions[layer.name] = ["y", "x"]
        file[layer.name].attrs.update(long_name=layer.title or layer.name, units=layer.units)
        if layer.axis:
            axes[layer.axis] = np.array(layer.labels)
            dimensions[layer.name].append(layer.axis)
        if layer.band_wavelengths_nm is not None:
            file["band_wavelength_nm"] = layer.band_wavelengths_nm
            file[layer.name].attrs["coordinates"] = "band_wavelength_nm"
            dimensions["band_wavelength_nm"] = ["band"]
    _attach(file, axes, dimensions, layers[0].name)
    file.attrs["layers"] = json.dumps(
        [
            {"name": layer.name, "axis": layer.axis, "title": layer.title or layer.name, "units": layer.units}
            for layer in layers
        ]
    )


def _attach(
    file: h5py.File, axes: Mapping[str, NDArray[Any]], dimensions: Mapping[str, list[str]], signal: str
) -> None:
    store_arrays(file, axes)
    for name in axes:
        file[name].make_scale(name)
    for name in UNITS.keys() & set(file):
        file[name].attrs["units"] = UNITS[name]
    for name, its_axes in dimensions.items():
        for dimension, axis in zip(file[name].dims, its_axes, strict=True):
            dimension.attach_scale(file[axis])
    file.attrs.update(NX_class="NXdata", signal=signal, axes=dimensions[signal])
    file["mask"].attrs.update(MASK_ATTRIBUTES)
