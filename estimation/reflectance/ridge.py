"""Least squares that does not collapse on a small chart."""

import numpy as np

from ...spectra import Floats

# The least penalty keeps the weights small enough for float32.
_PENALTIES = np.logspace(-9, 0, 28)
_PAIRS_PER_TERM = 5


def least_squares(terms: Floats, targets: Floats) -> Floats:
    """Weights (terms, targets). Where pairs are few, with the ridge penalty that leave-one-out prefers."""
    if len(terms) >= _PAIRS_PER_TERM * terms.shape[1]:
        return np.asarray(np.linalg.lstsq(terms, targets, rcond=1e-5)[0])
    left, singular, right = np.linalg.svd(terms, full_matrices=False)
    projected = left.T @ targets

    def left_out_error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        return float(np.sum(((targets - (left * kept) @ projected) / (1 - left**2 @ kept)[:, None]) ** 2))

    penalty = min(singular[0] ** 2 * _PENALTIES, key=left_out_error)
    return np.asarray((right.T * singular / (singular**2 + penalty)) @ projected)
