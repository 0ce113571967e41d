"""The model file: plain arrays and a JSON description, never a pickle."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from ..base import FilePath, InputError, new_file
from .hdf5 import create_hdf5, open_hdf5, read_details, reporting_damage

Arrays: TypeAlias = dict[str, NDArray[Any]]
"""Numeric or string arrays by name; a slash in a name makes a group."""

_MADE_BY = {"camera": "calibrate", "goniometer": "angles select"}


@dataclass(frozen=True, eq=False)
class StoredModel:
    """`details` holds at least `instrument`, `method` and `simulated`."""

    details: dict[str, Any]
    arrays: Arrays

    @property
    def fingerprint(self) -> str:
        digest = xxhash.xxh3_64()
        for name in sorted(self.arrays):
            digest.update(name.encode() + self.arrays[name].tobytes())
        return digest.hexdigest()

    def under(self, group: str) -> Arrays:
        """The arrays of one group, by their names within it."""
        return group_of(self.arrays, group)


def group_of(arrays: Arrays, group: str) -> Arrays:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def write_model(path: FilePath, model: StoredModel) -> None:
    with new_file(path) as partial, create_hdf5(partial, "model", model.details) as file:
        file.attrs["fingerprint"] = model.fingerprint
        store_arrays(file, model.arrays)


def read_model(path: FilePath, instrument: str | None = None) -> StoredModel:
    with open_hdf5(path, "model") as file, reporting_damage(path):
        model = StoredModel(read_details(file), load_arrays(file))
        if model.fingerprint != file.attrs["fingerprint"]:
            raise ValueError("its arrays no longer match their checksum")
    if instrument is not None and model.details["instrument"] != instrument:
        raise InputError(
            f"{path} is a model for the {model.details['instrument']}, not the {instrument}. "
            f"Give one made by `spectrarig {_MADE_BY[instrument]}`."
        )
    return model


def store_arrays(group: h5py.Group, arrays: Arrays) -> None:
    for name, array in arrays.items():
        is_text = array.dtype.kind == "U"
        group[name] = np.array(array.tolist(), dtype=h5py.string_dtype()) if is_text else array


def load_arrays(group: h5py.Group) -> Arrays:
    arrays: Arrays = {}

    def collect(name: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset):
            is_text = h5py.check_string_dtype(node.dtype) is not None
            arrays[name] = np.asarray(node.asstr()[()], dtype=str) if is_text else np.asarray(node[()])

    group.visititems(collect)
    return arrays
