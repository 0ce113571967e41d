"""Which paints of a palette could have given a result's spectra, judged by what its camera can tell apart."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...estimation.pigments import (
    MAX_PAINTS,
    NONE_OF_THESE,
    PaintClassifier,
    Palette,
    Scattering,
    fit_scattering,
)
from ...estimation.reflectance.camera import working_grid
from ...spectra import Floats, Spectra
from ...spectra.grid import describe_grid, resampling_matrix
from ...spectra.optics import band_pass
from ...storage import ImageResult
from ...storage.painting_records import ImageRecord
from ..windows import Region
from .channels import ChannelReader, bands_within, stored_estimator

PIGMENT_CAUTION = (
    "Candidates only: a few bands cannot identify a pigment. Take them as a lead for other analysis."
)

_LEAST_BANDS = 3
# Of white, for bands whose noise is not stored.
_USUAL_NOISE = 0.004
# Many narrow bands would otherwise show every ripple that the law of mixing misses.
_NARROW_BAND_ERROR = 0.02
# A kept band has no chart to calibrate it, and the ground shows through paint more in the infrared.
_INFRARED_FROM_NM, _INFRARED_WIDTH_NM, _INFRARED_ERROR = 700, 40, 0.05
_SAMPLED_PIXELS = 800
_SHORTLIST, _SHORTLIST_EFFORT = 12, 0.3


class Candidate(NamedTuple):
    name: str
    probability: float


class PaintFinder:
    """A palette as one result's camera would see it. Keep it while the result is open: it learns on first use."""

    def __init__(self, result: ImageResult, palette: Spectra) -> None:
        self._grid = result.wavelengths_nm
        self._estimator = stored_estimator(result)
        known_nm = palette.wavelengths_nm
        names, self._weights = bands_within(result, known_nm[0], known_nm[-1])
        if len(names) < min(_LEAST_BANDS, len(bands_within(result)[0])):
            raise InputError(
                f"{palette.source} covers {describe_grid(known_nm)}, too little of the result's "
                f"{describe_grid(self._grid)}. Give a palette with a wider range."
            )
        self.channels = ChannelReader.of_spectra(result, names, self._weights)
        infrared = _infrared_bands(result, known_nm[-1])
        if infrared:
            self.channels = self.channels.with_kept_bands(list(infrared))

        last_nm = max([self._grid[-1], *(nm + _INFRARED_WIDTH_NM for nm in infrared.values())])
        simulated_nm = working_grid(np.union1d(self._grid, np.arange(self._grid[-1], last_nm + 1, 10)))
        self._to_grid = resampling_matrix(simulated_nm, self._grid)
        passes = np.array([band_pass(simulated_nm, nm, _INFRARED_WIDTH_NM) for nm in infrared.values()])
        self._to_infrared = np.array([each / each.sum() for each in passes]).reshape(-1, len(simulated_nm)).T
        self.palette = Palette.of(palette, simulated_nm)
        self.notes = palette.notes
        if not any(paint.is_white for paint in self.palette.paints):
            self.notes += (f"{palette.source} holds no white, so any usual one was allowed for.",)

    @cached_property
    def classifier(self) -> PaintClassifier:
        to_bands = np.hstack([self._to_grid @ self._weights, self._to_infrared])
        scattering = fit_scattering(self.palette, to_bands, self.channels.sample(_SAMPLED_PIXELS))
        return PaintClassifier.fit(self.palette, scattering, self._observe)

    def candidates(self, region: Region) -> list[Candidate]:
        """Each paint's probability in a region's mean, likeliest first, with "none of these" among them.

        Of a library too large for a palette, only the paints nearest to the region's spectrum are tried.
        """
        if len(self.palette.paints) <= MAX_PAINTS:
            classifier = self.classifier
        else:
            spectrum = ChannelReader.of_layer(self.channels.result, "reflectance").mean(region)
            nearest = self.palette.nearest(
                np.interp(self.palette.wavelengths_nm, self._grid, spectrum), _SHORTLIST
            )
            classifier = PaintClassifier.fit(
                nearest, Scattering.usual(nearest), self._observe, _SHORTLIST_EFFORT
            )
        probabilities = classifier.probabilities(self.channels.mean(region)[:, None])[:, 0]
        return sorted(
            map(Candidate, classifier.names, probabilities.tolist()), key=lambda each: -each.probability
        )

    def _observe(self, reflectance: Floats, rng: np.random.Generator) -> Floats:
        """The channels of pixels of these paints, by way of the camera and the estimator."""
        if self._estimator:
            responses = self._estimator.rig.pixels(reflectance @ self._to_grid, rng).astype(np.float32)
            bands = self._estimator.predictor.map(responses).clip(0, 1) @ self._weights
        else:
            bands = reflectance @ (self._to_grid @ self._weights)
            bands = rng.normal(bands, _USUAL_NOISE + _NARROW_BAND_ERROR * bands)
        infrared = reflectance @ self._to_infrared
        return np.hstack([bands, rng.normal(infrared, _USUAL_NOISE + _INFRARED_ERROR * infrared)])


def name_mixture(candidates: list[Candidate]) -> str:
    """The paints that are more likely present than not, or else the likeliest."""
    likely = [each.name for each in candidates if each.probability > 0.5]
    if (likely or [candidates[0].name]) == [NONE_OF_THESE]:
        return "None of these paints"
    names = ["a paint outside the palette" if name == NONE_OF_THESE else name for name in likely]
    return f"Likely: {' + '.join(names)}" if likely else f"Uncertain; perhaps {candidates[0].name}"


def _infrared_bands(result: ImageResult, last_known_nm: float) -> dict[int, float]:
    """The centre of each kept band that is a reflectance which the palette reaches, by its plane."""
    if "bands" not in result.layers:
        return {}
    model = result.record(ImageRecord).model
    if model is None or model.scale != "white":
        return {}
    centres_nm = result.layers["bands"].wavelengths_nm.tolist()
    return {plane: nm for plane, nm in enumerate(centres_nm) if _INFRARED_FROM_NM < nm <= last_known_nm}
