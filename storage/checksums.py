"""The checksum of a model or result, which format 1 files lack.

It covers the file's description and every small dataset. The large datasets of a picture are marked `tiled`,
and have a checksum for each tile; those are small datasets in their turn.
"""

import h5py
import xxhash

from .arrays import arrays_checksum, datasets_in, load_array
from .hdf5 import format_version

_COVERED_ATTRIBUTES = ("kind", "simulated", "details", "parents", "layers")


def seal(file: h5py.File) -> None:
    """Store the checksum. It is the last thing written to a file."""
    file.attrs["checksum"] = _checksum(file)


def require_intact(file: h5py.File) -> None:
    """For use within `reporting_damage`."""
    if (format_version(file) > 1 or "checksum" in file.attrs) and _checksum(file) != file.attrs.get(
        "checksum"
    ):
        raise ValueError("its contents no longer match their checksum")


def _checksum(file: h5py.File) -> str:
    datasets = datasets_in(file)
    small = {name: load_array(each) for name, each in datasets.items() if "tiled" not in each.attrs}
    lines = [
        *(f"{name}={file.attrs.get(name, '')}" for name in _COVERED_ATTRIBUTES),
        *(f"{name}{datasets[name].shape}" for name in sorted(datasets)),
        arrays_checksum(small),
    ]
    return xxhash.xxh3_64_hexdigest("\n".join(lines).encode())
