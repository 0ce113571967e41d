"""Spectra as users name them: a built-in's name, or a file."""

from pathlib import Path

from ..base import FilePath, InputError
from .datasets import cie_illuminant, colorchecker_classic
from .formats.quantities import Kind
from .formats.reader import finish_spectra, parse_spectra
from .table import Spectra


def load_spectra(
    source: FilePath | Spectra,
    kind: Kind = "reflectance",
    scale: str | None = None,
    layout: str | None = None,
) -> Spectra:
    """A file of spectra, `colorchecker`, or for "emission" a CIE illuminant such as `D65`.

    A file wins over a built-in of its name. Only the path's last part is looked up, so a name may have been
    joined to a folder. A lamp's file is refused where a surface or a filter is needed.
    """
    if isinstance(source, Spectra):
        return source
    path = Path(source)
    # Some illuminants' names end as a file's would: FL3.1.
    if not path.is_file() and not path.suffix[1:2].isalpha():
        if kind == "emission":
            return cie_illuminant(path.name)
        if path.name.casefold() == "colorchecker":
            return colorchecker_classic()
    parsed = parse_spectra(path, kind, layout, allow_gaps=False)
    if parsed.quantity == "light" and kind != "emission":
        raise InputError(
            f"{path} describes a light source, and {kind} is needed here. Check that it is the right file."
        )
    return finish_spectra(parsed, path, kind, scale)


def load_illuminant(source: FilePath | Spectra) -> Spectra:
    """A CIE illuminant by name, or the one lamp in a file."""
    return load_spectra(source, "emission").single("a lamp")
