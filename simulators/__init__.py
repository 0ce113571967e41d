"""One optical bench shared by simulated devices, with its scenes, coatings and injected faults."""

from .bench import Bench
from .clock import VirtualClock
from .coatings import Coating, coating_named
from .easel import EaselBench
from .faults import Fault
from .goniometer import GoniometerBench
from .optics import FINE_NM
from .painting import painting
from .pigments import PAINTS, paint_chart
from .scenes import Scene

__all__ = [
    "FINE_NM",
    "PAINTS",
    "Bench",
    "Coating",
    "EaselBench",
    "Fault",
    "GoniometerBench",
    "Scene",
    "VirtualClock",
    "coating_named",
    "paint_chart",
    "painting",
]
