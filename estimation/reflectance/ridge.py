"""Least squares that does not collapse on a small chart."""

import numpy as np

from ...spectra import Floats

# Relative to the strongest direction's power.
_PENALTIES = np.logspace(-9, 0, 28)
_PAIRS_PER_TERM = 5


def least_squares(terms: Floats, targets: Floats, least_penalty: float = 1e-12) -> Floats:
    """Weights (terms, targets). Where pairs are few, with the ridge penalty that leave-one-out prefers."""
    left, singular, right = np.linalg.svd(terms, full_matrices=False)
    projected, power = left.T @ targets, (singular / singular[0]) ** 2

    def left_out_error(penalty: float) -> float:
        kept = power / (power + penalty)
        return float(np.sum(((targets - (left * kept) @ projected) / (1 - left**2 @ kept)[:, None]) ** 2))

    plenty = len(terms) >= _PAIRS_PER_TERM * terms.shape[1]
    penalty = least_penalty if plenty else min(np.maximum(_PENALTIES, least_penalty), key=left_out_error)
    return np.asarray((right.T * singular / (singular**2 + penalty * singular[0] ** 2)) @ projected)
