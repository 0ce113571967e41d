"""Results as xarray datasets. Importing this module needs xarray."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ...base import InputError, install_advice
from .axes import MASK_ATTRIBUTES, UNITS
from .layer import Layer

if TYPE_CHECKING:
    from .image import ImageResult

try:
    import xarray
    from xarray.backends import BackendArray
    from xarray.core import indexing
except ImportError:
    raise InputError(f"to_xarray() needs xarray. {install_advice('xarray')}") from None


class _LazyLayer(BackendArray):
    """xarray's protocol for an array that is read only when its values are needed."""

    def __init__(self, layer: Layer) -> None:
        self.layer, self.shape, self.dtype = layer, layer.shape, layer.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.layer.__getitem__)


def labelled_dataset(
    variables: dict[str, tuple[Any, ...]], coordinates: dict[str, Any], simulated: bool
) -> xarray.Dataset:
    """A dataset with the units and mask flags that the file has."""
    dataset = xarray.Dataset(variables, coordinates, {"simulated": int(simulated)})
    for name in UNITS.keys() & dataset.coords.keys():
        dataset[name].attrs["units"] = UNITS[name]
    dataset["mask"].attrs.update(MASK_ATTRIBUTES)
    return dataset


def layers_dataset(result: "ImageResult") -> xarray.Dataset:
    coordinates: dict[str, range | list[Any] | tuple[str, NDArray[Any]]] = {
        "y": range(result.shape[0]),
        "x": range(result.shape[1]),
    }
    variables: dict[str, tuple[Any, ...]] = {}
    for name, layer in result.layers.items():
        variables[name] = (
            ("y", "x", layer.axis)[: layer.ndim],
            indexing.LazilyIndexedArray(_LazyLayer(layer)),
            {"long_name": layer.title, "units": layer.units},
        )
        if layer.axis:
            coordinates[layer.axis] = layer.labels
        if layer.axis == "band":
            coordinates["band_wavelength_nm"] = ("band", layer.wavelengths_nm)
    return labelled_dataset(variables, coordinates, result.simulated)
