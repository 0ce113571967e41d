"""`spectrarig verify`, and the options that `report` shares with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from ...progress_line import progress_line
from ...terminal import print_json, say, simulated_mark, table
from ..options import AsJson, ObjectName, StoredFile, flag, illuminant_option, option

if TYPE_CHECKING:
    from ....processing.quality.judging import Verdict

LimitsFile: TypeAlias = Annotated[
    Path | None, option("--limits", "FILE", "A painting's limits. Default: those that `init` writes.")
]
ModelFile: TypeAlias = Annotated[
    Path | None,
    option("--model", "FILE", "The model to judge a painting's scan with. Default: fit one to its chart."),
]
Edges: TypeAlias = Annotated[
    list[str] | None, option("--edge", "X,Y,W,H", "A slanted edge to measure sharpness on. May be repeated.")
]
Observer: TypeAlias = Annotated[
    int | None,
    option("--observer", "2|10", "The CIE observer, in degrees. Default: 2, or that of judged panels."),
]
Light: TypeAlias = Annotated[
    str | None, illuminant_option("Default: D50; for panels D65, or what they were judged under.")
]


def verify(
    file: StoredFile,
    limits: LimitsFile = None,
    model: ModelFile = None,
    object_name: ObjectName = None,
    edges: Edges = None,
    illuminant: Light = None,
    observer_deg: Observer = None,
    quality: Annotated[bool, flag("--quality", "List each measure of image quality too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give the verdict on a painting's scan, model or result. Exits with 1 unless it passes."""
    from .... import processing
    from ....processing.analysis.regions import parse_region
    from ...summaries.painting import quality_table

    verdict = processing.verify(
        file,
        limits,
        model=model,
        object_name=object_name,
        edges=[parse_region(text) for text in edges or ()],
        illuminant=illuminant,
        observer_deg=observer_deg,
        progress=progress_line.titled("Judging"),
    )
    if as_json:
        print_json(verdict.to_json())
    else:
        print_verdict(verdict)
        if quality or edges:
            say()
            table(*quality_table(verdict))
            say(f"Not measured: {', '.join(verdict.not_measured)}.")
    raise typer.Exit(0 if verdict.status == "pass" else 1)


def print_verdict(verdict: "Verdict") -> None:
    from ...summaries.painting import check_rows

    say(f"{verdict.status.upper()}{simulated_mark(verdict.simulated)}. {verdict.summary}\n")
    rows = check_rows(verdict.checks)
    table(["Check", "Status", "Figure", "Limit"], [row[:4] for row in rows])
    if remarks := [row for row in rows if row.status != "pass"]:
        say()
    for row in sorted(remarks, key=lambda row: row.status not in ("fail", "undecided")):
        say(f"{row.name.capitalize()} ({row.status}): {row.finding} {row.remedy}".rstrip())
    for heading, lines in (("Notes", verdict.notes), ("This scan cannot reveal", verdict.blind_spots)):
        if lines:
            say(f"\n{heading}:")
        for line in lines:
            say(f"  - {line}")
