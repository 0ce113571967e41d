"""How far apart two colours or two spectra are. Every function takes any leading shape, with the channel last.

The formulas are written out because colour-science takes a second to import, and follows a scale that any
program in the process may set. The tests compare each with colour-science's.
"""

import numpy as np

from .grid import Floats


def rmse(reference: Floats, estimate: Floats) -> Floats:
    """Root-mean-square difference of each spectrum."""
    return np.asarray(np.sqrt(np.mean((estimate - reference) ** 2, axis=-1)))


def delta_e76(reference_lab: Floats, lab: Floats) -> Floats:
    return np.asarray(np.linalg.norm(lab - reference_lab, axis=-1))


def delta_e94(reference_lab: Floats, lab: Floats) -> Floats:
    """CIE 1994, with the graphic arts' weights. Asymmetric: the measured colour comes first."""
    chroma = _chroma(reference_lab)
    return _weighted_distance(reference_lab, lab, 1, 1 + 0.045 * chroma, 1 + 0.015 * chroma)


def delta_e_cmc(reference_lab: Floats, lab: Floats, lightness: float = 2, chroma: float = 1) -> Floats:
    """CMC(l:c), as in ISO 105-J03. Asymmetric: the standard comes first."""
    l_1, c_1, h_1 = _polar(reference_lab)
    s_l = np.where(l_1 < 16, 0.511, 0.040975 * l_1 / (1 + 0.01765 * l_1))
    s_c = 0.0638 * c_1 / (1 + 0.0131 * c_1) + 0.638
    t = np.where(
        (h_1 >= 164) & (h_1 <= 345), 0.56 + np.abs(0.2 * _cos(h_1 + 168)), 0.36 + np.abs(0.4 * _cos(h_1 + 35))
    )
    f = np.sqrt(c_1**4 / (c_1**4 + 1900))
    return _weighted_distance(reference_lab, lab, lightness * s_l, chroma * s_c, s_c * (f * t + 1 - f))


def delta_e2000(reference_lab: Floats, lab: Floats, *, weigh_lightness: bool = True) -> Floats:
    """CIEDE2000, in the notation of Sharma, Wu and Dalal (2005).

    Metamorfoze grades by the variant with SL = 1, which is `weigh_lightness=False`.
    """
    a_scale = 1.5 - 0.5 * _saturation((_chroma(reference_lab) + _chroma(lab)) / 2)
    l_1, c_1, h_1 = _polar(reference_lab, a_scale)
    l_2, c_2, h_2 = _polar(lab, a_scale)
    # The shorter way round the hue circle. A neutral's hue is arbitrary, but then `hue` below is zero.
    turn = h_2 - h_1 - 360 * np.sign(h_2 - h_1) * (np.abs(h_2 - h_1) > 180)
    mean_l, mean_c, mean_h = (l_1 + l_2) / 2, (c_1 + c_2) / 2, (h_1 + turn / 2) % 360

    t = 1 - 0.17 * _cos(mean_h - 30) + 0.24 * _cos(2 * mean_h)
    t += 0.32 * _cos(3 * mean_h + 6) - 0.20 * _cos(4 * mean_h - 63)
    s_l = 1 + 0.015 * (mean_l - 50) ** 2 / np.sqrt(20 + (mean_l - 50) ** 2) if weigh_lightness else 1
    r_t = -2 * _saturation(mean_c) * np.sin(np.pi / 3 * np.exp(-(((mean_h - 275) / 25) ** 2)))
    lightness = (l_2 - l_1) / s_l
    chroma = (c_2 - c_1) / (1 + 0.045 * mean_c)
    hue = 2 * np.sqrt(c_1 * c_2) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * mean_c * t)
    return np.asarray(np.sqrt(lightness**2 + chroma**2 + hue**2 + r_t * chroma * hue))


def delta_e99(reference_lab: Floats, lab: Floats) -> Floats:
    """The distance in DIN99."""
    return delta_e76(_din99(reference_lab), _din99(lab))


def _din99(lab: Floats) -> Floats:
    lightness, chroma, hue_deg = _polar(lab)
    e, f = chroma * _cos(hue_deg - 16), 0.7 * chroma * np.sin(np.radians(hue_deg - 16))
    chroma_99, hue_99 = np.log1p(0.045 * np.hypot(e, f)) / 0.045, np.arctan2(f, e)
    lightness_99 = 105.509 * np.log1p(0.0158 * lightness)
    return np.stack([lightness_99, chroma_99 * np.cos(hue_99), chroma_99 * np.sin(hue_99)], axis=-1)


def _weighted_distance(
    reference_lab: Floats, lab: Floats, s_l: Floats | float, s_c: Floats, s_h: Floats
) -> Floats:
    """The differences in lightness, chroma and hue, each divided by its weight."""
    lightness, a, b = np.moveaxis(np.subtract(lab, reference_lab, dtype=float), -1, 0)
    chroma = _chroma(lab) - _chroma(reference_lab)
    hue_squared = np.maximum(a**2 + b**2 - chroma**2, 0)
    return np.asarray(np.sqrt((lightness / s_l) ** 2 + (chroma / s_c) ** 2 + hue_squared / s_h**2))


def _polar(lab: Floats, a_scale: Floats | float = 1.0) -> tuple[Floats, Floats, Floats]:
    """Lightness, chroma, and hue angle in degrees."""
    lightness, a, b = _channels(lab)
    a = a_scale * a
    hue_deg = np.degrees(np.arctan2(b, a))
    return lightness, np.sqrt(a * a + b * b), np.where(hue_deg < 0, hue_deg + 360, hue_deg)


def _chroma(lab: Floats) -> Floats:
    _, a, b = _channels(lab)
    return np.asarray(np.sqrt(a * a + b * b))


def _channels(lab: Floats) -> Floats:
    """L*, a* and b* along the first axis. Whole pictures may stay in float32, which is several times faster."""
    values = np.asarray(lab)
    return np.moveaxis(values if values.dtype == np.float32 else values.astype(float, copy=False), -1, 0)


def _saturation(chroma: Floats) -> Floats:
    """From 0 for a neutral to 1 for a vivid colour."""
    return np.asarray(np.sqrt(chroma**7 / (chroma**7 + 25.0**7)))


def _cos(angle_deg: Floats) -> Floats:
    return np.asarray(np.cos(np.radians(angle_deg)))
