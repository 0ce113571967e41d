"""The default estimator: a small network, taught by simulated paints and by the measured pairs."""

from .fit import AutoFit, fit_auto

__all__ = ["AutoFit", "fit_auto"]
