"""Why a value in a result is unreliable. A mask of zero means good."""

from enum import IntFlag

import numpy as np
from numpy.typing import NDArray


class Mask(IntFlag):
    SATURATED = 1
    WEAK = 2
    """Too little light, on the sample or on its reference, to divide by."""
    BORDER = 4
    """Outside some band's frame once the bands are aligned."""
    UNFAMILIAR = 8
    """Unlike anything the model was trained on."""
    MISSING = 16
    DRIFT = 32
    """The lamp changed too much between the whites on either side."""
    GLARE = 64
    """A reflection off the varnish, not the paint's colour."""

    def describe(self) -> str:
        return ", ".join(str(reason.name).lower() for reason in self)

    def where(self, condition: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """A mask that gives these reasons where `condition` holds."""
        return np.asarray(condition * np.uint8(self))

    def found_in(self, mask: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Where a mask gives any of these reasons."""
        return np.asarray(mask & np.uint8(self) != 0)

    def removed_from(self, mask: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return np.asarray(mask & ~np.uint8(self))
