"""The `layout=` by which a user settles a table that could be read in several ways."""

import re
from typing import NamedTuple

from ....base import InputError
from ....base.text import quoted

LAYOUT_ADVICE = (
    "Number the wavelengths' column and then the spectra's, as in `layout=\"columns:1,5\"`, or make a plain table "
    "with `spectrarig convert`."
)


class StatedLayout(NamedTuple):
    """`direction` is "rows", "columns" or "". The other two are columns, counted from 0."""

    direction: str = ""
    wavelengths: int | None = None
    spectra: tuple[int, ...] = ()


def parse_layout(text: str | None) -> StatedLayout:
    if text is None:
        return StatedLayout()
    match = re.fullmatch(r"rows|columns(?::([1-9]\d{0,4}(?:,[1-9]\d{0,4})+))?", text.lower().replace(" ", ""))
    if not match:
        raise InputError(
            f"{quoted(text)} is not a layout. Give rows, columns, or columns with the numbers of the wavelengths' "
            "column and then the spectra's, such as columns:1,5."
        )
    if not match[1]:
        return StatedLayout(match[0])
    wavelengths, *spectra = (int(number) - 1 for number in match[1].split(","))
    return StatedLayout("columns", wavelengths, tuple(spectra))
