"""`spectrarig report`."""

from pathlib import Path
from typing import Annotated

from ..progress_line import progress_line
from ..terminal import say, wrote
from .options import ObjectName, StoredFile, output_file
from .paintings.verify import Edges, Light, LimitsFile, ModelFile, Observer


def report(
    file: StoredFile,
    output: Annotated[Path, output_file("The page, or a painting's verdict", ".html", ".json")],
    limits: LimitsFile = None,
    model: ModelFile = None,
    object_name: ObjectName = None,
    edges: Edges = None,
    illuminant: Light = None,
    observer_deg: Observer = None,
) -> None:
    """Write one self-contained HTML page on a scan, model or result."""
    from ...processing.analysis.regions import parse_region
    from ...storage import describe
    from ..report.write import write_report

    write_report(
        file,
        output,
        limits=limits,
        model=model,
        object_name=object_name,
        edges=[parse_region(text) for text in edges or ()],
        illuminant=illuminant,
        observer_deg=observer_deg,
        progress=progress_line.titled("Making the report"),
    )
    say(wrote(output, describe(file)["simulated"]))
