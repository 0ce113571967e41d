"""The errors of estimated spectra against measured ones."""

from typing import NamedTuple

import numpy as np

from ...spectra import Floats, Illuminant, Spectra, delta_e94, delta_e2000, rmse, to_lab
from ...spectra.colorimetry import has_colour, lamp_name
from ...storage.painting_records import Accuracy, Basis, PatchError

_WORST_LISTED = 5


class Viewing(NamedTuple):
    """The conditions under which colours are compared. The default is that of the imaging standards."""

    illuminant: Illuminant = "D50"
    observer_deg: int = 2

    def describe(self) -> str:
        return f"{lamp_name(self.illuminant)}, {self.observer_deg}° observer"

    def lab(self, reflectance: Floats, wavelengths_nm: Floats) -> Floats:
        return to_lab(reflectance, wavelengths_nm, *self)


STANDARD_VIEWING = Viewing()


def accuracy(
    reference: Spectra,
    estimates: Floats,
    basis: Basis = "cross-validated",
    viewing: Viewing = STANDARD_VIEWING,
) -> Accuracy:
    """ΔE00 is under `viewing`. ΔE94 is always under D65, as in Bochko et al."""
    errors = rmse(reference.values, estimates)
    spectral = Accuracy(patches=len(reference), mean_rmse=errors.mean(), max_rmse=errors.max(), basis=basis)
    if not has_colour(reference.wavelengths_nm):
        return spectral
    pairs = np.array([reference.values, estimates])
    lab = viewing.lab(pairs, reference.wavelengths_nm)
    de00, de00_sl1 = delta_e2000(*lab), delta_e2000(*lab, weigh_lightness=False)
    de94 = delta_e94(*to_lab(pairs, reference.wavelengths_nm, "D65"))
    return Accuracy(
        **spectral.model_dump(exclude_none=True, exclude={"worst"}),
        mean_de00=de00.mean(),
        p90_de00=float(np.percentile(de00, 90)),
        max_de00=de00.max(),
        mean_de00_sl1=de00_sl1.mean(),
        max_de00_sl1=de00_sl1.max(),
        mean_de94=de94.mean(),
        max_de94=de94.max(),
        worst=tuple(
            PatchError(patch=reference.names[index], de00=de00[index], rmse=errors[index])
            for index in np.argsort(-de00)[:_WORST_LISTED]
        ),
    )
