"""Reading the result of a picture: named layers, such as a spectrum for every pixel."""

import json
import math
from typing import TYPE_CHECKING, Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

from ...base import InputError, suggest
from ...base.threads import Progress, no_progress, slices
from ...spectra import Floats
from ..arrays import Arrays, load_arrays
from ..hdf5 import AnyRecord, as_record, format_version, read_details, reporting_damage
from ..records import Caption, Parent
from ..streams import ReadOnlyFile
from .layer import Layer

if TYPE_CHECKING:
    import xarray

_PREVIEW_PX = 768
_FORMAT_1_LAYERS: list[dict[str, Any]] = [
    {"name": "reflectance", "axis": "wavelength_nm", "title": "Reflectance", "units": ""},
    {"name": "uncertainty", "axis": None, "title": "Expected RMSE", "units": ""},
    {"name": "mask", "axis": None, "title": "Mask", "units": ""},
]


def listed_layers(file: h5py.File) -> list[dict[str, Any]]:
    return _FORMAT_1_LAYERS if format_version(file) == 1 else list(json.loads(file.attrs["layers"]))


class ImageResult:
    """Reads lazily: slice `reflectance`, `mask`, `uncertainty` or any of `layers` like an array.

    Every result has a `mask`. `uncertainty` is the expected RMSE of each pixel's spectrum. `extras` holds small
    arrays: the preview, thumbnails of the bands, and the calibration's patches.
    """

    def __init__(self, file: ReadOnlyFile) -> None:
        self.path, self._file = file.path, file
        self.format_version = format_version(file)
        self.details = read_details(file)
        self.simulated: bool = self.details["simulated"]
        self.layers = {entry["name"]: Layer(file, **entry) for entry in listed_layers(file)}
        self.mask = self.layers["mask"]
        self.shape = self.mask.shape[0], self.mask.shape[1]
        if any(layer.shape[:2] != self.shape for layer in self.layers.values()):
            raise ValueError("its layers differ in size")
        self.parents = [Parent(**parent) for parent in json.loads(file.attrs.get("parents", "[]"))]
        if self.format_version == 1 and (scan := self.details.get("scan")):
            self.parents = [Parent(kind="scan", name=scan["name"], fingerprint=scan["fingerprint"])]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def layer(self, name: str | None = None) -> Layer:
        """The layer of that name, or the main one."""
        if name is None:
            return next(iter(self.layers.values()))
        if name == "reflectance" and name not in self.layers:
            raise InputError(
                f"{self.path} holds no reflectance, only {', '.join(self.layers)}. "
                "Give a result that `process` made with a chart or a model."
            )
        if name not in self.layers:
            raise InputError(f"{self.path} has no layer '{name}'. {suggest(name, self.layers)}")
        return self.layers[name]

    @property
    def reflectance(self) -> Layer:
        return self.layer("reflectance")

    @property
    def uncertainty(self) -> Layer:
        return self.layer("uncertainty")

    @property
    def wavelengths_nm(self) -> Floats:
        return self.reflectance.wavelengths_nm.copy()

    def mask_of(self, layer: Layer, place: int) -> Layer:
        """The mask of one plane. Bands that were kept but not fitted have their own, apart from the others'."""
        is_kept = layer.name == "bands" and layer.labels[place] in self.details.get("kept_bands", ())
        return self.layers.get("kept_mask", self.mask) if is_kept else self.mask

    def record(self, kind: type[AnyRecord]) -> AnyRecord:
        """`details` as a typed record, upgraded if the file is of format 1."""
        return as_record(kind, self.details, self.format_version, self.path)

    @property
    def caption(self) -> Caption:
        """What the picture shows, whatever kind of result it is."""
        with reporting_damage(self.path):
            return Caption.from_details(self.details, self.path.stem)

    @property
    def as_parent(self) -> Parent:
        """How a result that is made from this one names it. Format 1 has no checksum to give."""
        return Parent(kind="result", name=self.path.name, fingerprint=self._file.attrs.get("checksum", ""))

    @property
    def preview(self) -> NDArray[np.uint8]:
        """(y, x, 3) sRGB, at most 768 pixels on a side: under D65, or else one plane of the main layer in grey."""
        if "extras/preview" in self._file:
            return np.asarray(self._file["extras/preview"][()])
        layer, everything = self.layer(), slice(None)
        middle, step = len(layer.labels) // 2, math.ceil(max(self.shape) / _PREVIEW_PX)
        plane = np.nan_to_num(layer.reduced(everything, everything, step, slice(middle, middle + 1))[0])
        grey = np.clip(plane / (np.percentile(plane, 99.5) or 1), 0, 1) ** (1 / 2.2)
        return np.repeat(np.rint(255 * grey).astype(np.uint8)[..., None], 3, axis=-1)

    @property
    def half_width_90(self) -> Floats:
        """Times a pixel's `uncertainty`, the reach of its 90 % interval at each wavelength."""
        stored = self._file.get("extras/half_width_90")
        return np.full(len(self.wavelengths_nm), np.nan) if stored is None else np.asarray(stored[()])

    @property
    def extras(self) -> Arrays:
        with reporting_damage(self.path):
            return load_arrays(self._file["extras"])

    def strips(self) -> list[slice]:
        """The row ranges in which the whole image reads fastest, with memory that stays flat."""
        return slices(self.shape[0], self.mask.tile[0])

    def prepare_for_one_pass(self) -> None:
        """Say that the layers will be read through once, so that a large one need not fill the system's cache."""
        self.layers = {name: layer.for_one_pass() for name, layer in self.layers.items()}

    def verify(self, progress: Progress = no_progress) -> None:
        """Read everything, and raise `StorageError` if any of it is damaged."""
        for layer in self.layers.values():
            # The main layer is nearly all of the work.
            layer.verify(progress if layer is self.layer() else no_progress)

    def to_xarray(self) -> "xarray.Dataset":
        """The layers with their axes. They are read as they are used, so keep the result open, or `load` them."""
        from .xarray_view import layers_dataset

        return layers_dataset(self)
