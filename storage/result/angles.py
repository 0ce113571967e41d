"""The result of an angle scan: a spectrum for every panel and viewing angle."""

from dataclasses import dataclass, field
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, new_file
from ...spectra import Floats
from ..hdf5 import create_hdf5, read_details
from .axes import label_axes

_OPTIONAL = ("spread", "uncertainty")


@dataclass(frozen=True, eq=False)
class AngleResult:
    """Small enough to hold in memory. `reflectance` and `mask` are (sample, angle, wavelength).

    `measured` is (sample, angle), and false where the value was predicted. `spread` is the standard
    deviation over a panel's spots, and `uncertainty` that of a prediction; both are shaped as `reflectance`.
    """

    names: tuple[str, ...]
    view_deg: Floats
    wavelengths_nm: Floats
    reflectance: Floats
    mask: NDArray[np.uint8]
    measured: NDArray[np.bool_]
    incidence_deg: float = 45.0
    simulated: bool = False
    spread: Floats | None = None
    uncertainty: Floats | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Nothing is left open; this lets one `with` block serve both kinds of result."""


def write_angle_result(path: FilePath, result: AngleResult) -> None:
    details = result.details | {
        "instrument": "goniometer",
        "simulated": result.simulated,
        "incidence_deg": result.incidence_deg,
    }
    with new_file(path) as partial, create_hdf5(partial, "result", details) as file:
        for name in ("reflectance", *_OPTIONAL):
            if (values := getattr(result, name)) is not None:
                file[name] = np.asarray(values, np.float32)
        file["mask"] = result.mask
        file["measured"] = result.measured.astype(np.uint8)
        label_axes(
            file,
            {
                "sample": np.array(result.names),
                "view_deg": result.view_deg,
                "wavelength_nm": result.wavelengths_nm,
            },
        )


def read_angle_result(file: h5py.File) -> AngleResult:
    details = read_details(file)
    return AngleResult(
        names=tuple(file["sample"].asstr()[()]),
        view_deg=file["view_deg"][()],
        wavelengths_nm=file["wavelength_nm"][()],
        reflectance=file["reflectance"][()],
        mask=file["mask"][()],
        measured=file["measured"][()].astype(bool),
        incidence_deg=details["incidence_deg"],
        simulated=details["simulated"],
        details=details,
        **{name: file[name][()] for name in _OPTIONAL if name in file},
    )
