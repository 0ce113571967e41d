import numpy as np
import pytest

from spectrarig.processing import select_angles
from spectrarig.simulators.coatings import paper_panels
from spectrarig.spectra import PAPER_VIEW_DEG, wavelength_grid
from spectrarig.storage import AngleResult

NM = wavelength_grid(380, 780, 20)
EVERY_FIFTH_DEG = PAPER_VIEW_DEG[PAPER_VIEW_DEG % 5 == 0]


@pytest.fixture(scope="session")
def measure():
    """A result for {name: coating or (angles, wavelengths) values}, on every fifth of the paper's angles."""

    def make(paints, view_deg=EVERY_FIFTH_DEG, wavelengths_nm=NM):
        view_deg, shape = np.array(view_deg, float), (len(view_deg), len(wavelengths_nm))
        values = np.array(
            [
                paint.reflectance(view_deg, wavelengths_nm)
                if hasattr(paint, "flakes")
                else paint * np.ones(shape)
                for paint in paints.values()
            ]
        )
        mask, measured = np.zeros(values.shape, np.uint8), np.ones(values.shape[:2], bool)
        return AngleResult(tuple(paints), view_deg, wavelengths_nm, values, mask, measured)

    return make


@pytest.fixture
def dense(measure):
    return measure({panel.name: panel for panel in paper_panels()})


@pytest.fixture(scope="session")
def model(measure):
    return select_angles(measure({panel.name: panel for panel in paper_panels()}), check_angle=True, folds=3)
