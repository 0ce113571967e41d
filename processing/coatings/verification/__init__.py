"""Judging panels against a master."""

from .batch import Verification, count_statuses, summarise
from .judging import verify_panels

__all__ = ["Verification", "count_statuses", "summarise", "verify_panels"]
