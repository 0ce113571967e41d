"""Conversions between units."""

MM_PER_INCH = 25.4
