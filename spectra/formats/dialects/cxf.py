"""CxF3 (ISO 17972), which X-Rite also saves as .mxf, .pxf and .txf."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ....base import InputError
from ....base.text import error_at, quoted
from ...grid import Floats, describe_grid, same_grid
from ..parsed import DELETED_FROM, ParsedSpectra
from ..sheet import parse_number

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_SPECTRA = ("ReflectanceSpectrum", "TransmittanceSpectrum", "EmissiveSpectrum")


def parse_xml(text: str, source: str) -> "Element":
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise InputError(f"{source} declares XML entities, which files of spectra never do. Export it again.")
    try:
        return ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        raise error_at(
            source, error.position[0], f"{cause}: the XML is cut short or damaged. Export it again."
        ) from None


def parse_cxf(text: str, source: str) -> ParsedSpectra:
    root = parse_xml(text, source)
    ranges = {
        specification.get("Id"): grid.attrib
        for specification in root.iterfind(".//{*}ColorSpecification")
        for grid in specification.iterfind(".//{*}WavelengthRange")
    }
    names: list[str] = []
    curves: list[tuple[Floats, Floats]] = []
    for item in root.iterfind(".//{*}Object"):
        spectra = [node for node in item.iterfind("{*}ColorValues/*") if node.tag.endswith(_SPECTRA)]
        for node in spectra:
            specification = node.get("ColorSpecification")
            name = item.get("Name") or item.get("Id", "")
            names.append(name if len(spectra) == 1 else f"{name} {node.get('Name') or specification}")
            try:
                curves.append(_curve(node, ranges.get(specification, {}), curves[:1]))
            except ValueError as error:
                line = text.count("\n", 0, max(text.find((node.text or "").strip()), 0)) + 1
                raise error_at(
                    source, line, f"the spectrum of {quoted(name)} {error}. Export it again."
                ) from None
    if not curves:
        raise InputError(f"{source} holds no CxF3 spectra. Export it again as CxF3, with spectral data.")
    values = np.array([values for _, values in curves])
    is_lamp = root.find(".//{*}EmissiveSpectrum") is not None
    return ParsedSpectra(
        source, curves[0][0], values, {"name": names}, full_scale=1.0, quantity="light" if is_lamp else None
    )


def _curve(
    node: "Element", grid: dict[str, str], first: list[tuple[Floats, Floats]]
) -> tuple[Floats, Floats]:
    start_nm = parse_number(node.get("StartWL") or grid.get("StartWL", ""))
    step_nm = parse_number(grid.get("Increment", ""))
    if not start_nm or not step_nm or min(start_nm, step_nm) < 0:
        raise ValueError("has no StartWL and Increment")
    cells = (node.text or "").split()
    values = _numbers(cells)
    wavelengths_nm = start_nm + step_nm * np.arange(len(values))
    if first and not same_grid(wavelengths_nm, first[0][0]):
        raise ValueError(
            f"covers {describe_grid(wavelengths_nm)}, but the first covers {describe_grid(first[0][0])}"
        )
    node.clear()  # Its text is larger than its numbers.
    return first[0][0] if first else wavelengths_nm, values


def _numbers(cells: list[str]) -> Floats:
    with suppress(ValueError):
        values = np.array(cells, float)
        if cells and np.abs(values).max() < DELETED_FROM:
            return values
    numbers = [parse_number(cell) for cell in cells]
    if None in numbers or not numbers:
        raise ValueError(
            f"holds {quoted(cells[numbers.index(None)]) if cells else 'nothing'} where a number belongs"
        )
    return np.array(numbers, float)
