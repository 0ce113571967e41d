"""Adapting an estimator to one painting, from the spectra of a few spots."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, resample
from ...spectra.mixing import absorption_ratio, beneath_surface, opaque_reflectance, through_surface
from ..kernels import cosine_basis
from ..reflectance import Estimator
from ..reflectance.auto.network import new_network, trained, with_spread
from ..reflectance.camera import working_grid
from ..reflectance.maps import Network
from ..reflectance.model import Predictor
from ..reflectance.prior import plausible_paints
from ..reflectance.uncertainty import ErrorScale
from .errors import Colours, ErrorProcess

MIN_SPOTS = 4
"""Fewer cannot test each other."""

_PIXELS, _MIXTURES = 8000, 5000
# Other paints stay among the examples, for a small retouching that the sample of pixels has missed.
_OTHER_PAINTS = 3000
_STEPS = 1100
# A spot that is left out takes its whole colour with it, so the others predict less of it than of a pixel.
_LEFT_OUT_ALLOWANCE = 2.0
# A probe that misses the bands by some amount may miss what lies between them by this multiple.
_ERROR_PER_MISFIT = 2.5
# The network has the mixtures to learn from too, and errs less than the process that teaches it.
_ERROR_LEFT = 0.84
# Few spots understate the errors, since they miss the odd paints. With this many, they show half.
_FEW_SPOTS = 5
# Of a normal distribution, in standard deviations.
_HALF_WIDTH_90 = 1.645


@dataclass(frozen=True, eq=False)
class Guidance:
    estimator: Estimator
    weight: float
    """How far the spots are followed, from 0 to 1. At 0 the estimator is the one given."""
    unguided: Floats
    """Each spot's spectrum, as estimated without any spot."""
    left_out: Floats
    """The same, with the help of the other spots."""


def guide(
    estimator: Estimator,
    pixels: Floats,
    responses: Floats,
    spectra: Floats,
    unmeasured: NDArray[np.bool_] | None = None,
    seed: int = 0,
) -> Guidance:
    """An estimator for the painting of which `pixels` (n, bands) is an even sample, as free of noise as can be.

    `responses` and `spectra` are the spots', and must have passed `compare_with_camera`. `unmeasured` marks
    the wavelengths that the probe did not reach, where `spectra` only repeat the estimates.
    """
    unguided, uncertainty = _estimated(estimator, responses)
    if len(spectra) < MIN_SPOTS:
        return Guidance(estimator, 0.0, unguided, unguided)
    misfit = estimator.scaled(responses) - estimator.rig.camera.ideal(spectra)
    errors = _without_noise(spectra - unguided)
    spectra = unguided + errors
    process = ErrorProcess(Colours.of(unguided, uncertainty), errors)
    weight = _weight(errors, process.left_out, misfit)
    if not weight:
        return Guidance(estimator, 0.0, unguided, unguided)

    rng, grid, rig = np.random.default_rng(seed), estimator.wavelengths_nm, estimator.rig
    pixels = pixels[rng.integers(len(pixels), size=_PIXELS)]
    estimates, uncertainty = _estimated(estimator, pixels)
    corrections, deviations = process.predict(Colours.of(estimates, uncertainty))
    seen = rig.noise.added_to(estimator.scaled(pixels), rng)
    taught = estimates + weight * corrections

    mixtures, shares = _mixtures(spectra, rng)
    # What the camera's model misses at the filtered spots, it misses in their mixtures.
    misfit_left = estimator.scaled(responses) - rig.camera.ideal(spectra)
    mixed = rig.camera.ideal(mixtures) + shares @ misfit_left
    mixtures = weight * mixtures + (1 - weight) * estimator.predictor.map(mixed)
    others = resample(plausible_paints(_OTHER_PAINTS, working_grid(grid), rng), working_grid(grid), grid)
    others_seen = rig.pixels(others, rng)
    network = _retrained(
        estimator,
        np.vstack([seen, rig.noise.added_to(mixed, rng), others_seen]),
        np.vstack([taught, mixtures, others]),
        rng,
    )

    deviations *= _ERROR_LEFT * (1 + (_FEW_SPOTS / len(spectra)) ** 2)
    unknown = deviations * process.standardised[rng.integers(len(spectra), size=_PIXELS)]
    if unmeasured is not None:
        half_widths = uncertainty[:, None] * estimator.half_width_90[unmeasured]
        unknown[:, unmeasured] = rng.normal(0, half_widths / _HALF_WIDTH_90)
    truth = estimates + corrections + unknown * rng.choice([-1, 1], (_PIXELS, 1))
    # Uneven light and the camera's other faults remain, though each spot's own gain has hidden them.
    seen = rig.camera.with_misfit(seen, rng)
    network, relative_errors = with_spread(
        network, np.vstack([seen, others_seen]), np.vstack([truth, others])
    )
    predictor = Predictor(
        network.in_float32(), ErrorScale.of(relative_errors[:_PIXELS]), estimator.predictor.familiar
    )
    guided = estimator.with_predictor(predictor, f"{estimator.description}, guided by {len(spectra)} spots")
    return Guidance(guided, weight, unguided, (unguided + weight * process.left_out).clip(0, 1))


