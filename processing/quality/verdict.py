"""Moved to `processing.verdicts`."""

from ..verdicts import check_references, verify
from ..verdicts import result_input as result_case

__all__ = ["check_references", "result_case", "verify"]
