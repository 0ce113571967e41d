"""Which panel, lot and spot each row of a table is of."""

from collections.abc import Sequence

from ....base import some
from ....base.text import quoted
from ....spectra import Geometry
from ....spectra.formats import HEADING, parse_number
from ....storage import Sample
from .dates import iso_dates
from .table import AngleRow, Labels, origin_of

_STANDARD = r"(sample_)?(standard|std|master|target)(_name|_id)?"
_BATCH = r"(sample_)?(batch|lot|charge|trial)(_name|_id|_no|_nr|_number)?"
_NAMES = (
    r".*name|nom|nombre|bezeichnung",
    r"patch|sample|panel|label|colou?r|paint|pigment|probe|sample_loc",
)
_SPOT = r"(sample_)?spot.*|repeat|replicate"
_DATE = r"(measure\w*_)?(date(_?time)?|timestamp)|(mess)?datum"
_TIME = r"(measure\w*_)?time|(uhr)?zeit"


def read_rows(
    labels: Labels, geometries: Sequence[Geometry], default_name: str, notes: list[str]
) -> list[AngleRow]:
    """A panel goes by its name, or else its lot, or else is the standard that its row names."""
    empty = [""] * len(geometries)
    origins, spots = labels.take("origin"), labels.take(_SPOT)
    times, dates = _times_and_dates(labels, notes)
    standards, batches = labels.take(_STANDARD), labels.take(_BATCH)
    names = labels.take(_NAMES[0]) or labels.take(_NAMES[1])
    ids = labels.take(r".*id")
    if names is None and not (standards or batches):
        names = ids or _any_text(labels)
    standards = standards or [labels.stated("standard|master")] * len(empty)
    identities = list(zip(names or empty, standards, batches or empty, strict=True))
    samples: dict[tuple[str, str, str], Sample] = {}
    for row, (identity, date) in enumerate(zip(identities, dates or empty, strict=True)):
        if identity not in samples:
            name, standard, batch = identity
            if not any(identity) and any(names or batches or standards):
                raise labels.error(row, "the panel has no name, as happens under merged cells. Fill it in.")
            name = name or batch or standard or default_name
            samples[identity] = Sample(
                name=name, standard="" if standard == name else standard, batch=batch, date=date
            )
    kinds = {text: origin_of(text) for text in set(origins or empty)}
    rows = [
        AngleRow(samples[identity], spot, geometry, kinds[origin])
        for identity, spot, geometry, origin in zip(
            identities, spots or empty, geometries, origins or empty, strict=True
        )
    ]
    if spots is None and times and _first_repeat(rows) is not None:
        rows = _repeats_as_spots(rows, times)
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


def _times_and_dates(labels: Labels, notes: list[str]) -> tuple[list[str], list[str]]:
    """Each row's time as written, and its date in ISO 8601 if that is clear. Empty if the table has none."""
    days, clock_times = labels.take(_DATE), labels.take(_TIME)
    times = days or clock_times or []
    if days and clock_times:
        # A workbook gives a day as its midnight.
        pairs = zip(days, clock_times, strict=True)
        times = [day and f"{day.removesuffix(' 00:00:00')} {time}".strip() for day, time in pairs]
    if (dates := iso_dates(times)) is not None:
        return times, dates
    if days is None:
        notes.append(
            f"{labels.source}: its times were not taken as dates. Add a column `date` to give those."
        )
        return times, []
    notes.append(
        f"{labels.source}: dates such as {quoted(max(times))} cannot be read in just one way, so they were kept "
        "as text. The database of masters needs them as 2026-05-31 14:30."
    )
    return times, times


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


def _repeats_as_spots(rows: Sequence[AngleRow], times: Sequence[str]) -> list[AngleRow]:
    """Numbered within each geometry, since one measurement's angles may be stamped seconds apart."""
    seen: dict[tuple[int, Geometry], dict[str, int]] = {}
    numbered = []
    for row, time in zip(rows, times, strict=True):
        numbers = seen.setdefault((id(row.sample), row.geometry), {})
        numbered.append(row._replace(spot=str(numbers.setdefault(time, len(numbers)))))
    return numbered