def _weight(errors: Floats, left_out: Floats, misfit: Floats) -> float:
    """How far to follow the spots: as far as they predict each other, or as the camera bears out the probe."""
    predicted = _LEFT_OUT_ALLOWANCE * np.sum(errors * left_out) / (np.sum(left_out**2) + 1e-12)
    borne_out = 1 - _ERROR_PER_MISFIT**2 * np.mean(misfit**2) / (np.mean(errors**2) + 1e-12)
    return round(float(np.clip(max(predicted, borne_out), 0, 1)), 2)


def _estimated(estimator: Estimator, responses: Floats) -> tuple[Floats, Floats]:
    """The spectra, and their expected RMSE."""
    estimates = np.empty((len(responses), len(estimator.wavelengths_nm)), np.float32)
    uncertainty = np.empty(len(responses), np.float32)
    estimator.predict_planes(responses.T, estimates.T, uncertainty)
    return estimates.astype(float), uncertainty


def _without_noise(errors: Floats) -> Floats:
    """A Wiener filter along the wavelengths. Paints have no fine ripples, so the finest third is the probe's noise."""
    cosines = cosine_basis(errors.shape[1])
    ripples = errors @ cosines
    power = np.mean(ripples**2, axis=0) + 1e-20
    noise = np.median(power[-max(len(power) // 3, 1) :])
    return np.asarray(ripples * np.maximum(1 - noise / power, 0) @ cosines.T)


def _mixtures(spectra: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Kubelka-Munk mixtures of three spots each, made stronger or weaker, and the (mixtures, spots) shares."""
    members = rng.integers(len(spectra), size=(_MIXTURES, 3))
    darkest = spectra.min(axis=1)[members].min(axis=1, keepdims=True).clip(0, 0.04)
    outer, inner = darkest * rng.uniform(0, 0.9, darkest.shape), rng.uniform(0, 0.6, darkest.shape)
    ratios = absorption_ratio(beneath_surface(spectra[members], outer[..., None], inner[..., None]))
    parts = rng.dirichlet(np.full(3, 0.7), _MIXTURES)
    # Dark paints scatter little, so in equal parts they would swamp the light ones.
    amounts = parts / (ratios.mean(axis=2) + 1e-3) ** 0.7
    amounts *= rng.lognormal(0, 0.5, darkest.shape) / amounts.sum(axis=1, keepdims=True)
    mixtures = through_surface(opaque_reflectance(np.einsum("nm,nmw->nw", amounts, ratios)), outer, inner)
    shares = np.zeros((_MIXTURES, len(spectra)))
    np.add.at(shares, (np.arange(_MIXTURES)[:, None], members), parts)
    return mixtures, shares


def _retrained(estimator: Estimator, responses: Floats, spectra: Floats, rng: np.random.Generator) -> Network:
    order, start = rng.permutation(len(responses)), estimator.predictor.map
    if isinstance(start, Network):
        return trained(start, responses[order], spectra[order], estimator.wavelengths_nm, _STEPS)
    start = new_network(responses, spectra, rng)
    return trained(start, responses[order], spectra[order], estimator.wavelengths_nm, 2 * _STEPS)
