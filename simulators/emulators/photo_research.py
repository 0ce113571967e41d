"""The Photo Research PR-655 or PR-670 spectroradiometer."""

import math
from typing import Literal

import numpy as np

from ...spectra import Floats
from ...spectra.datasets import colour_science
from ..faults import Fault
from ..goniometer import GoniometerBench
from .emulator import Emulator, Steps

_OK = "00000"
_UNSTEADY, _OVERLOAD, _TOO_LITTLE_LIGHT, _UNKNOWN_COMMAND, _NO_REPORT = -1, -2, -8, -1000, -2000
_RADIANCE_PER_COUNT_S = 1e-7
_WELL_EXPOSED = 2e-3
"""Radiance × seconds that fills the detector."""
_EXPOSURE_RANGE_S = (0.003, 6.0)
_NOISE = 1e-3
_PHOTONS_PER_J_NM = 5.034e15


class PR655Emulator(Emulator):
    """A PR-655 whose exposure always adapts: the `S` commands are accepted and change nothing."""

    kind = "spectrometer"
    command_pattern = r"(?:PHOTO|Q|([^\r\n]*)[\r\n])"

    def __init__(self, bench: GoniometerBench, model: Literal["PR-655", "PR-670"] = "PR-655") -> None:
        super().__init__(bench)
        self._bench, self._model = bench, model
        self._step_nm = 4 if model == "PR-655" else 2
        self._wavelengths_nm = np.arange(380.0, 781, self._step_nm)
        self._remote = False
        self._latest: Floats | int = _NO_REPORT
        self._exposure_s = 0.0

    def measure(self) -> Floats | int:
        """The radiance now, to the four digits that are sent, or the error code."""
        radiance = self._bench.radiance(self._wavelengths_nm) * _RADIANCE_PER_COUNT_S
        wanted_s = _WELL_EXPOSED / max(radiance.max(), 1e-12)
        self._exposure_s = float(np.clip(wanted_s, *_EXPOSURE_RANGE_S))
        if wanted_s > 100 * self._exposure_s:
            return _TOO_LITTLE_LIGHT
        if wanted_s < self._exposure_s / 2:
            return _OVERLOAD
        noisy = radiance * (1 + _NOISE * self._random.standard_normal(len(radiance)))
        return np.array([float(f"{value:.3e}") for value in noisy])

    def _carry_out(self, command: str) -> Steps:
        if command == "PHOTO" and not self._remote:
            self._remote = True
            yield " REMOTE MODE\r\n"
        elif command == "Q":
            self._remote = False
        elif self._remote and command not in ("", "PHOTO"):
            reported = self._latest
            if command[0] == "M":
                self._latest = _UNSTEADY if self._strikes(Fault.ERROR_CODE) else self.measure()
                reported = reported if self._strikes(Fault.STALE_SPECTRUM) else self._latest
                yield math.inf if self._strikes(Fault.HANG) else 2 * self._exposure_s  # Light, then dark.
            reply = self._reply(command, reported)
            yield f"{reply:05d}\r\n" if isinstance(reply, int) else f"{_OK},{reply}\r\n"

    def _reply(self, command: str, radiance: Floats | int) -> str | int:
        if command[:2] in ("SE", "SN", "SU", "SS", "SK", "SZ"):
            return 0
        if command[0] not in "DM":
            return _UNKNOWN_COMMAND
        facts = {
            "110": "65000001",
            "111": self._model,
            "114": "2.79D",
            "120": f"{len(self._wavelengths_nm)},0.00,380,780,{self._step_nm},256,7,247",
            "13": f"Fast,{round(1000 * self._exposure_s)} msec",
        }
        report = command[1:]
        if report in facts:
            return facts[report]
        if isinstance(radiance, int):
            return radiance
        if report == "5":
            return self._spectrum(radiance)
        if report in ("1", "2", "3", "4"):
            return self._colour(report, radiance)
        return 0 if report == "0" else _NO_REPORT

    def _spectrum(self, radiance: Floats) -> str:
        nm = self._wavelengths_nm
        power, photons = radiance.sum() * self._step_nm, radiance @ nm * self._step_nm * _PHOTONS_PER_J_NM
        header = f"0,{nm[radiance.argmax()]:.3e},{power:.3e},{photons:.3e}"
        return "\r\n".join(
            [header, *(f"{each:g},{value:.3e}" for each, value in zip(nm, radiance, strict=True))]
        )

    def _colour(self, report: str, radiance: Floats) -> str:
        colour = colour_science()
        observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"][self._wavelengths_nm]
        xyz = 683 * self._step_nm * radiance @ observer
        xy = colour.XYZ_to_xy(xyz)
        if report == "2":
            return "0," + ",".join(f"{value:.3e}" for value in xyz)
        if report == "4":
            kelvin, deviation = colour.uv_to_CCT(colour.xy_to_UCS_uv(xy), method="Robertson 1968")
            return f"0,{xyz[1]:.3e},{kelvin:.0f},{deviation:.4f}"
        first, second = xy if report == "1" else colour.xy_to_Luv_uv(xy)
        return f"0,{xyz[1]:.3e},{first:.4f},{second:.4f}"
