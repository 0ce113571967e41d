"""Judging panels against a master."""

from .batch import Verification, summarise
from .judging import verify_panels

__all__ = ["Verification", "summarise", "verify_panels"]
