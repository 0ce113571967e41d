"""The person at the bench."""

from abc import ABC, abstractmethod
from typing import NamedTuple


class Request(NamedTuple):
    """Something to be done by hand. `text` is for a person; the rest tells a simulated bench what to place."""

    text: str
    role: str = ""
    target: str = ""
    spot: int = 0


class Operator(ABC):
    @abstractmethod
    def ask(self, request: Request) -> None:
        """Return once the request has been carried out. Raise KeyboardInterrupt to stop the run."""
