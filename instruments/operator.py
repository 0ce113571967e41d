"""The person at the bench."""

from abc import ABC, abstractmethod
from typing import NamedTuple


class Request(NamedTuple):
    """`text` is for a person. When something is to be placed, the other fields tell a simulated bench what."""

    text: str
    role: str = ""
    target: str = ""
    spot: int = 0


class Operator(ABC):
    @abstractmethod
    def ask(self, request: Request) -> None:
        """Return once the request has been carried out. Raise KeyboardInterrupt to stop the run."""
