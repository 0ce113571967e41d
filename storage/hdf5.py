"""Our HDF5 files: creating one, and opening one without changing it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..base import FilePath, InputError, SpectrarigError, StorageError
from ..spectra import Spectra

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".nxs", ".nc")
FORMAT_VERSION = 1
_MADE_BY = {"scan": "`capture` or `import`", "model": "`calibrate` or `angles select`", "result": "`process`"}


def create_hdf5(path: Path, kind: str, details: Mapping[str, Any]) -> h5py.File:
    """A new file of ours. `details` must hold `simulated`, which passes to all that is made from the file."""
    from importlib.metadata import version

    file = h5py.File(path, "x")
    file.attrs.update(
        kind=kind,
        format_version=FORMAT_VERSION,
        software=f"spectrarig {version('spectrarig')}",
        simulated=bool(details["simulated"]),
        details=json.dumps(details, ensure_ascii=False),
    )
    return file


def open_hdf5(path: FilePath, kind: str | None = None) -> h5py.File:
    """Open read-only and without HDF5's lock, so that a scan can be read while it is being captured."""
    path = Path(path)
    wanted = f"Give a file made by {_MADE_BY[kind]}." if kind else "Give a scan, model or result."
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. {wanted}")
    try:
        if not h5py.is_hdf5(path):
            raise InputError(f"{path} is not a spectrarig {kind or 'file'}: it is not HDF5. {wanted}")
        # Without a chunk cache, one pixel's spectrum reads a few bytes and not whole tiles.
        file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
    except OSError as error:
        raise StorageError(f"{path} cannot be opened: {error}. Copy it again from its source.") from error
    found = str(file.attrs.get("kind"))
    version = file.attrs.get("format_version", 0)
    if found not in _MADE_BY or "details" not in file.attrs:
        problem = f"is not a spectrarig {kind or 'file'}. {wanted}"
    elif kind not in (None, found):
        problem = f"is a {found}, not a {kind}. {wanted}"
    elif version > FORMAT_VERSION:
        problem = (
            f"has format version {version}; this release reads up to {FORMAT_VERSION}. Upgrade spectrarig."
        )
    else:
        return file
    file.close()
    raise InputError(f"{path} {problem}")


@contextmanager
def reporting_damage(path: FilePath) -> Iterator[None]:
    """Turn the errors of reading a mangled file into one that names it."""
    try:
        yield
    except SpectrarigError:
        raise
    except (KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise StorageError(f"{path} is damaged ({error}). Restore it from a backup.") from error


def file_kind(path: FilePath) -> str:
    """ "scan", "model" or "result"."""
    with open_hdf5(path) as file:
        return str(file.attrs["kind"])


def read_details(file: h5py.File) -> dict[str, Any]:
    details: dict[str, Any] = json.loads(file.attrs["details"])
    return details


def store_spectra(group: h5py.Group, spectra: Spectra) -> None:
    group["name"] = np.array(spectra.names, dtype=h5py.string_dtype())
    group["wavelength_nm"] = spectra.wavelengths_nm
    group["values"] = spectra.values
    group.attrs["source"] = spectra.source


def load_spectra(group: h5py.Group) -> Spectra:
    names = tuple(group["name"].asstr()[()])
    return Spectra(names, group["wavelength_nm"][()], group["values"][()], group.attrs["source"])
