"""An angle result as multi-angle CxF3 (ISO 17972), with a colour specification for each geometry."""

from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ....base import InputError, new_file
from ....base.text import printable
from ....base.threads import Progress, no_progress
from ....spectra import Floats, Geometry
from ....spectra.grid import describe_grid
from ....storage import AngleResult, Mask
from ....storage.images.stack import SIMULATED_MARK
from ...coatings.dates import utc_text
from .readings import panel_dates, panel_readings

_NAMESPACE = "http://colorexchangeformat.com/CxF3-core"
# The schema's own limits.
_START_NM = (360, 400)
_STEPS_NM = (1, 2, 5, 10, 20)
_REFLECTANCE = (-0.1, 3.0)


def write_cxf(result: AngleResult, keep: Mask, output: Path, progress: Progress = no_progress) -> list[str]:
    """Write every spectrum that the format can hold, and return notes on the rest."""
    bands = result.wavelengths_nm >= _START_NM[0]
    grid = _wavelength_range(result.wavelengths_nm[bands])
    readings = panel_readings(result, keep)
    inside = [each for each in readings if _fits(each.values[bands])]
    if not inside:
        raise InputError(
            "Every spectrum is masked or above 300 %, which CxF3 cannot hold. Export to .csv instead."
        )
    notes = [] if bands.all() else [f"Wavelengths below {_START_NM[0]} nm were left out, as CxF3 requires."]
    if lost := len(readings) - len(inside):
        notes.append(
            f"{lost} spectra that are masked or above 300 % were left out, as CxF3 requires. CSV keeps them."
        )
    dates, date_notes = panel_dates(result)
    notes += date_notes
    description = " ".join([f"{SIMULATED_MARK}." if result.simulated else "Reflectance factors.", *notes])
    root = Element("cc:CxF", {"xmlns:cc": _NAMESPACE})
    _add_texts(
        SubElement(root, "cc:FileInformation"),
        Creator="spectrarig",
        CreationDate=utc_text(),
        Description=description,
    )
    resources = SubElement(root, "cc:Resources")
    objects = SubElement(resources, "cc:ObjectCollection")
    ids = {geometry: f"CS{number}" for number, geometry in enumerate(result.geometries, 1)}
    number_format = " ".join(["%.7g"] * bands.sum())
    for number, (sample, its_readings) in enumerate(groupby(inside, lambda each: each.sample), 1):
        item = SubElement(
            objects, "cc:Object", ObjectType="Trial", Name=printable(sample.name), Id=f"P{number}"
        )
        _add_texts(item, CreationDate=dates[sample.name])
        spectra = SubElement(item, "cc:ColorValues")
        for reading in its_readings:
            spectrum = SubElement(
                spectra,
                "cc:ReflectanceSpectrum",
                Name=f"{reading.geometry.label}, spot {reading.spot}, {reading.origin}",
                StartWL=grid["StartWL"],
                ColorSpecification=ids[reading.geometry],
            )
            spectrum.text = number_format % tuple(reading.values[bands].tolist())
        if tags := {
            name: text for name, text in (("Standard", sample.standard), ("Batch", sample.batch)) if text
        }:
            collection = SubElement(item, "cc:TagCollection", Name="Lot")
            collection.extend(
                [Element("cc:Tag", Name=name, Value=printable(text)) for name, text in tags.items()]
            )
        progress(number, len(result.names))
    SubElement(resources, "cc:ColorSpecificationCollection").extend(
        [_specification(geometry, its_id, grid) for geometry, its_id in ids.items()]
    )
    ElementTree.indent(root)
    with new_file(output) as partial:
        ElementTree.ElementTree(root).write(partial, "utf-8", xml_declaration=True)
    return notes


def _fits(values: Floats) -> bool:
    return bool(np.all((values > _REFLECTANCE[0]) & (values < _REFLECTANCE[1])))


def _wavelength_range(wavelengths_nm: Floats) -> dict[str, str]:
    if len(wavelengths_nm) > 1:
        start, step = round(wavelengths_nm[0]), round(wavelengths_nm[1] - wavelengths_nm[0])
        is_even = np.allclose(wavelengths_nm, start + step * np.arange(len(wavelengths_nm)))
        if is_even and start <= _START_NM[1] and step in _STEPS_NM:
            return {"StartWL": str(start), "Increment": str(step)}
    covered = describe_grid(wavelengths_nm) if len(wavelengths_nm) else "none of those"
    raise InputError(
        f"CxF3 spectra start between 360 and 400 nm, in steps of 1, 2, 5, 10 or 20 nm, and these cover {covered}. "
        "Process the scan on such wavelengths, or export to .csv."
    )


def _specification(geometry: Geometry, its_id: str, grid: dict[str, str]) -> Element:
    specification = Element("cc:ColorSpecification", Id=its_id)
    measurement = SubElement(specification, "cc:MeasurementSpec")
    _add_texts(measurement, MeasurementType="Spectrum_Reflectance")
    angles = SubElement(SubElement(measurement, "cc:GeometryChoice"), "cc:MultiAngle")
    angle = SubElement(angles, "cc:BRDFAngle", Notation=geometry.label)
    _add_texts(
        angle,
        IlluminationAngle=f"{geometry.incidence_deg:g}",
        Aspecular=f"{round(geometry.aspecular_deg, 3):g}",
    )
    if geometry.azimuth_deg:
        _add_texts(angle, Azimuth=f"{geometry.azimuth_deg:g}")
    SubElement(measurement, "cc:WavelengthRange", grid)
    return specification


def _add_texts(parent: Element, **texts: str) -> None:
    for name, text in texts.items():
        SubElement(parent, f"cc:{name}").text = text
