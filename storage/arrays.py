"""Small numeric or string arrays by name, stored whole. A slash in a name makes a group."""

from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from ..spectra.grid import Arrays as Arrays


def group_of(arrays: Arrays, group: str) -> Arrays:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def in_group(arrays: Arrays, group: str) -> Arrays:
    """The inverse of `group_of`."""
    return {f"{group}/{name}": array for name, array in arrays.items()}


def store_arrays(group: h5py.Group, arrays: Mapping[str, NDArray[Any]]) -> None:
    for name, array in arrays.items():
        if array.dtype.kind == "U":
            group[name] = np.array(array.tolist(), dtype=h5py.string_dtype())
        else:
            group[name] = array


def load_array(dataset: h5py.Dataset) -> NDArray[Any]:
    if h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset.asstr()[()], dtype=str)
    return np.asarray(dataset[()])


def datasets_in(group: h5py.Group) -> dict[str, h5py.Dataset]:
    """Every dataset in or under `group`, by its path from there."""
    names: list[str] = []
    group.visit(names.append)
    return {name: node for name in names if isinstance(node := group[name], h5py.Dataset)}


def load_arrays(group: h5py.Group) -> Arrays:
    return {name: load_array(dataset) for name, dataset in datasets_in(group).items()}


def arrays_checksum(arrays: Arrays) -> str:
    digest = xxhash.xxh3_64()
    for name in sorted(arrays):
        array = arrays[name]
        if array.dtype.kind == "U":
            # As wide as its longest string, which is how it will be read back.
            array = np.array(array.tolist(), str)
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
