"""One optical bench shared by simulated devices, with its scenes, coatings and injected faults."""

from .bench import Bench
from .clock import VirtualClock
from .coatings import Coating, coating_named, paper_panels
from .devices import simulated_devices
from .easel import PAPER_SHAPE, EaselBench
from .faults import Fault, Faults
from .goniometer import GoniometerBench
from .optics import FINE_NM
from .painting import painting
from .pigments import PAINTS, paint_chart
from .scenes import Scene, chart_corners, colour_chart

__all__ = [
    "FINE_NM",
    "PAINTS",
    "PAPER_SHAPE",
    "Bench",
    "Coating",
    "EaselBench",
    "Fault",
    "Faults",
    "GoniometerBench",
    "Scene",
    "VirtualClock",
    "chart_corners",
    "coating_named",
    "colour_chart",
    "paint_chart",
    "painting",
    "paper_panels",
    "simulated_devices",
]
