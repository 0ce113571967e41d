"""A camera through Micro-Manager."""

import math

from ....base.settings import RelativePath
from ...detectors import BayerPattern, BitDepth, Camera, Exposure, Pixels
from ...device import Lab
from .core import MicroManagerDevice

_USUAL_RANGE_MS = (1.0, 600_000.0)


class MicroManagerCamera(MicroManagerDevice, Camera):
    """A camera whose size and binning the configuration sets. A size given here is checked.

    `bit_depth` corrects an adapter that reports its pixel type's depth rather than the sensor's.
    `bayer_pattern` says that the grey picture is a colour sensor's raw mosaic.
    """

    _device_type = "Camera"
    grace_s = 60.0  # A large CCD takes tens of seconds to read out at its quietest.

    def __init__(
        self,
        lab: Lab,
        *,
        config: RelativePath,
        label: str = "",
        adapters: RelativePath | None = None,
        width_px: Pixels | None = None,
        height_px: Pixels | None = None,
        bit_depth: BitDepth | None = None,
        bayer_pattern: BayerPattern = "",
    ) -> None:
        super().__init__(lab, config=config, label=label, adapters=adapters)
        self._stated_shape, self._stated_depth = (height_px, width_px), bit_depth
        self.bayer_pattern = bayer_pattern

    def _set_up(self) -> None:
        core, label = self._core, self._label
        core.setCameraDevice(label)
        if core.getNumberOfComponents() != 1 or core.getBytesPerPixel() > 2:
            raise self.fault(
                "gives processed colour or 32-bit pixels. Choose an 8- or 16-bit grey PixelType. For a colour "
                "sensor that is its raw mosaic: then set bayer_pattern."
            )
        self.width_px, self.height_px = core.getImageWidth(), core.getImageHeight()
        self.bit_depth = self._stated_depth or core.getImageBitDepth()
        if any(
            stated not in (None, found) for stated, found in zip(self._stated_shape, self.shape, strict=True)
        ):
            raise self.fault(
                f"gives {self.width_px} × {self.height_px} pixels, which is not the rig file's size. "
                "Correct that, or the binning in the configuration."
            )
        shortest_ms, longest_ms = _USUAL_RANGE_MS
        if core.hasProperty(label, "Exposure") and core.hasPropertyLimits(label, "Exposure"):
            shortest_ms = max(core.getPropertyLowerLimit(label, "Exposure"), 0.1)
            longest_ms = core.getPropertyUpperLimit(label, "Exposure")
        self.exposure_range_s = (self._set_exposure(shortest_ms / 1000), longest_ms / 1000)

    def nearest_exposure_s(self, wanted_s: float) -> float:
        """Only the camera knows its steps, such as whole milliseconds or sensor lines."""
        allowed_s = super().nearest_exposure_s(wanted_s)
        return super().nearest_exposure_s(self._ask(lambda: self._set_exposure(allowed_s)))

    def _set_exposure(self, exposure_s: float) -> float:
        # Some adapters take far longer to set an exposure than to report it.
        if not math.isclose(self._core.getExposure(), 1000 * exposure_s):
            self._core.setExposure(1000 * exposure_s)
        return self._core.getExposure() / 1000

    def _expose(self, exposure_s: float) -> Exposure:
        self._set_exposure(exposure_s)
        self._core.snapImage()
        return Exposure(self._core.getImage().astype(self.dtype, copy=False), self._core.getExposure() / 1000)
