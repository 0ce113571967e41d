"""Creating files without ever replacing one, and opening ours without changing them."""

import glob
import json
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..spectra import InputError, Spectra, SpectrarigError
from ..spectra.formats.text import FilePath as FilePath

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".nxs", ".nc")
FORMAT_VERSION = 1
_MADE_BY = {"scan": "`capture` or `import`", "model": "`calibrate` or `angles select`", "result": "`process`"}


class StorageError(SpectrarigError):
    """The disk refused a write, or a stored file is damaged."""


def require_new(path: FilePath) -> Path:
    """Refuse an output that cannot be made, before any work is spent on it."""
    path = Path(path)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists, and nothing is ever overwritten. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    return path


def require_space(path: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(path.parent).free
    if free_bytes < needed_bytes:
        raise StorageError(
            f"{path} needs {needed_bytes / 1e6:,.0f} MB, but its disk has {free_bytes / 1e6:,.0f} MB free. "
            "Free some space, or write to another disk."
        )


@contextmanager
def new_file(path: FilePath, *, replace: bool = False) -> Iterator[Path]:
    """A temporary name to write under. The file takes `path` only if the block ends without an error."""
    path = Path(path) if replace else require_new(path)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield partial
        partial.replace(path if replace else require_new(path))
    except OSError as error:
        raise StorageError(
            f"{path} could not be written: {error.strerror or error}. Check the disk's space and permissions."
        ) from error
    finally:
        partial.unlink(missing_ok=True)
    remove_abandoned(path)


def remove_abandoned(path: Path) -> None:
    """Delete the temporary files of writers that were killed on their way to `path`."""
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.????????.part"):
        with suppress(OSError):
            abandoned.unlink()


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
