"""Newport SMC100 and CONEX-CC single-axis controllers, driving a rotation stage."""

from typing import Annotated

from pydantic import Field

from ...base.settings import RelativePath
from ..device import Lab
from ..movers import RotationStage
from .serial_device import Baud, SerialDevice
from .transport import NUMBER, Dialect

_HOMING, _MOVING = (0x1E, 0x1F), 0x28
_READY, _DISABLED = range(0x32, 0x39), range(0x3C, 0x40)
_FAULT_BITS = (
    "the negative end of its travel",
    "the positive end of its travel",
    "too high a peak current",
    "too high a mean current",
    "a short circuit",
    "a following error",
    "a homing time-out",
    "the wrong stage",
    "a low supply voltage",
    "too much output power",
)
_REFUSALS = {
    "C": "the value is out of range",
    "E": "it is already homing",
    "G": "the target is outside its limits",
    "H": "it has not been homed",
    "I": "it is in its configuration state",
    "J": "its motor is off",
    "L": "it is homing",
    "M": "it is moving",
}


class SMC100(SerialDevice, RotationStage):
    """A stage on an SMC100. `address` is the controller's place in a chain."""

    _factory_baud = 57_600

    def __init__(
        self,
        lab: Lab,
        *,
        port: str,
        baud: Baud | None = None,
        transcript: RelativePath | None = None,
        address: Annotated[int, Field(ge=1, le=31)] = 1,
    ) -> None:
        super().__init__(lab, port=port, baud=baud, transcript=transcript)
        self._address = address
        markers = (f"{address}VE", f"{address}VE.*"), (f"{address}ID?", f"{address}ID.*")
        self.dialect = Dialect(self._factory_baud, "\r\n", "\r\n", markers, xonxoff=True)

    def _identify(self) -> str:
        identity = f"{self._query('VE', '[ -~]+')}, {self._query('ID?', '[ -~]*')}"
        self.limits_deg = float(self._query("SL?")), float(self._query("SR?"))
        self.speed_deg_per_s = float(self._query("VA?"))
        self._status()  # Reading clears the faults of an earlier run.
        return identity

    def position_deg(self) -> float:
        return float(self._query("TP"))

    def is_homed(self) -> bool:
        return self._status()[1] >= _MOVING

    def stop(self) -> None:
        self.link.send(f"{self._address}ST")

    def _prepare_to_move(self) -> None:
        if self._status()[1] in _DISABLED:
            self._command("MM1")

    def _start_move(self, angle_deg: float) -> None:
        self._command(f"PA{angle_deg:.4f}")

    def _start_homing(self) -> None:
        # A controller that is referenced refuses to search again, and knows where its home is.
        self._command("PA0" if self.is_homed() else "OR")

    def _is_moving(self) -> bool:
        faults, state = self._status()
        if faults or state not in (*_HOMING, _MOVING, *_READY):
            causes = " and ".join(text for bit, text in enumerate(_FAULT_BITS) if faults >> bit & 1)
            cause = causes or ("that its motor is off" if state in _DISABLED else "that it is not homed")
            raise self.fault(f"reports {cause} (state {state:02X}). Check that nothing blocks the arm.")
        return state not in _READY

    def _status(self) -> tuple[int, int]:
        return divmod(int(self._query("TS", "[0-9A-Fa-f]{6}"), 16), 0x100)

    def _query(self, query: str, value: str = NUMBER) -> str:
        return self.link.ask(f"{self._address}{query}", rf"0?{self._address}{query[:2]}\s*({value})")[1]

    def _command(self, command: str) -> None:
        """A refusal is silent, and has to be asked for. The first question clears an older one."""
        self._query("TE", "[@A-Z]")
        self.link.send(f"{self._address}{command}")
        if (code := self._query("TE", "[@A-Z]")) != "@":
            reason = _REFUSALS.get(code, "see its manual")
            raise self.fault(f"refused {command!r} with error {code}: {reason}. Switch it off and on.")


class ConexCC(SMC100):
    _factory_baud = 921_600
