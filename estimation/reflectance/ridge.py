"""Ridge regression that chooses its own penalty."""

import numpy as np

from ...spectra import Floats

# The least penalty keeps the weights small enough for float32; neither is felt by a well-posed fit.
_PENALTIES = np.logspace(-9, 0, 28)
_PAIRS_PER_TERM = 5


def ridge(terms: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Weights (terms, targets) and leave-one-out residuals, at the penalty that makes those least."""
    left, singular, right = np.linalg.svd(terms, full_matrices=False)
    projected, leverage = left.T @ targets, left**2

    def left_out_residuals(penalty: float) -> Floats:
        kept = singular**2 / (singular**2 + penalty)
        return np.asarray((targets - (left * kept) @ projected) / (1 - leverage @ kept)[:, None])

    penalty = min(singular[0] ** 2 * _PENALTIES, key=lambda p: float(np.sum(left_out_residuals(p) ** 2)))
    return (right.T * singular / (singular**2 + penalty)) @ projected, left_out_residuals(penalty)


def least_squares(terms: Floats, targets: Floats) -> Floats:
    """Plain least squares where the pairs are plenty, and ridge regression where that would collapse."""
    if len(terms) >= _PAIRS_PER_TERM * terms.shape[1]:
        return np.asarray(np.linalg.lstsq(terms, targets, rcond=1e-5)[0])
    return ridge(terms, targets)[0]
