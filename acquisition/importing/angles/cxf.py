"""The panel and geometry of each spectrum in a multi-angle CxF3 file."""

import re
from collections import Counter
from xml.etree import ElementTree

from ....base import InputError
from ....base.text import quoted


def label_cxf(text: str, source: str) -> dict[str, list[str]]:
    """Columns as a table would have them, with a row for each spectrum in the file's order.

    The spectra themselves have been parsed by now, so the XML is known to be sound.
    """
    root = ElementTree.fromstring(text)
    angles = {
        each.get("Id"): each.findall(".//{*}BRDFAngle") for each in root.iterfind(".//{*}ColorSpecification")
    }
    objects = root.findall(".//{*}Object")
    standards = [item.get("Name", "") for item in objects if item.get("ObjectType") == "Standard"]
    simulated = "simulated, " if "SIMULATED" in root.findtext("{*}FileInformation/{*}Description", "") else ""
    repeats: Counter[tuple[str, ...]] = Counter()
    rows = []
    for item in objects:
        tags = {tag.get("Name", "").casefold(): tag.get("Value", "") for tag in item.iterfind(".//{*}Tag")}
        name = item.get("Name") or item.get("Id", "")
        standard = tags.get("standard", standards[0] if len(standards) == 1 else "")
        date = item.findtext("{*}CreationDate", "").strip()
        for spectrum in item.iterfind("{*}ColorValues/*"):
            if spectrum.tag.endswith("ReflectanceSpectrum"):
                geometry = _geometry(
                    spectrum, angles.get(spectrum.get("ColorSpecification"), []), name, source
                )
                key = (name, standard, tags.get("batch") or tags.get("lot", ""), geometry)
                repeats[key] += 1
                title = spectrum.get("Name", "")
                spot = re.search(r"\bspot (\d+)", title)
                rows.append((*key, spot[1] if spot else str(repeats[key]), simulated + title, date))
            elif spectrum.tag.endswith("Spectrum"):
                raise InputError(
                    f"{source}: {quoted(name)} has a spectrum that is not reflectance. Leave it out."
                )
    headings = ("name", "standard", "batch", "geometry", "spot", "origin", "date")
    return dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True))


def _geometry(
    spectrum: ElementTree.Element, angles: list[ElementTree.Element], name: str, source: str
) -> str:
    if len(angles) > 1:
        angles = [angle for angle in angles if angle.get("Notation", "") == spectrum.get("Name")]
    if len(angles) != 1:
        raise InputError(
            f"{source} does not say at which angle a spectrum of {quoted(name)} was measured. Export it as "
            "multi-angle CxF3, with one BRDFAngle in each ColorSpecification."
        )
    incidence, aspecular, azimuth = (
        angles[0].findtext(f"{{*}}{part}", "").strip()
        for part in ("IlluminationAngle", "Aspecular", "Azimuth")
    )
    return f"{incidence}as{aspecular}az{azimuth or 0}"
