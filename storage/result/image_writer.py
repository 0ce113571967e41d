from contextlib import AbstractContextManager

from ...base import FilePath
from ...spectra import Floats
from .schema import LayerSpec
from .writer import LayerWriter, create_layers

ImageResultWriter = LayerWriter


def create_image_result(
    path: FilePath, shape: tuple[int, int], wavelengths_nm: Floats, *, simulated: bool
) -> AbstractContextManager[LayerWriter]:
    layers = [LayerSpec.reflectance(wavelengths_nm), LayerSpec.uncertainty()]
    return create_layers(path, shape, layers, simulated=simulated)
