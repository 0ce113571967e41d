"""Conversions between units."""

MM_PER_INCH = 25.4

SECONDS_PER_UNIT = {
    "min": 60.0,
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "usec", "microseconds"), 1e-6),
    "ns": 1e-9,
}
"""Units of time, in lower case, as files write them."""
