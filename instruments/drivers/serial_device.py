"""What the serial drivers share: their settings, and the life of their port."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, TypeAlias

from pydantic import Field

from ...base.settings import RelativePath
from ..device import Device, Lab
from .transport import Dialect, SerialLink

Baud: TypeAlias = Annotated[int, Field(ge=300, le=4_000_000)]
BOOT_S = 2.0
"""Opening the port restarts most Arduino boards, which hear nothing for this long."""


class SerialDevice(Device):
    """A device on a serial port. A driver gives its `dialect` and `_identify`, and talks through `link`.

    `baud` is for a device that is not at its factory rate. Every byte is appended to `transcript`.
    """

    dialect: Dialect
    link: SerialLink

    def __init__(
        self, lab: Lab, *, port: str, baud: Baud | None = None, transcript: RelativePath | None = None
    ) -> None:
        super().__init__(lab)
        self._port, self._baud, self._transcript = port, baud, transcript

    def _connect(self) -> str:
        dialect = replace(self.dialect, baud=self._baud or self.dialect.baud)
        self.link = SerialLink(self, self._port, dialect, self._transcript)
        return " ".join(self._identify().split())

    def _disconnect(self) -> None:
        if hasattr(self, "link"):
            self.link.close()

    def _require_model(self, identity: str, model: str) -> None:
        if model not in identity.upper():
            raise self.fault(
                f"on {self._port} calls itself '{identity}', not {model}. Correct its port or driver."
            )

    @abstractmethod
    def _identify(self) -> str:
        """Check the model and set the device up, moving nothing. Return its identity."""
