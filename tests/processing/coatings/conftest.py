import numpy as np
import pytest

from spectrarig.processing import select_angles
from spectrarig.simulators.coatings import paper_panels
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.geometry import PAPER_VIEW_DEG, as_geometries
from spectrarig.storage import AngleResult

NM = wavelength_grid(380, 780, 20)
EVERY_FIFTH_DEG = PAPER_VIEW_DEG[PAPER_VIEW_DEG % 5 == 0]


@pytest.fixture(scope="session")
def measure():
    """A result for {name: coating or (angles, wavelengths) values}, on every fifth of the paper's angles."""

    def make(paints, angles=EVERY_FIFTH_DEG, wavelengths_nm=NM):
        geometries = as_geometries(angles)
        shape = (len(geometries), len(wavelengths_nm))
        values = np.array(
            [
                paint.at(geometries, wavelengths_nm) if hasattr(paint, "flakes") else paint * np.ones(shape)
                for paint in paints.values()
            ]
        )
        mask, origin = np.zeros(values.shape, np.uint8), np.zeros(values.shape[:2], np.uint8)
        return AngleResult(tuple(paints), geometries, wavelengths_nm, values, mask, origin)

    return make


@pytest.fixture
def dense(measure):
    return measure({panel.name: panel for panel in paper_panels()})


@pytest.fixture(scope="session")
def model(measure):
    return select_angles(measure({panel.name: panel for panel in paper_panels()}), check_angle=True, folds=3)
