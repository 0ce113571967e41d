"""`spectrarig demo`, `init` and `console`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from ...base import InputError, install_advice, unused_name
from ..progress_line import progress_line
from ..terminal import say, wrote
from .options import argument, option


def demo(
    folder: Annotated[
        Path | None, argument("[FOLDER]", "A new or empty folder. Default: spectrarig-demo.")
    ] = None,
) -> None:
    """Run the whole job on simulated rigs: a painting, and a batch of coatings."""
    from ..demo import run_demo

    folder = folder or unused_name(Path("spectrarig-demo"))
    progress_line.titled("Running the demo")
    run_demo(folder, say)
    for heading, pattern in (("Scans, models and results:", "*.h5"), ("Open these in a browser:", "*.html")):
        say(f"\n{heading}")
        for path in sorted(folder.glob(pattern)):
            say(f"  {path}")


def init(folder: Annotated[Path, argument("FOLDER", "Where to put them. It is made if need be.")]) -> None:
    """Write example rig and plan files to edit."""
    from ... import acquisition

    names = [path.name for path in acquisition.init(folder)]
    say(wrote(folder, content=", ".join(names)))
    plan = str(folder / "painting.toml")
    plan = f'"{plan}"' if " " in plan else plan
    say(f"Rehearse with: spectrarig capture {plan} -o rehearsal.h5 --dry-run")


def console(
    port: Annotated[
        int | None, option("--port", "N", "The port to listen on. Default: any free one.", min=0, max=65535)
    ] = None,
) -> None:
    """Work the bench and look at results in a browser, within the current folder."""
    if find_spec("nicegui") is None:
        raise InputError(f"The console needs NiceGUI. {install_advice('console')}")
    from ..console.server import serve

    serve(Path.cwd(), port or 0, say)
