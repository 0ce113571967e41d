"""Thorlabs FW102C and FW212C filter wheels, and the SC10 shutter controller."""

import re
from typing import Annotated

from pydantic import Field

from ...base.settings import RelativePath
from ..device import Lab
from ..selectors import FilterWheel
from ..shutter import Shutter
from .serial_device import Baud, SerialDevice
from .transport import Dialect

_TEXT = r"[ -~]+"


def _dialect(baud: int, reply_s: float, *queries: str) -> Dialect:
    # The lone return ends whatever bytes were left in the device when the port was opened.
    first, second = ((f"\r{query}", rf"{re.escape(query)}\r[^>]*") for query in queries)
    return Dialect(baud, "\r", "> ", (first, second), chatter="> ", reply_s=reply_s)


class _Prompting(SerialDevice):
    """A device that echoes a command, gives its value or an error, and ends with a prompt."""

    def _query(self, query: str, value: str = _TEXT) -> str:
        return self._accepted(query, self.link.ask(query, _reply(query, value)))

    def _command(self, command: str, deadline_s: float | None = None) -> None:
        with self.link.exchange(command, deadline_s) as expect:
            reply = expect(_reply(command, ""))
        self._accepted(command, reply)

    def _accepted(self, command: str, reply: re.Match[str]) -> str:
        if reply["error"]:
            # A refused command did nothing, and the usual cause is noise on its way in.
            raise self.fault(f"refused {command!r} with {reply['error']}. Check its cable.", retryable=True)
        return reply["value"]


def _reply(command: str, value: str) -> str:
    return rf"{re.escape(command)}\s*(?:(?:Command error )?(?P<error>CMD_\w+)|(?P<value>{value}))"


class FW102C(_Prompting, FilterWheel):
    dialect = _dialect(115_200, 2.0, "*idn?", "pcount?")
    move_s = 1.5

    def _identify(self) -> str:
        self._require_model(identity := self._query("*idn?"), "FW102C")
        self.slots = int(self._query("pcount?", "6|12"))
        # Left on, the position sensors shine into the light path.
        self._query("sensors=0", "")
        return identity

    def position(self) -> int:
        return int(self._query("pos?", r"\d\d?"))

    def _move(self, slot: int) -> None:
        if self.position() != slot:
            # The prompt comes when the wheel has stopped. This is over twice the slowest half turn.
            self._command(f"pos={slot}", 2.5 * self.slots)


class SC10(_Prompting, Shutter):
    """An SC10 shutter. `settle_s` is the time that its blades need after the controller has answered."""

    dialect = _dialect(9600, 1.0, "id?", "mode?")

    def __init__(
        self,
        lab: Lab,
        *,
        port: str,
        baud: Baud | None = None,
        transcript: RelativePath | None = None,
        settle_s: Annotated[float, Field(ge=0, le=10)] = 0.05,
    ) -> None:
        super().__init__(lab, port=port, baud=baud, transcript=transcript)
        self._settle_s = settle_s

    def _identify(self) -> str:
        self._require_model(identity := self._query("id?"), "SC10")
        self._query("mode=1", "")
        return identity

    def is_open(self) -> bool:
        return self._query("closed?", "[01]") == "0"

    def _move(self, is_open: bool) -> None:
        # The only command is a toggle, so it is never sent without reading the state first.
        if self._query("ens?", "[01]") != str(int(is_open)):
            self._command("ens")
        # Also when there was nothing to do: an interrupted call may have only just toggled it.
        self.lab.clock.sleep(self._settle_s)
