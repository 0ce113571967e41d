"""Which panel, lot and spot each row of a table is of."""

from collections.abc import Sequence

from ....base import some
from ....spectra import Geometry
from ....spectra.formats import HEADING, parse_number
from ....storage import Sample
from .table import AngleRow, Labels, origin_of

_STANDARD = r"(sample_)?(standard|std|master|target)(_name|_id)?"
_BATCH = r"(sample_)?(batch|lot|charge|trial)(_name|_id|_no|_nr|_number)?"
_NAMES = (
    r".*name|nom|nombre|bezeichnung",
    r"patch|sample|panel|label|colou?r|paint|pigment|probe|sample_loc",
)
_SPOT = r"(sample_)?spot.*|repeat|replicate"
_DATE = r"date(_time)?|datum|time(stamp)?"


def read_rows(
    labels: Labels, geometries: Sequence[Geometry], default_name: str, notes: list[str]
) -> list[AngleRow]:
    """A panel goes by its name, or else its lot, or else is the standard that its row names."""
    empty = [""] * len(geometries)
    origins, spots, dates = (labels.take(pattern) for pattern in ("origin", _SPOT, _DATE))
    standards, batches = labels.take(_STANDARD), labels.take(_BATCH)
    names = labels.take(_NAMES[0]) or labels.take(_NAMES[1])
    ids = labels.take(r".*id")
    if names is None and not (standards or batches):
        names = ids or _any_text(labels)
    standards = standards or [labels.stated("standard|master")] * len(empty)
    samples: dict[tuple[str, str, str], Sample] = {}
    rows = []
    for row, identity in enumerate(zip(names or empty, standards, batches or empty, strict=True)):
        if identity not in samples:
            name, standard, batch = identity
            if not any(identity) and any(names or batches or standards):
                raise labels.error(row, "the panel has no name, as happens under merged cells. Fill it in.")
            name = name or batch or standard or default_name
            own_standard = "" if standard == name else standard
            samples[identity] = Sample(
                name=name, standard=own_standard, batch=batch, date=(dates or empty)[row]
            )
        rows.append(
            AngleRow(
                samples[identity], (spots or empty)[row], geometries[row], origin_of((origins or empty)[row])
            )
        )
    if spots is None and dates and _first_repeat(rows) is not None:
        rows = _repeats_as_spots(rows, dates)
        notes.append(f"{labels.source}: readings of one panel at different times were taken as its spots.")
    if (row_again := _first_repeat(rows)) is not None:
        raise labels.error(
            row_again,
            f"'{rows[row_again].sample.name}' is given twice at this angle. If these are different panels, name "
            "them or give a `lot` column. If they are spots on one, number them in a `spot` column.",
        )
    return rows


def unused_note(labels: Labels) -> list[str]:
    unused = [heading for heading in labels.unused() if heading != HEADING and any(labels.columns[heading])]
    return [f"{labels.source}: these columns were not used: {some(unused)}."] if unused else []


def _any_text(labels: Labels) -> list[str] | None:
    """The likeliest names among columns whose headings say nothing: words before numbers."""
    candidates = [
        heading
        for heading in labels.unused()
        if len(set(labels.columns[heading])) > (1 if heading == HEADING else 0)
        and any(labels.columns[heading])
    ]
    if not candidates:
        return None
    best = min(candidates, key=lambda heading: parse_number(labels.columns[heading][0]) is not None)
    labels.used.add(best)
    return labels.columns[best]


def _first_repeat(rows: Sequence[AngleRow]) -> int | None:
    seen = set()
    for index, row in enumerate(rows):
        if (key := (id(row.sample), row.spot, row.geometry)) in seen:
            return index
        seen.add(key)
    return None


def _repeats_as_spots(rows: Sequence[AngleRow], dates: Sequence[str]) -> list[AngleRow]:
    """Numbered within each geometry, since one measurement's angles may be stamped seconds apart."""
    times: dict[tuple[int, Geometry], dict[str, int]] = {}
    numbered = []
    for row, date in zip(rows, dates, strict=True):
        numbers = times.setdefault((id(row.sample), row.geometry), {})
        numbered.append(row._replace(spot=str(numbers.setdefault(date, len(numbers)))))
    return numbered
