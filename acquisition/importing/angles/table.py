"""What every reader of angle files hands back, and the text that it starts from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....base.text import error_at
from ....spectra import Floats, Geometry
from ....spectra.formats import keyword
from ....storage import Sample

OriginName: TypeAlias = Literal["measured", "predicted", "interpolated"]


class AngleRow(NamedTuple):
    """What one spectrum or colour is of. `spot` tells repeated readings of a panel apart."""

    sample: Sample
    spot: str
    geometry: Geometry
    origin: OriginName = "measured"


class AngleTable(NamedTuple):
    """`values` has a row for each of `rows`: reflectance factors, or L*a*b* if there are no `wavelengths_nm`."""

    source: str
    rows: list[AngleRow]
    values: Floats
    wavelengths_nm: Floats | None
    simulated: bool = False
    illuminant: str | None = None
    observer_deg: int | None = None
    operator: str = ""
    instrument: str = ""


@dataclass
class Labels:
    """The columns of text beside a table's values. Those that are never asked for are reported as unused."""

    source: str
    columns: dict[str, list[str]]
    lines: Sequence[int] = ()
    preamble: str = ""
    used: set[str] = field(default_factory=set)

    def heading(self, pattern: str) -> str | None:
        """The first unused heading whose keyword matches, which is thereby used."""
        for heading in self.unused():
            if re.fullmatch(pattern, keyword(heading)):
                self.used.add(heading)
                return heading
        return None

    def take(self, pattern: str) -> list[str] | None:
        heading = self.heading(pattern)
        return None if heading is None else self.columns[heading]

    def unused(self) -> list[str]:
        return [heading for heading in self.columns if heading not in self.used]

    def stated(self, pattern: str) -> str:
        """The value on a line such as `STANDARD: Silver` above the table."""
        for line in self.preamble.splitlines():
            key, _, value = line.partition(":")
            if re.fullmatch(pattern, keyword(key)):
                return value.strip().partition("\t")[0].strip()
        return ""

    def error(self, row: int, problem: str) -> InputError:
        if self.lines:
            return error_at(self.source, self.lines[row], problem)
        return InputError(f"{self.source}: {problem}")

    def refuse_rows(self, faulty: NDArray[np.bool_], problem: str) -> None:
        """Raise for the first faulty row, if there is one."""
        if faulty.any():
            raise self.error(int(faulty.argmax()), problem)


def origin_of(text: str) -> OriginName:
    if "predicted" in text.casefold():
        return "predicted"
    return "interpolated" if "interpolated" in text.casefold() else "measured"


def single_precision(values: Floats) -> Floats:
    """As a scan stores them. A value too large for that becomes infinite, and is then masked."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32, copy=False)
