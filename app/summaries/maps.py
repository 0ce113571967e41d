"""The sentences and rows that the command, the report and the console show for an analysis."""

from collections.abc import Sequence
from typing import NamedTuple

from ...estimation.pigments import NONE_OF_THESE
from ...processing.analysis.maps.records import (
    AnyMapRecord,
    ChangeRecord,
    ComponentsRecord,
    PigmentsRecord,
    SimilarityRecord,
)
from ...processing.analysis.pigments import PIGMENT_CAUTION, Candidate, name_mixture
from ...processing.windows import Region

_MOST_CANDIDATES, _LEAST_PROBABILITY = 5, 0.02
_MOST_COMPONENTS = 10
# With this much of a picture unexplained, the palette lacks a paint.
_MUCH_UNEXPLAINED = 0.1


class Summary(NamedTuple):
    title: str
    headline: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    notes: tuple[str, ...]


def candidates_summary(candidates: list[Candidate]) -> Summary:
    """For one region's paints, likeliest first."""
    shown = [each for each in candidates[:_MOST_CANDIDATES] if each.probability >= _LEAST_PROBABILITY]
    rows = [(each.name, _percent(each.probability)) for each in shown]
    return Summary(
        "Candidates", f"{name_mixture(candidates)}.", ("paint", "probability"), rows, (PIGMENT_CAUTION,)
    )


def map_summary(record: AnyMapRecord) -> Summary:
    if isinstance(record, PigmentsRecord):
        return _pigments(record)
    if isinstance(record, ComponentsRecord):
        return _components(record)
    if isinstance(record, SimilarityRecord):
        return _similarity(record)
    return _change(record)


def _pigments(record: PigmentsRecord) -> Summary:
    rows: list[tuple[str, ...]] = []
    for paint in record.paints[:-1]:
        name = f"{paint.name} (alone)" if paint.is_white else paint.name
        name += f" (with {paint.tints} tint{'s' if paint.tints > 1 else ''})" if paint.tints else ""
        rows.append((name, _percent(paint.likeliest), _percent(paint.present)))
    # An outside paint can seldom be ruled out, so its mean probability says little.
    rows.append((NONE_OF_THESE, _percent(record.paints[-1].likeliest), ""))
    notes = list(record.notes)
    if record.alike:
        notes.append(
            f"These bands cannot tell apart: {'; '.join(' and '.join(pair) for pair in record.alike)}."
        )
    if record.paints[-1].likeliest > _MUCH_UNEXPLAINED:
        notes.append(
            f'Much is "{NONE_OF_THESE}". Add the missing paints to the palette, or tints of the dark ones.'
        )
    headline = (
        f"{len(record.paints) - 1} paints from {record.palette}, seen through {len(record.bands)} bands."
    )
    return Summary(
        "Paint map",
        headline,
        ("paint", "pixels where likeliest", "pixels expected"),
        rows,
        (*notes, PIGMENT_CAUTION),
    )


def _components(record: ComponentsRecord) -> Summary:
    numbered = list(enumerate(record.eigenvalues[:_MOST_COMPONENTS], 1))
    rows: list[tuple[str, ...]]
    if record.method == "pca":
        title, header = "Principal components", "share of variance"
        rows = [(f"PC {n}", f"{100 * value / (sum(record.eigenvalues) or 1):.3f} %") for n, value in numbered]
    else:
        title, header = "Minimum noise fraction", "signal / noise variance"
        rows = [(f"MNF {n}", f"{max(value - 1, 0):.2f}") for n, value in numbered]
    return Summary(title, f"{title} of {len(record.bands)} bands.", ("component", header), rows, record.notes)


def _similarity(record: SimilarityRecord) -> Summary:
    share = _percent(record.similar_share, 1)
    headline = f"{share} of the picture is within {record.within_deg:g}° of {Region(*record.region)}."
    note = "The spectral angle ignores brightness, so all greys are alike. The distance tells them apart."
    return Summary("Similar paint", headline, (), [], (*record.notes, note))


def _change(record: ChangeRecord) -> Summary:
    rows: list[tuple[str, ...]] = [
        ("Share of the earlier picture compared", _percent(record.compared_share, 1)),
        ("Mean ΔE00 (D50), noise included", f"{record.mean_delta_e:.2f}"),
    ]
    if record.mean_changed_delta_e is not None:
        rows.append(("Mean ΔE00 where changed", f"{record.mean_changed_delta_e:.2f}"))
    rows += [
        ("Scale of the later picture", f"{record.scale:.3f}"),
        ("Its rotation, clockwise", f"{record.rotation_deg:z.2f}°"),
        (
            "Misregistration left",
            "not measured" if record.residual_px is None else f"{record.residual_px:.2f} px",
        ),
    ]
    headline = f"{_percent(record.changed_share, 2)} of what both pictures show has changed."
    return Summary("Change", headline, ("measure", "value"), rows, record.notes)


def _percent(share: float, decimals: int = 0) -> str:
    return f"{100 * share:.{decimals}f} %"
