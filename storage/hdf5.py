"""Our HDF5 files: creating one, and opening one without changing it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import h5py
import numpy as np
from numpy.typing import DTypeLike
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from ..base import FilePath, InputError, SpectrarigError, StorageError, require_file
from ..base.text import printable
from ..spectra import Spectra
from .records import Record
from .streams import ReadOnlyFile, writable_hdf5

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".nxs", ".nc")
FORMAT_VERSIONS = {"scan": 2, "model": 2, "result": 2}
"""What this release writes. It reads these and every earlier version."""

Details: TypeAlias = Record | Mapping[str, Any]
AnyRecord = TypeVar("AnyRecord", bound=Record)

_MADE_BY = {"scan": "`capture` or `import`", "model": "`calibrate` or `angles select`", "result": "`process`"}
_COMMON_KEYS = ("instrument", "simulated")
"""In the details of every file, whether or not its record declares them."""


@contextmanager
def create_hdf5(
    path: Path, kind: str, details: Details, *, version: int | None = None, **options: Any
) -> Iterator[h5py.File]:
    """A new file of ours. `details` must hold `simulated`, which passes to all that is made from the file.

    `options` are h5py's. Scans need the default, earliest `libver`, whose headers have no checksums, since
    they grow by patching theirs.
    """
    from importlib import metadata

    plain = as_json(details)
    with writable_hdf5(path, "x", **options) as file:
        file.attrs.update(
            kind=kind,
            format_version=version or FORMAT_VERSIONS[kind],
            software=f"spectrarig {metadata.version('spectrarig')}",
            simulated=bool(plain["simulated"]),
        )
        store_details(file, plain)
        yield file


def reserve_dataset(
    file: h5py.File,
    name: str,
    shape: tuple[int, ...],
    dtype: DTypeLike,
    chunks: tuple[int, ...] | None = None,
) -> h5py.Dataset:
    """A dataset that has its place in the file at once, so that plain writes can fill it."""
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    return file.create_dataset(name, shape, dtype, chunks=chunks, dcpl=properties, fill_time="never")


def open_hdf5(path: FilePath, kind: str | None = None) -> ReadOnlyFile:
    """A file of ours, read-only. It must hold all its own data, and be of `kind` if that is given."""
    path = Path(path)
    wanted = f"Give a file made by {_MADE_BY[kind]}." if kind else "Give a scan, model or result."
    require_file(path, wanted)
    try:
        if not h5py.is_hdf5(path):
            raise InputError(f"{path} is not a spectrarig {kind or 'file'}: it is not HDF5. {wanted}")
        file = ReadOnlyFile(path)
    except (OSError, OverflowError) as error:
        raise StorageError(f"{path} cannot be opened: {error}. Copy it again from its source.") from error
    with ExitStack() as on_error, reporting_damage(path):
        on_error.enter_context(file)
        its_kind = str(file.attrs.get("kind"))
        if its_kind not in _MADE_BY or "details" not in file.attrs:
            raise InputError(f"{path} is not a spectrarig {kind or 'file'}. {wanted}")
        if kind not in (None, its_kind):
            raise InputError(f"{path} is a {its_kind}, not a {kind}. {wanted}")
        if format_version(file) > FORMAT_VERSIONS[its_kind]:
            raise InputError(
                f"{path} has format version {format_version(file)}; this release reads up to "
                f"{FORMAT_VERSIONS[its_kind]}. Upgrade spectrarig."
            )
        require_self_contained(file, path)
        on_error.pop_all()
    return file


def require_self_contained(file: h5py.File, path: FilePath) -> None:
    """Refuse an HDF5 file that would have us read other files on this computer."""

    def outside(name: bytes, link: Any) -> str | None:
        if link.type == h5py.h5l.TYPE_SOFT:
            return None
        shown = name.decode(errors="replace")
        if link.type != h5py.h5l.TYPE_HARD:
            return f"/{shown} is an external link"
        node = h5py.h5o.open(file.id, name)
        if isinstance(node, h5py.h5d.DatasetID):
            properties = node.get_create_plist()
            if properties.get_layout() == h5py.h5d.VIRTUAL:
                return f"/{shown} is a virtual dataset"
            if properties.get_external_count():
                return f"/{shown} has external storage"
        return None

    # Visited first and examined afterwards, since h5py cannot pass an error out through HDF5's own loop.
    names: list[bytes] = []
    file.id.links.visit(names.append)
    for name in names:
        if problem := outside(name, file.id.links.get_info(name)):
            raise InputError(
                f"{path} takes data from other files ({problem}), so it is not opened. "
                "Ask its sender for a file that holds all its own data."
            )


@contextmanager
def reporting_damage(path: FilePath) -> Iterator[None]:
    """Turn the errors of reading a mangled file into one that names it."""
    try:
        yield
    except SpectrarigError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, ("details", *fault["loc"])))
        raise StorageError(
            f"{path} is damaged ({where}: {fault['msg']}). Restore it from a backup."
        ) from error
    except (
        AttributeError,
        LookupError,
        OSError,
        OverflowError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise StorageError(f"{path} is damaged ({error}). Restore it from a backup.") from error


def file_kind(path: FilePath) -> str:
    """Whether a file is a "scan", a "model" or a "result"."""
    with open_hdf5(path) as file:
        return str(file.attrs["kind"])


def format_version(file: h5py.File) -> int:
    version = file.attrs.get("format_version")
    if not isinstance(version, np.integer) or version < 1:
        raise ValueError(f"its format_version is {version!r:.40}, not a whole number from 1")
    return int(version)


def as_json(details: Details) -> dict[str, Any]:
    """Details as the plain values that reading them back would give."""
    text = json.dumps(details, default=_plain)
    plain: dict[str, Any] = json.loads(text)
    return plain


def _plain(value: object) -> Any:
    if isinstance(value, Record):
        return value.model_dump(by_alias=True)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return to_jsonable_python(value)


def json_text(details: Details) -> str:
    """Valid Unicode, even where it holds a file name that is not."""
    return printable(json.dumps(details, default=_plain, ensure_ascii=False))


def store_details(file: h5py.File, details: Details) -> None:
    file.attrs["details"] = json_text(details)


def read_details(file: h5py.File) -> dict[str, Any]:
    details = json.loads(file.attrs["details"])
    if not isinstance(details, dict):
        raise ValueError("its details are not a JSON object")
    return details


def as_record(record: type[AnyRecord], details: Mapping[str, Any], version: int, path: FilePath) -> AnyRecord:
    """The details of a model or result of format `version`, as a typed record."""
    with reporting_damage(path):
        fields = as_json(details)
        if version == 1:
            fields = record.from_format_1(fields)
        undeclared = set(_COMMON_KEYS) - record.model_fields.keys()
        return record.model_validate({key: value for key, value in fields.items() if key not in undeclared})


def store_spectra(group: h5py.Group, spectra: Spectra) -> None:
    group["name"] = np.array(spectra.names, dtype=h5py.string_dtype())
    group["wavelength_nm"] = spectra.wavelengths_nm
    group["values"] = spectra.values
    group.attrs["source"] = printable(spectra.source)


def load_stored_spectra(group: h5py.Group) -> Spectra:
    names = tuple(group["name"].asstr()[()])
    return Spectra(names, group["wavelength_nm"][()], group["values"][()], group.attrs["source"])
