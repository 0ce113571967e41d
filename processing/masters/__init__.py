"""Master panels with their tolerances, and the history of the lots judged against them, in one SQLite file."""

from .database import MasterDatabase, open_masters
from .history import History, LotEntry
from .matching import Match
from .records import AngleDifference, Lot, Master, MasterEntry

__all__ = [
    "AngleDifference",
    "History",
    "Lot",
    "LotEntry",
    "Master",
    "MasterDatabase",
    "MasterEntry",
    "Match",
    "open_masters",
]
