"""`spectrarig console`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..terminal import say


def console(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Default: any free port.", show_default=False)
    ] = 0,
) -> None:
    """Work the bench and look at results in a browser, within the current folder."""
    from ...base import InputError, install_advice

    if find_spec("nicegui") is None:
        raise InputError(f"The console needs NiceGUI. {install_advice('console')}")
    from ..console.server import serve

    serve(Path.cwd(), port, say)
