"""Photo Research PR-655 and PR-670 spectroradiometers."""

from contextlib import suppress

import numpy as np

from ..detectors import Exposure, Spectrometer
from ..device import InstrumentError
from .serial_device import SerialDevice
from .transport import NUMBER, Dialect

_MEASURING_S = 300.0
"""The longest exposure, its dark, and the trials that lead up to it."""
_OVERLOAD, _TOO_LITTLE_LIGHT = -2, -8
_ERRORS = {
    -1: "the light is not steady",
    -3: "it cannot synchronize with the light",
    -4: "it found no exposure",
    -9: "it cannot synchronize with the light",
    -10: "it cannot synchronize with the light",
    -12: "it found no exposure in time",
}
_STATUS = r"(?P<status>-?\d{1,5})"
_VALUE = r"-?\d\.\d+[eE][-+]\d{2,3}"

_Report = int | tuple[float, ...]
"""A spectrum, or the error that came in its place."""


class PR655(SerialDevice, Spectrometer):
    """It chooses its own exposure, removes its own dark, and gives spectral radiance."""

    dialect = Dialect(
        9600,
        "\r",
        "\r\n",
        (("D111", r"0+,PR-.*"), ("D120", r"0+,\d+(?:,[ \d.]+){4,}")),
        chatter=r"[DMS][A-Z]?\d+\r",
        reply_s=5.0,
        character_gap_s=0.05,
    )
    signal = "radiance"
    exposure_range_s = (0.003, 30.0)
    readout_s = 3.0
    grace_s = None
    stale_readings = 0

    def _identify(self) -> str:
        # PHOTO is ignored in remote mode, and an earlier run may have died there.
        self.link.send("Q", end="")
        self.lab.clock.sleep(0.5)
        self.link.send("PHOTO", end="")
        self._require_model(model := self._query("D111"), "PR-6")
        points, _, first_nm, last_nm, *_ = self._query("D120", rf"\d+(?:, *{NUMBER}){{4,}}").split(",")
        self.wavelengths_nm = np.linspace(float(first_nm), float(last_nm), int(points))
        for setting in ("SE0", "SN1", "SU1"):  # Adaptive exposure, no averaging, SI units.
            self._query(setting, ".*")
        self._latest: _Report | None = None
        with suppress(InstrumentError):  # No source says what it does if it has yet to measure anything.
            self._latest = self._report("D5", 2 * self.dialect.reply_s)
        return f"{model}, serial number {self._query('D110')}"

    def _disconnect(self) -> None:
        if hasattr(self, "link"):
            with suppress(InstrumentError):
                self.link.send("Q", end="")
        super()._disconnect()

    def _expose(self, exposure_s: float) -> Exposure:
        previous = self._latest
        report = self._latest = self._report("M5", _MEASURING_S)
        if report == previous and not self.stale_readings:
            # Noise never repeats itself. If a second look differs, the device is one reading behind.
            report = self._latest = self._report("M5", _MEASURING_S)
            self.stale_readings = int(report != previous)
        if isinstance(report, tuple):
            used_ms = self._query("D13", r"[^,]*, *\d+ *msec").split(",")[1].removesuffix("msec")
            return Exposure(np.array(report, np.float32), int(used_ms) / 1000)
        if report in (_OVERLOAD, _TOO_LITTLE_LIGHT):
            return Exposure(np.full(self.shape, np.nan, np.float32), exposure_s)
        raise self.fault(
            f"reports error {report}: {_ERRORS.get(report, 'see its manual')}. Check the lamp.",
            retryable=report in _ERRORS,
        )

    def _report(self, command: str, deadline_s: float) -> _Report:
        with self.link.exchange(command, deadline_s) as expect:
            if not (status := int(expect(rf"{_STATUS}(?:, *{NUMBER})*")["status"])):
                # Nothing marks the end, so the lines are counted, and each must be the next wavelength's.
                rows = (expect(rf"0?{nm:g}(?:\.0*)?, *({_VALUE})") for nm in self.wavelengths_nm)
                return tuple(float(row[1]) for row in rows)
        self.link.recover()  # A spectrum may or may not follow an error.
        return status

    def _query(self, query: str, value: str = "[ -~]+") -> str:
        reply = self.link.ask(query, rf"{_STATUS}(?:, *(?P<value>{value}))?")
        if int(reply["status"]) or (reply["value"] is None and query.startswith("D")):
            raise self.fault(f"refused {query!r} with {reply[0]}. Switch it off and on.", retryable=True)
        return reply["value"] or ""
