"""The imaging standards' measures, as far as a scan gives them, and the levels that they meet."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ...spectra import Floats, delta_e2000
from ...storage.records import Record
from .limits import PaintingLimits
from .slanted_edge import NYQUIST, EdgeResponse

Figures: TypeAlias = dict[str, tuple[float, ...]]
"""By the names that limits use. A measure with a lower and an upper limit has its lowest and highest value."""

_GREY_CHROMA = 5.0
_GAIN_STEP_L = 10.0
_HIGHLIGHT_FROM_L = 85.0
# Near white, L* changes by this share of a small relative change in the light.
_LIGHTNESS_PER_LIGHT = 116 / 300


class _Described(NamedTuple):
    title: str
    unit: str


MEASURES = {
    "mean_de00": _Described("colour, mean", "ΔE00"),
    "p90_de00": _Described("colour, 90th percentile", "ΔE00"),
    "max_de00": _Described("colour, worst", "ΔE00"),
    "mean_de00_sl1": _Described("colour with SL = 1, mean", "ΔE00"),
    "max_de00_sl1": _Described("colour with SL = 1, worst", "ΔE00"),
    "tone_de00": _Described("tone", "ΔL*/SL"),
    "tone_dl": _Described("tone with SL = 1", "ΔL*"),
    "white_balance": _Described("white balance", "ΔE00"),
    "highlight_gain": _Described("gain in the highlights", ""),
    "other_gain": _Described("gain elsewhere", ""),
    "noise_l": _Described("noise", "L*"),
    "uniformity": _Described("uniformity", "%"),
    "misregistration_px": _Described("misregistration", "px"),
    "sfr10": _Described("sampling efficiency (SFR10)", "% of Nyquist"),
    "sfr50": _Described("sharpness (SFR50)", "% of Nyquist"),
    "sfr_nyquist": _Described("response at Nyquist", ""),
    "peak_sfr": _Described("sharpening (peak SFR)", ""),
    "pixels_per_inch": _Described("sampling", "ppi"),
}


class Measure(Record):
    """`grades` gives the best level met in each standard that limits this measure, or None for no level."""

    name: str
    title: str
    values: tuple[float, ...]
    unit: str
    grades: dict[str, str | None]


def graded(figures: Figures, limits: PaintingLimits) -> tuple[Measure, ...]:
    measures = (
        Measure(
            name=name,
            title=title,
            values=figures[name],
            unit=unit,
            grades={
                each.name: each.grade({name: figures[name]}) for each in limits.standards if each.limits(name)
            },
        )
        for name, (title, unit) in MEASURES.items()
        if name in figures
    )
    return tuple(each for each in measures if each.grades)


def unmeasured(figures: Figures, limits: PaintingLimits) -> list[str]:
    """The measures that some standard limits and that the scan did not give."""
    limited = (name for name in MEASURES if any(each.limits(name) for each in limits.standards))
    return [*(MEASURES[name].title for name in limited if name not in figures), "scale error", "distortion"]


def grey_figures(reference_lab: Floats, lab: Floats, lightness_noise: Floats | None) -> Figures:
    """Tone, white balance, gain and noise, from the grey patches among these."""
    greys = np.flatnonzero(np.hypot(*reference_lab[:, 1:].T) < _GREY_CHROMA)
    if not len(greys):
        return {}
    greys = greys[np.argsort(reference_lab[greys, 0])]
    wanted, got = reference_lab[greys], lab[greys]
    only_lightness, only_cast = np.where([1, 0, 0], got, wanted), np.where([1, 0, 0], wanted, got)
    figures: Figures = {
        "tone_de00": (delta_e2000(wanted, only_lightness).max(),),
        "tone_dl": (np.abs(got - wanted)[:, 0].max(),),
        "white_balance": (delta_e2000(wanted, only_cast).max(),),
    }
    if lightness_noise is not None:
        figures["noise_l"] = (lightness_noise[greys].max(),)
    lighter = np.searchsorted(wanted[:, 0], wanted[:, 0] + _GAIN_STEP_L)
    darker = np.flatnonzero(lighter < len(greys))
    lighter = lighter[darker]
    gains = (got[lighter, 0] - got[darker, 0]) / (wanted[lighter, 0] - wanted[darker, 0])
    is_highlight = wanted[lighter, 0] >= _HIGHLIGHT_FROM_L
    for name, chosen in (("highlight_gain", gains[is_highlight]), ("other_gain", gains[~is_highlight])):
        if len(chosen):
            figures[name] = _ends(chosen)
    return figures


def uniformity_figures(light_spread: float) -> Figures:
    """The standard deviation of a white sheet's L* over its mean, from that of the light that is left uncorrected."""
    return {"uniformity": (100 * _LIGHTNESS_PER_LIGHT * light_spread,)}


def edge_figures(edges: Sequence[EdgeResponse]) -> Figures:
    """Each is that of the worst edge."""
    if not edges:
        return {}
    return {
        "sfr10": (100 * min(edge.falls_to(0.1) for edge in edges) / NYQUIST,),
        "sfr50": _ends(np.array([100 * edge.falls_to(0.5) / NYQUIST for edge in edges])),
        "sfr_nyquist": (max(edge.at(NYQUIST) for edge in edges),),
        "peak_sfr": (max(edge.sfr[edge.cycles_per_px <= NYQUIST].max() for edge in edges),),
    }


def _ends(values: Floats) -> tuple[float, ...]:
    return tuple(sorted({float(values.min()), float(values.max())}))
