"""`spectrarig demo`."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from ..terminal import say


def demo(
    folder: Annotated[Path | None, typer.Argument(help="Default: a new spectrarig-demo.")] = None,
) -> None:
    """Run the whole job on simulated rigs: a painting, and a batch of coatings."""
    from ..demo import run_demo

    names = (Path(f"spectrarig-demo-{number}" if number > 1 else "spectrarig-demo") for number in count(1))
    folder = folder or next(name for name in names if not name.exists())
    say("Everything here is SIMULATED.")
    run_demo(folder, say)
    for heading, pattern in (("Scans, models and results:", "*.h5"), ("Open these in a browser:", "*.html")):
        say(f"\n{heading}")
        for path in sorted(folder.glob(pattern)):
            say(f"  {path}")
