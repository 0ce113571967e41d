"""How options are declared, and those that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

from ...base import FilePath, InputError, require_new

if TYPE_CHECKING:
    from ...spectra import Floats, Spectra

_OTHER_FORMATS = re.compile(r"\.(brdf|cgats|csv|cxf|db|hdr|html?|jpe?g|json|pdf|png|tiff?|toml|txt|xlsx)")
_MOST_PEAK_RATIO = 20
"""Two sets of paints whose lightest values differ by more than this are in different units."""


# Typer is not to check that files are readable: the library does, in the same words for every interface.
def argument(placeholder: str, meaning: str) -> Any:
    return typer.Argument(metavar=placeholder, help=meaning, readable=False)


def option(names: str, placeholder: str, meaning: str, **settings: Any) -> Any:
    """An option with a value. `names` is such as "--count -n"."""
    return typer.Option(*names.split(), metavar=placeholder, help=meaning, readable=False, **settings)


def choice(name: str, meaning: str) -> Any:
    """An option whose values are those of its `Literal` type, in any letter case."""
    return typer.Option(name, help=meaning, case_sensitive=False)


def flag(name: str, meaning: str) -> Any:
    return typer.Option(name, help=meaning)


def output_file(content: str, *suffixes: str) -> Any:
    """`-o` for a new file, or several. It is checked before any work is done, or any slow library loaded."""

    def check(given: Any) -> Any:
        paths = given if isinstance(given, list) else [given]
        for path in filter(None, paths):
            require_suffix(require_new(path), *suffixes)
        return given

    formats = f", as {_either(suffixes)}" if suffixes else ""
    return option("--output -o", "FILE", f"{content}{formats}. It must not exist.", callback=check)


def require_suffix(path: Path, *suffixes: str) -> None:
    """An output must not be named as another format. Only our own HDF5 files are known by their content."""
    suffix = path.suffix.lower()
    if not suffixes or suffix in suffixes or (suffix == ".htm" and ".html" in suffixes):
        return
    if suffixes != (".h5",):
        raise InputError(f"This command cannot write {path}. End the name in {_either(suffixes)}.")
    if _OTHER_FORMATS.fullmatch(suffix):
        raise InputError(
            f"This command writes HDF5, so it cannot write {path}. End the name in .h5; "
            "`export` and `report` make other formats from a result."
        )


def _either(words: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def load_reflectances(
    sources: Sequence[FilePath | None], scale: str | None, layout: str | None
) -> list["Spectra | None"]:
    """The files of spectra that a command's options name, read as `--scale` and `--layout` say."""
    from ...spectra import load_spectra

    given = [source for source in sources if source]
    if not given and (scale or layout):
        raise InputError(
            "--scale and --layout describe a file of spectra, but none is given. Leave them out."
        )
    if len(given) > 1 and layout and ":" in layout:
        raise InputError(
            f"--layout {layout} would pick columns from both {given[0]} and {given[1]}. "
            "Make a plain table of the one that needs it, with `spectrarig convert`."
        )
    loaded = [load_spectra(source, scale=scale, layout=layout) if source else None for source in sources]
    peaks = sorted((each.values.max(), each.source) for each in loaded if each)
    if scale and peaks[-1][0] > _MOST_PEAK_RATIO * peaks[0][0]:
        raise InputError(
            f"--scale {scale} cannot suit both {peaks[0][1]} and {peaks[-1][1]}, whose values are far apart. "
            "Make a plain table of the one that needs it, with `spectrarig convert`."
        )
    return loaded


def wavelengths_nm(text: str | None) -> "Floats | None":
    from ...spectra.grid import parse_wavelengths

    return parse_wavelengths(text) if text else None


def count_option(meaning: str) -> Any:
    return option("--count -n", "N", meaning, min=1)


def illuminant_option(default: str = "") -> Any:
    return option(
        "--illuminant", "LAMP", f"A CIE illuminant's name, or a measured lamp's file. {default}".strip()
    )


def wavelengths_option(default: str = "") -> Any:
    return option("--wavelengths", "FIRST,LAST,STEP", f"The spectra's wavelengths, in nm. {default}".strip())


AsJson: TypeAlias = Annotated[bool, flag("--json", "Print the answer as JSON, and nothing else.")]
Scale: TypeAlias = Annotated[
    Literal["percent", "permille", "fraction"] | None,
    choice("--scale", "The unit of the spectra, where their file does not settle it."),
]
TableLayout: TypeAlias = Annotated[
    str | None,
    option(
        "--layout",
        "LAYOUT",
        "Where a table's spectra lie: rows, columns, or such as columns:1,5 (the wavelengths' column, then theirs).",
    ),
]
ObjectName: TypeAlias = Annotated[
    str | None, option("--object", "NAME", "Which object, if the scan holds several.")
]
Paints: TypeAlias = Annotated[
    Path | None, option("--paints", "FILE", "Spectra of paints like those to be imaged, to learn from.")
]
StoredFile: TypeAlias = Annotated[Path, argument("FILE", "A scan, model or result.")]
PaintingResult: TypeAlias = Annotated[Path, argument("RESULT", "A painting's result, from `process`.")]
Area: TypeAlias = Annotated[
    str, option("--region", "X,Y[,W,H]", "A pixel, or a rectangle's top left corner and size.")
]
Layer: TypeAlias = Annotated[
    str | None, option("--layer", "NAME", "A layer, as `info` lists them. Default: the main one.")
]
