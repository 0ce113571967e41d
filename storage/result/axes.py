"""Labelling a result's axes, so that xarray and HDF5 viewers show them."""

from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..arrays import store_arrays
from .mask import Mask

_UNITS = {"wavelength_nm": "nm", "view_deg": "degree", "x": "pixel", "y": "pixel"}


def label_axes(file: h5py.File, axes: Mapping[str, NDArray[Any]]) -> None:
    """Attach `axes` to `/reflectance`, and the leading ones to each dataset beside it."""
    datasets = [node for node in file.values() if isinstance(node, h5py.Dataset)]
    store_arrays(file, dict(axes))
    for name in axes:
        file[name].make_scale(name)
        if name in _UNITS:
            file[name].attrs["units"] = _UNITS[name]
    for dataset in datasets:
        for dimension, name in zip(dataset.dims, axes, strict=False):
            dimension.attach_scale(file[name])
    file.attrs.update(NX_class="NXdata", signal="reflectance", axes=list(axes))
    file["mask"].attrs.update(
        flag_masks=np.array([reason.value for reason in Mask], np.uint8),
        flag_meanings=" ".join(reason.describe() for reason in Mask),
    )
