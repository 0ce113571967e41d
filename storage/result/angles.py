"""The result of an angle scan: a spectrum, or just a colour, for every panel and geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, InputError, new_file
from ...spectra import Floats, Geometry
from ..checksums import seal
from ..coatings_records import AngleRecord
from ..hdf5 import as_json, as_record, create_hdf5, format_version, read_details
from ..records import Sample
from ..streams import ReadOnlyFile
from .axes import label_axes

if TYPE_CHECKING:
    import xarray

_LAB = ("L*", "a*", "b*")
_OPTIONAL = ("spread", "uncertainty", "spots")


class Origin(IntEnum):
    MEASURED = 0
    PREDICTED = 1
    INTERPOLATED = 2


@dataclass(frozen=True, eq=False)
class AngleResult:
    """Small enough to hold in memory. `values` and `mask` are (sample, angle, channel), `origin` (sample, angle).

    The values are reflectance factors, or L*a*b* if `wavelengths_nm` is empty. Where a panel was measured in
    several places they are the mean of `spots`, which is (sample, angle, channel, spot) and NaN for a spot
    that a panel lacks. `spread` is the standard deviation over the spots, and `uncertainty` that of a value
    that was not measured. `master` is what the verdicts in `record` were judged against.
    """

    names: tuple[str, ...]
    geometries: tuple[Geometry, ...]
    wavelengths_nm: Floats
    values: Floats
    mask: NDArray[np.uint8]
    origin: NDArray[np.uint8]
    record: AngleRecord = field(default_factory=AngleRecord)
    spots: Floats | None = None
    spread: Floats | None = None
    uncertainty: Floats | None = None
    master: "AngleResult | None" = None

    @property
    def is_lab(self) -> bool:
        return not len(self.wavelengths_nm)

    @property
    def reflectance(self) -> Floats:
        self.require_spectra()
        return self.values

    def require_spectra(self) -> None:
        if self.is_lab:
            raise InputError(f"{self.source} holds only L*a*b*, and this needs spectra. Import the spectra.")

    @property
    def measured(self) -> NDArray[np.bool_]:
        return np.asarray(self.origin == Origin.MEASURED)

    @property
    def view_deg(self) -> Floats:
        return np.array([each.view_deg for each in self.geometries], float)

    @property
    def incidence_deg(self) -> float | None:
        """The lamp's angle, if there is just one."""
        angles = {each.incidence_deg for each in self.geometries}
        return angles.pop() if len(angles) == 1 else None

    @property
    def simulated(self) -> bool:
        return self.record.simulated

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        """What is known of each panel, such as its lot."""
        described = {each.name: each for each in self.record.objects}
        return tuple(described.get(name) or Sample(name=name) for name in self.names)

    @cached_property
    def dates(self) -> tuple[str, ...]:
        """When each panel was measured, as the scan or an imported table states it. Empty if it does not."""
        record = self.record
        return tuple(
            record.measured_at.get(each.name) or record.started or each.date for each in self.samples
        )

    @property
    def source(self) -> str:
        """What to call it in a message."""
        return self.record.source or (self.record.scan.name if self.record.scan else "the panels")

    @property
    def details(self) -> dict[str, Any]:
        """The JSON that the file holds."""
        labels = [each.label for each in self.geometries]
        return as_json(self.record) | {"incidence_deg": self.incidence_deg, "geometries": labels}

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> Self:
        """Only these panels."""
        scores = self.record.unfamiliarity
        taken = replace(
            self._indexed(np.asarray(rows, np.intp)), names=tuple(self.names[row] for row in rows)
        )
        return taken.noting(
            verification=None, unfamiliarity=tuple(scores[row] for row in rows) if scores else ()
        )

    def at(self, columns: Sequence[int] | NDArray[np.intp]) -> Self:
        """Only these angles. The arrays are shared if that is all of them."""
        if np.array_equal(columns, range(len(self.geometries))):
            return replace(self, master=None)
        geometries = tuple(self.geometries[column] for column in columns)
        return replace(self._indexed(np.s_[:, np.asarray(columns, np.intp)]), geometries=geometries)

    def noting(self, *notes: str, **fields: Any) -> Self:
        """With further notes, and other `fields` of its record changed."""
        fields["notes"] = tuple(dict.fromkeys([*self.record.notes, *notes]))
        return replace(self, record=self.record.model_copy(update=fields))

    def to_xarray(self) -> "xarray.Dataset":
        from .xarray_view import labelled_dataset

        name, axes = _layout(self)
        dimensions = (*axes, "spot")
        arrays = {name: self.values, "measured": self.measured} | self._arrays()
        del arrays["values"]
        variables = {key: (dimensions[: each.ndim], each) for key, each in arrays.items()}
        along_angles = {key: ("view_deg", each) for key, each in _angle_columns(self.geometries).items()}
        return labelled_dataset(variables, axes | along_angles, self.simulated)

    def verify(self) -> None:
        """Nothing is left to check: the file's checksum was, when it was read."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Nothing is left open; this lets one `with` block serve both kinds of result."""

    def _arrays(self) -> dict[str, NDArray[Any]]:
        named = {name: getattr(self, name) for name in ("values", "mask", "origin", *_OPTIONAL)}
        return {name: array for name, array in named.items() if array is not None}

    def _indexed(self, index: Any) -> Self:
        parts: dict[str, Any] = {name: array[index] for name, array in self._arrays().items()}
        return replace(self, master=None, **parts)


