"""The model file: plain arrays and a JSON description, never a pickle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..base import FilePath, InputError, new_file
from .arrays import Arrays, arrays_checksum, group_of, load_arrays, store_arrays
from .checksums import require_intact, seal
from .hdf5 import (
    FORMAT_VERSIONS,
    AnyRecord,
    Details,
    as_json,
    as_record,
    create_hdf5,
    format_version,
    open_hdf5,
    read_details,
    reporting_damage,
)
from .records import Parent

_MADE_BY = {"camera": "calibrate", "goniometer": "angles select"}


@dataclass(frozen=True, eq=False)
class StoredModel:
    """A model as it is on the disk. `details` holds at least `instrument`, `method` and `simulated`."""

    details: dict[str, Any]
    arrays: Arrays
    format_version: int = FORMAT_VERSIONS["model"]
    path: Path | None = None

    @classmethod
    def of(cls, record: Details, arrays: Arrays) -> Self:
        return cls(as_json(record), arrays)

    def record(self, kind: type[AnyRecord]) -> AnyRecord:
        """`details` as a typed record, upgraded if the file is of format 1."""
        return as_record(kind, self.details, self.format_version, self.path or "The model")

    @property
    def fingerprint(self) -> str:
        """Equal for two models that predict alike."""
        return arrays_checksum(self.arrays)

    @property
    def as_parent(self) -> Parent:
        return Parent(kind="model", name=self.path.name if self.path else "", fingerprint=self.fingerprint)

    def under(self, group: str) -> Arrays:
        """The arrays of one group, by their names within it."""
        return group_of(self.arrays, group)


def write_model(path: FilePath, model: StoredModel) -> None:
    with (
        new_file(path) as partial,
        create_hdf5(partial, "model", model.details, version=model.format_version) as file,
    ):
        store_arrays(file, model.arrays)
        file.attrs["fingerprint"] = model.fingerprint
        seal(file)


def read_model(path: FilePath, instrument: str | None = None) -> StoredModel:
    with open_hdf5(path, "model") as file, reporting_damage(path):
        model = StoredModel(read_details(file), load_arrays(file), format_version(file), Path(path))
        if model.fingerprint != file.attrs["fingerprint"]:
            raise ValueError("its arrays no longer match their checksum")
        require_intact(file)
        its_instrument = model.details["instrument"]
    if instrument not in (None, its_instrument):
        raise InputError(
            f"{path} is a model for the {its_instrument}, not the {instrument}. "
            f"Give one made by `spectrarig {_MADE_BY[instrument]}`."
        )
    return model
