"""The options that the commands for coatings share."""

from pathlib import Path
from typing import Annotated, TypeAlias

from ..options import argument, option

DEFAULT_DATABASE = Path("masters.db")

PanelsFile: TypeAlias = Annotated[Path, argument("SCAN", "A scan of panels, or its result.")]
Database: TypeAlias = Annotated[
    Path, option("--database", "FILE", "The file of masters, verdicts and checks.")
]
Operator: TypeAlias = Annotated[
    str | None, option("--operator", "NAME", "Who measured. Default: the scan's operator.")
]
Instrument: TypeAlias = Annotated[
    str | None,
    option(
        "--instrument", "NAME", "The instrument's name in the database. Default: the scan's spectrometer."
    ),
]
