"""A result's spots as the verdict sees them: their error under any light, and whether they can stand in for a chart."""

import numpy as np

from ...spectra import Floats, delta_e2000
from ...storage import Check
from ...storage.arrays import Arrays
from ..checks import at_most, not_measured, undecided
from ..imaging.accuracy import Viewing
from .limits import Requirements


class AgreeingSpots:
    """The spots that agree with the camera, from a result's arrays under "spots"."""

    def __init__(self, arrays: Arrays, wavelengths_nm: Floats, viewing: Viewing) -> None:
        agrees = arrays["state"] == "agrees"
        spectra = np.array([arrays[name][agrees] for name in ("measured", "left_out", "unguided")])
        measured, left_out, self._unguided = viewing.lab(spectra, wavelengths_nm)
        self.error_de00 = float(delta_e2000(measured, left_out).mean())

    def in_place_of_chart(self, colours: Floats, require: Requirements) -> list[Check]:
        """`colours` is the CIELAB of some of the object's pixels, as estimated without the spots."""
        if len(self._unguided) < require.min_spots_alone:
            why = (
                f"This scan holds no chart. Only {len(self._unguided)} spots agree with the camera, and it takes "
                f"{require.min_spots_alone} to stand in for one."
            )
            return [undecided("colour error", why, "Measure more spots, or capture a chart in each scan.")]
        distance = float(np.median(delta_e2000(colours[:, None], self._unguided).min(axis=1)))
        finding = f"Half of the picture's colours lie over ΔE00 {distance:.0f} from every spot's."
        remedy = "Measure spots on its other colours too, as `spots` suggests them, or capture a chart."
        coverage = at_most(
            "spots' coverage", distance, require.max_spot_distance_de00, "ΔE00", finding, remedy
        )
        if coverage.status == "fail":
            return [coverage.model_copy(update={"status": "undecided"})]
        return [
            not_measured("colour error", "This scan holds no chart. Its spots stand in for one."),
            coverage,
        ]
