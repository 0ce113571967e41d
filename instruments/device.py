"""What every instrument shares: a connection, an identity, and errors that name it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar, Self

from ..base import SpectrarigError, install_advice
from .clock import Clock, Outcome
from .operator import Operator


class InstrumentError(SpectrarigError):
    """A device failed. It is `retryable` if asking again is safe and may work, as after a garbled reply."""

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


@dataclass(frozen=True)
class Lab:
    """What a driver is handed besides its own settings.

    `filter_names` is by slot. `shared` lets the devices of one rig use one connection.
    """

    clock: Clock
    operator: Operator
    filter_names: dict[int, str] = field(default_factory=dict)
    shared: dict[Any, Any] = field(default_factory=dict)


class Device(ABC):
    """An instrument, which is connected inside a `with` block and only there.

    A driver's constructor takes the `Lab` and then keyword-only settings. Those are the keys of its table
    in the rig file, and are checked against their annotations. It must not touch the hardware.
    """

    kind: ClassVar[str]
    """The sort of device, which is also the first part of its drivers' names."""
    noun: ClassVar[str] = ""
    """What messages call it, where that is not its kind."""

    identity = ""
    reads_back = True
    """Whether the device reports its true state. If not, only the picture can confirm it."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.name = self.kind
        """The device's table in a rig file. A rig's second stage has a name of its own."""

    def __enter__(self) -> Self:
        try:
            self.identity = self._connect()
        except BaseException:
            self._disconnect()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._disconnect()

    @property
    def title(self) -> str:
        """The device as messages call it, such as "lamp stage"."""
        return self.noun or self.name.replace("_", " ")

    def make_safe(self) -> None:  # noqa: B027
        """Stop moving and keep light off the subject, as far as it can. Never raises, and asks nobody."""

    def fault(self, problem: str, *, retryable: bool = False) -> InstrumentError:
        """`problem` continues a sentence that starts with the device, and ends with the remedy."""
        return InstrumentError(f"The {self.title} {problem}", retryable=retryable)

    def require(self, module: str, *, extra: str) -> ModuleType:
        """Import a vendor's library, which only the labs that own the device need to have."""
        try:
            return import_module(module)
        except (ImportError, OSError) as error:
            raise self.fault(f"needs {module} ({error}). {install_advice(extra)}") from error

    def call(self, action: Callable[[], Outcome], deadline_s: float, purpose: str) -> Outcome:
        """Run a vendor's code, which may raise anything or never return. `purpose` completes "could not"."""
        try:
            return self.lab.clock.run_within(action, deadline_s)
        except SpectrarigError:
            raise
        except TimeoutError:
            # Not retried: the abandoned call might yet finish, and pass for the next.
            raise self.fault(f"did not {purpose} within {deadline_s:.3g} s. Switch it off and on.") from None
        except Exception as error:
            said = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            raise self.fault(f"could not {purpose}: {said}. Check its cable, power and settings.") from error

    def _leave(self, secure: Callable[[], None], cause: object, warning: str) -> None:
        """End a `with` block by calling `secure`. If that fails, say so beside the error that ended it."""
        try:
            secure()
        except InstrumentError as error:
            earlier = f"{cause}\n" if isinstance(cause, SpectrarigError) else ""
            raise InstrumentError(f"{earlier}{error}\n{warning}") from error
        finally:
            self._disconnect()

    @abstractmethod
    def _connect(self) -> str:
        """Connect without moving anything. Return the model and serial number, but not the port."""

    def _disconnect(self) -> None:  # noqa: B027
        """Never raises, and is safe to repeat or to call after a failed `_connect`."""
