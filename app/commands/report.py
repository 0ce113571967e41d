"""`spectrarig verify` and `report`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..terminal import ObjectName, Output, say

if TYPE_CHECKING:
    from ...processing.quality.verdict import Verdict

Limits = Annotated[Path | None, typer.Option(help="Your own limits; `init` writes the default ones.")]


def verify(
    file: Path,
    limits: Limits = None,
    object_name: ObjectName = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure, as JSON.")] = False,
) -> None:
    """Give the verdict on a painting's scan, model or result. Exits with 1 unless it passes."""
    from ... import processing
    from ...processing.pipeline import as_result

    with as_result(file, object_name) as source:
        verdict = processing.verify(source, limits)
    if as_json:
        say(json.dumps(verdict.to_json(), indent=2))
    else:
        print_verdict(verdict)
    raise typer.Exit(verdict.status != "pass")


def report(file: Path, output: Output, limits: Limits = None, object_name: ObjectName = None) -> None:
    """Write one self-contained HTML page on a scan, model or result, or a verdict as .json."""
    from ..report.write import write_report

    write_report(file, output, limits=limits, object_name=object_name)
    say(f"Wrote {output}")


def print_verdict(verdict: "Verdict") -> None:
    say(f"{verdict.status.upper()}{' (SIMULATED data)' * verdict.simulated}. {verdict.summary}")
    for line in (*verdict.problems, *verdict.notes):
        say(f"  - {line}")
    say(f"Not measured: {', '.join(verdict.not_measured)}.")
