"""Scans from other systems: lists of frames, band stacks and angle tables."""

from .scan import import_scan

__all__ = ["import_scan"]