def write_angle_result(path: FilePath, result: AngleResult) -> None:
    name, axes = _layout(result)
    with new_file(path) as partial, create_hdf5(partial, "result", result.details) as file:
        file[name] = np.asarray(result.values, np.float32)
        file["mask"], file["origin"] = result.mask, result.origin
        file["measured"] = result.measured.astype(np.uint8)
        for key in ("spread", "uncertainty"):
            if (values := getattr(result, key)) is not None:
                file[key] = np.asarray(values, np.float32)
        label_axes(file, axes, name)
        for key, column in _angle_columns(result.geometries).items():
            file[key] = column
            file[key].dims[0].attach_scale(file["view_deg"])
        # In groups, where readers that want every dimension labelled do not trip over them.
        if result.spots is not None:
            file["each_spot/values"] = np.asarray(result.spots, np.float32)
        if (master := result.master) is not None:
            for key in ("geometries", "wavelengths_nm", "values", "mask", "origin"):
                file[f"master/{key}"] = np.asarray(getattr(master, key))
        seal(file)


def read_angle_result(file: ReadOnlyFile) -> AngleResult:
    details, version = read_details(file), format_version(file)
    view_deg = file["view_deg"][()]
    measured = file["measured"][()].astype(bool)
    if "origin" in file:
        angles = [view_deg, file["incidence_deg"][()], file["azimuth_deg"][()]]
        origin = file["origin"][()]
    else:
        angles = [view_deg, np.full_like(view_deg, details["incidence_deg"]), np.zeros_like(view_deg)]
        origin = np.where(measured, Origin.MEASURED, Origin.PREDICTED).astype(np.uint8)
        version = 1
    record = as_record(_StoredRecord, details, version, file.path)
    result = AngleResult(
        names=tuple(file["sample"].asstr()[()]),
        geometries=_geometries(np.transpose(angles)),
        wavelengths_nm=np.zeros(0) if "lab" in file else file["wavelength_nm"][()],
        values=file["lab" if "lab" in file else "reflectance"][()],
        mask=file["mask"][()],
        origin=origin,
        record=AngleRecord(**{key: getattr(record, key) for key in AngleRecord.model_fields}),
        spots=file["each_spot/values"][()] if "each_spot" in file else None,
        **{name: file[name][()] for name in ("spread", "uncertainty") if name in file},
    )
    if "master" not in file or record.verification is None:
        return result
    arrays = {key: dataset[()] for key, dataset in file["master"].items()}
    conditions = AngleRecord(illuminant=record.illuminant, observer_deg=record.observer_deg)
    master = AngleResult(
        (record.verification.master,), _geometries(arrays.pop("geometries")), record=conditions, **arrays
    )
    return replace(result, master=master)


class _StoredRecord(AngleRecord):
    """With the keys that repeat the datasets, for those who read only the JSON."""

    incidence_deg: float | None = None
    geometries: tuple[str, ...] = ()


def _geometries(rows: Floats) -> tuple[Geometry, ...]:
    return tuple(Geometry(*row) for row in rows.tolist())


def _layout(result: AngleResult) -> tuple[str, dict[str, NDArray[Any]]]:
    """The name of the values, and their axes."""
    axes = {"sample": np.array(result.names), "view_deg": result.view_deg}
    if result.is_lab:
        return "lab", axes | {"component": np.array(_LAB)}
    return "reflectance", axes | {"wavelength_nm": result.wavelengths_nm}


def _angle_columns(geometries: Sequence[Geometry]) -> dict[str, Floats]:
    _, incidence_deg, azimuth_deg = np.array(geometries, float).T
    return {"incidence_deg": incidence_deg, "azimuth_deg": azimuth_deg}
