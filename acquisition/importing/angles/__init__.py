"""Files of reflectance or colour against angle, into a goniometer scan."""

from .reader import read_angle_table
from .scan import angle_scan
from .table import AngleTable

__all__ = ["AngleTable", "angle_scan", "read_angle_table"]
