"""Newport ESP300 and ESP301 controllers, driving a rotation stage on one axis."""

from typing import Annotated

from pydantic import Field

from ...base.settings import RelativePath
from ..device import Lab
from ..movers import RotationStage
from .serial_device import Baud, SerialDevice
from .transport import NUMBER, Dialect

_DEGREES = "7"
_MAX_QUEUED_ERRORS = 32
_HOMING_REPLY_S = 120.0
"""No source says whether the controller answers while it is homing."""
_SHORTEST_SEARCH_S = 0.25
_GENERAL_ERRORS = {4: "emergency stop", 6: "unknown command", 8: "cable interlock", 27: "command not allowed"}
_AXIS_ERRORS = {
    1: "value out of range",
    2: "amplifier fault",
    3: "following error",
    4: "positive limit switch",
    5: "negative limit switch",
    6: "positive software limit",
    7: "negative software limit",
    8: "no stage connected",
    13: "motor off",
    20: "homing aborted",
}


class ESP300(SerialDevice, RotationStage):
    """A stage on one `axis` of an ESP controller. The ESP301's USB port needs `baud = 921600`."""

    dialect = Dialect(
        19_200,
        "\r",
        "\r\n",
        (("VE?", r"ESP\d.*"), ("TB?", r"\d+, *\d+,.*")),
        # A unit may have been left echoing, and an ESP300 announces a limit switch unasked.
        chatter=r"(?:\d?[A-Z]{2}[-?.\d]*|E\d\d)\r",
        rtscts=True,
    )

    def __init__(
        self,
        lab: Lab,
        *,
        port: str,
        baud: Baud | None = None,
        transcript: RelativePath | None = None,
        axis: Annotated[int, Field(ge=1, le=3)] = 1,
    ) -> None:
        super().__init__(lab, port=port, baud=baud, transcript=transcript)
        self._axis = axis
        self._homed = False
        self._reply_s: float | None = None

    def _identify(self) -> str:
        self._require_model(identity := self._ask("VE?", "[ -~]+"), "ESP30")
        if (unit := self._ask(f"{self._axis}SN?", r"\d+")) != _DEGREES:
            raise self.fault(
                f"on axis {self._axis} counts in unit {unit}, not in degrees ({_DEGREES}). "
                "Correct axis, or set the unit on the controller."
            )
        low, high, self.speed_deg_per_s = (
            float(self._ask(f"{self._axis}{each}?")) for each in ("SL", "SR", "VA")
        )
        self.limits_deg = low, high
        return identity

    def position_deg(self) -> float:
        return float(self._ask(f"{self._axis}TP"))

    def is_homed(self) -> bool:
        """The controller cannot say, so only a search made since connecting counts."""
        return self._homed

    def home(self) -> None:
        self._homed = False
        try:
            super().home()
        finally:
            self._reply_s = None
        # With no flag to read, the time taken is the only sign that the search was made at all.
        if self.lab.clock.now_s() - self._search_began_s < _SHORTEST_SEARCH_S:
            raise self.fault(
                "did not search for its home. Give the axis a homing method that uses its home switch.",
                retryable=True,
            )
        self._homed = True

    def stop(self) -> None:
        self.link.send(f"{self._axis}ST")

    def _prepare_to_move(self) -> None:
        self._take_errors()
        if self._ask(f"{self._axis}MO?", "[01]") == "0":
            self._command("MO")

    def _start_move(self, angle_deg: float) -> None:
        self._command(f"PA{angle_deg:.4f}")

    def _start_homing(self) -> None:
        self._search_began_s, self._reply_s = self.lab.clock.now_s(), _HOMING_REPLY_S
        self._command("OR")

    def _is_moving(self) -> bool:
        if self._ask(f"{self._axis}MD?", "[01]") == "0":
            return True
        # "Done" is also what it says after a move that was refused or aborted.
        self._raise_errors()
        return False

    def _ask(self, query: str, value: str = NUMBER) -> str:
        return self.link.ask(query, value, deadline_s=self._reply_s)[0]

    def _command(self, command: str) -> None:
        self.link.send(f"{self._axis}{command}")
        self._raise_errors()

    def _take_errors(self) -> list[int]:
        codes: list[int] = []
        while len(codes) < _MAX_QUEUED_ERRORS and (code := int(self._ask("TE?", r"\d{1,3}"))):
            codes.append(code)
        return codes

    def _raise_errors(self) -> None:
        # The queue is shared, and an axis with nothing on it may complain.
        if codes := [code for code in self._take_errors() if code // 100 in (0, self._axis)]:
            meanings = _AXIS_ERRORS if codes[0] >= 100 else _GENERAL_ERRORS
            meaning = meanings.get(codes[0] % 100, "see its manual")
            raise self.fault(f"reports error {codes[0]} ({meaning}). Check that nothing blocks the arm.")
