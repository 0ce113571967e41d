"""What a heading or a header says that the numbers are."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from ...base import InputError
from ...base.text import quoted

Kind: TypeAlias = Literal["reflectance", "transmittance", "emission"]
"""What a caller asks for."""

Quantity: TypeAlias = Literal[
    "reflectance", "transmittance", "ratio", "absorbance", "light", "counts", "auxiliary", "statistic"
]
"""What a file holds. "ratio" is a result that may be either of the first two, and "light" a lamp's power.

"auxiliary" is a word such as Dark or Sample, which names counts beside a result, and a paint anywhere else.
"""


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# "Grey 18 %" is a name, and "Humidity: 45 %" no unit of the table.
_PERCENT = r"(?<![\d ])\s*%|^%|percent|prozent|pourcent|porcent"
_SUBJECT = r"(refle|réfle|transm|units?\b|scale|values)[^\n\d]{0,25}?"
_SAYS_SCALE = {
    words(rf"{_SUBJECT}({_PERCENT}|0 ?(-|to) ?100\b)|(?<=[\s(\[:=])%[RT]\b"): 100.0,
    words(rf"{_SUBJECT}(\bfraction|0 ?(-|–|to|\.\.) ?1(?![\d.,])|\[1\.0\])"): 1.0,
    words(rf"(?<![\d ]) ?‰|{_SUBJECT}per ?mil"): 1000.0,
}
_SCALE_FACTOR = words(r"scal(?:e|ing)[ _]factor[ \t:=]+(10{2,5}|0\.0{1,4}1)(?:\.?0*)(?![\d.])")

_PATTERNS: dict[Quantity, re.Pattern[str]] = {
    "statistic": words(
        r"^(pixels?|index|chan(nel)?\W*|#|sd)$|wave ?number|raman|fwhm"
        r"|(?<![a-z])(st(d|andard)?\W{0,2}dev|uncertaint|std\W{0,2}err|(error|sigma)s?\W*$)"
    ),
    "absorbance": words(
        r"absorban|absorpt[a-z]*+(?![ _][a-z])|extin[ck]tion|optical density"
        r"|^(abs|od)\b(?![ -]?\w)|(?-i:[ _(\[]Abs\W*$)"
        r"|\bF\(R\)|\bK/S\b|kubelka|epsilon|log\w*\W*(1 ?/? ?[RT]|refl)"
    ),
    "reflectance": words(r"refle[ck]|reflexi|réfle|riflet|remission|отраж|反射|brdf|% ?R\b|\bR ?[(\[]?%|^R$"),
    "transmittance": words(r"transmi|trasmi|% ?T\b|\bT ?[(\[]?%|^T$"),
    "light": words(
        r"radian(ce|t)|\b(ir)?rad\.|spectral power|^(relative )?power|emission|illuminant|\bspd\b|W/|^lamp$"
    ),
    "ratio": words(rf"^(value|processed)\W*$|{_PERCENT}"),
    "counts": words(
        r"(?<![a-z])(counts?|adu|cts)(?![a-z])|(?-i:\bDN\b)|^raw$|^raw data #|^intensit|^scope|a\.u\."
        r"|\.asd\.(rad|ir|dv\d)$"
    ),
    "auxiliary": words(
        r"^((dark|white)\W?_?(ref\w*|spectrum|current|subtracted.*)?|ref\.?|reference|sample|target|signal"
        r"|background|blank|baseline|std|min|max)$"
    ),
}
RATIOS = {"reflectance", "transmittance", "ratio"}
_NOT_WAVELENGTH = words(
    r"wave ?num|wellenzahl|nombre d.onde|cm\W{0,3}[-−⁻]\W?[1¹]|1 ?/ ?cm|raman"
    r"|(?-i:\beV\b)|\b[TG]?Hz\b|(?-i:\bÅ\b)|[aå]ngstr"
)


def quantity_of(text: str) -> Quantity | None:
    """None where the text is just a name."""
    return next((quantity for quantity, pattern in _PATTERNS.items() if pattern.search(text[:200])), None)


def full_scale_of(heading: str) -> float | None:
    """The value that a column's heading declares to mean 1."""
    if re.search(rf"{_PERCENT}|%[RT]\b", heading, re.IGNORECASE):
        return 100.0
    multiple = re.search(r"(?i)refle.*[x×*] ?(10{2,5})\b", heading[:200])
    return float(multiple[1]) if multiple else declared_full_scale(heading)


def declared_full_scale(text: str) -> float | None:
    """The value that a title or a header declares to mean 1, if it declares just one."""
    said = {full_scale for pattern, full_scale in _SAYS_SCALE.items() if pattern.search(text)}
    for factor in _SCALE_FACTOR.findall(text):
        said.add(float(round(max(float(factor), 1 / float(factor)))))
    return said.pop() if len(said) == 1 else None


def declared_quantity(header: str) -> Quantity | None:
    """What the text above a table says that it holds, where that is not reflectance."""
    if re.search(r"(?i)reflect(ance|ion)|transmi|%[RT]\b", header):
        return None
    if re.search(r"(?im)absorban|optical density|kubelka|(?<!\S)abs(->|\.?[ \t]*$)", header):
        return "absorbance"
    if re.search(r"(?im)^(CCT|lux|illuminance)\b", header):
        return "light"
    unit = re.search(r"(?im)^\W*(y\W?(axis\W?)?units?|y\W?axis|ordinate|quantity|units)\b\W+(.*)", header)
    quantity = quantity_of(unit[3].strip()) if unit else None
    return quantity if quantity in ("counts", "light") else None


def is_other_axis(heading: str) -> bool:
    return bool(_NOT_WAVELENGTH.search(heading))


def other_axis_error(source: str, heading: str) -> InputError:
    return InputError(
        f"{source} gives its axis as {quoted(heading.strip())}, not as wavelengths. Export it against nm or µm."
    )


def refuse_other_axes(source: str, headings: Sequence[str]) -> None:
    for heading in headings:
        if is_other_axis(heading):
            raise other_axis_error(source, heading)


def usable(quantities: Sequence[Quantity | None], kind: Kind) -> list[int]:
    """Which of a file's columns or rows to keep. Where none is of `kind`, those that tell best what it holds."""
    present = set(quantities)
    results = {kind, "ratio"} if kind in present else RATIOS
    wanted = [{"light"}, results, {"counts"}] if kind == "emission" else [results]
    # Columns that are merely named are spectra, and are better than any that cannot be used.
    last_resorts = [] if None in present else [{"light"}, {"absorbance"}, {"counts"}]
    chosen = next((group for group in (*wanted, *last_resorts) if present & group), {"auxiliary"})
    names = {None, "auxiliary"} if None in present else set()
    return [place for place, quantity in enumerate(quantities) if quantity in chosen or quantity in names]
