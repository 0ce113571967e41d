"""`spectrarig verify` and `report`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..terminal import ObjectName, Output, numbers, progress, say, table

if TYPE_CHECKING:
    from ...processing.quality.judging import Verdict

Limits = Annotated[Path | None, typer.Option(help="Your own limits; `init` writes the default ones.")]
Edges = Annotated[
    list[str] | None,
    typer.Option(
        "--edge", metavar="X,Y,W,H", help="A slanted edge to measure sharpness on. May be repeated."
    ),
]
Illuminant = Annotated[
    str | None,
    typer.Option(
        help="A CIE illuminant or a measured lamp. Default: D50 for paintings, as the standards have it."
    ),
]
Observer = Annotated[
    int | None, typer.Option(metavar="2|10", help="The CIE observer, in degrees. Default: 2.")
]


def verify(
    file: Path,
    limits: Limits = None,
    model: Annotated[Path | None, typer.Option(help="For a scan: the model to judge it with.")] = None,
    object_name: ObjectName = None,
    edges: Edges = None,
    illuminant: Illuminant = None,
    observer: Observer = None,
    quality: Annotated[
        bool, typer.Option("--quality", help="List each measure of image quality too.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure, as JSON.")] = False,
) -> None:
    """Give the verdict on a painting's scan, model or result. Exits with 1 unless it passes."""
    from ... import processing
    from ..summaries.painting import quality_table

    verdict = processing.verify(
        file,
        limits,
        model=model,
        object_name=object_name,
        edges=_rectangles(edges),
        illuminant=illuminant,
        observer_deg=observer,
    )
    if as_json:
        # Past `say`, which would reword the remedies inside the JSON.
        typer.echo(json.dumps(verdict.to_json(), indent=2))
    else:
        print_verdict(verdict)
        if quality or edges:
            say()
            table(*quality_table(verdict))
            say(f"Not measured: {', '.join(verdict.not_measured)}.")
    raise typer.Exit(0 if verdict.status == "pass" else 1)


def report(
    file: Path,
    output: Output,
    limits: Limits = None,
    object_name: ObjectName = None,
    edges: Edges = None,
    illuminant: Illuminant = None,
    observer: Observer = None,
) -> None:
    """Write one self-contained HTML page on a scan, model or result, or a verdict as .json."""
    from ..report.write import write_report

    with progress("Processing") as advance:
        write_report(
            file,
            output,
            limits=limits,
            object_name=object_name,
            edges=_rectangles(edges),
            illuminant=illuminant,
            observer_deg=observer,
            progress=advance,
        )
    say(f"Wrote {output}")


def print_verdict(verdict: "Verdict") -> None:
    from ..summaries.painting import check_rows

    origin = " (SIMULATED data)" if verdict.simulated else ""
    say(f"{verdict.status.upper()}{origin}. {verdict.summary}\n")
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


def _rectangles(edges: list[str] | None) -> list[tuple[int, int, int, int]]:
    parsed = (map(round, numbers(text, 4, "--edge", "820,400,60,120")) for text in edges or ())
    return [(left, top, width, height) for left, top, width, height in parsed]
