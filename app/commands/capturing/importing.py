"""`spectrarig import` and `convert`: other systems' files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from ...progress_line import progress_line
from ...terminal import counted, note, say, wrote
from ..options import Scale, TableLayout, argument, choice, load_reflectances, option, output_file

if TYPE_CHECKING:
    from ....storage import ScanHeader


def import_(
    sources: Annotated[
        list[Path], argument("FILE...", "A list of frames, TIFF stacks or ENVI cubes, or angle tables.")
    ],
    output: Annotated[Path, output_file("The scan", ".h5")],
    bit_depth: Annotated[
        int | None, option("--bit-depth", "N", "The sensor's bit depth, which sets where it saturates.")
    ] = None,
    name: Annotated[
        str | None, option("--name", "NAME", "The object's or panel's name, where the files give none.")
    ] = None,
    white: Annotated[Path | None, option("--white", "FILE", "The white tile's certified spectrum.")] = None,
    signal: Annotated[
        Literal["counts", "reflectance"] | None,
        choice("--signal", "What a cube holds, where its file does not say."),
    ] = None,
    incidence_deg: Annotated[
        float | None, option("--incidence", "DEGREES", "The lamp's angle from the normal.")
    ] = None,
    angles: Annotated[
        Literal["stage", "aspecular", "normal"] | None,
        choice("--angles", "How a table's angles are counted, where it does not say."),
    ] = None,
    scale: Scale = None,
    layout: TableLayout = None,
) -> None:
    """Make a scan from another system's frames, cubes or angle tables."""
    from ....acquisition import import_scan

    # An angle table has a scale too, but its headings always give its layout.
    [certificate] = load_reflectances([white], scale, layout) if white or layout else [None]
    header = import_scan(
        sources,
        output,
        bit_depth,
        name=name,
        white=certificate,
        signal=signal,
        incidence_deg=incidence_deg,
        angles=angles,
        scale=scale,
        progress=progress_line.titled("Importing"),
    )
    note(header.notes)
    say(wrote(output, header.simulated, _content(header)))


def convert(
    sources: Annotated[list[Path], argument("FILE...", "Files of spectra, in any format that is read.")],
    output: Annotated[Path, output_file("The table", ".csv")],
    kind: Annotated[
        Literal["reflectance", "transmittance", "emission"], choice("--kind", "What the spectra are.")
    ] = "reflectance",
    scale: Scale = None,
    layout: TableLayout = None,
) -> None:
    """Gather files of spectra into one plain CSV table."""
    from ....base.threads import map_blocks
    from ....spectra import join_spectra, load_spectra, write_spectra
    from ....spectra.grid import describe_grid

    progress = progress_line.titled("Reading")
    spectra = join_spectra(
        map_blocks(lambda path: load_spectra(path, kind, scale, layout), sources, 1, progress)
    )
    write_spectra(output, spectra, kind)
    note(spectra.notes)
    say(
        wrote(
            output,
            content=f"{counted(len(spectra), 'row')} of {kind}, {describe_grid(spectra.wavelengths_nm)}",
        )
    )


def _content(header: "ScanHeader") -> str:
    if header.instrument == "goniometer":
        lamps = " and ".join(
            f"{deg:g}°" for deg in sorted({each.incidence_deg for each in header.geometries})
        )
        angles = counted(len(header.geometries), "angle")
        return f"{counted(len(header.objects), 'panel')}, {angles} with light at {lamps}"
    height, width = header.shape
    bands = f"{counted(len(header.bands), 'band')} of {width} × {height} pixels"
    tiles = f" in {len(header.tiles)} tiles" if header.tiles else ""
    return f"{counted(len(header.objects), 'object')}, {bands}{tiles}"
