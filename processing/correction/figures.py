"""What correcting and aligning a picture measured, for its file and its verdict."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...base.errors import some
from ...storage import Scan
from ...storage.capture_records import AlignmentFigures, CaptureFigures
from .corrected import CorrectedBand
from .faults import flat_shadow, repeated_bands, stripes
from .registration import BandRegistration

_DARK_KINDS = ("exact", "estimated", "black level", "none")


def capture_figures(
    tiles: Sequence[Sequence[CorrectedBand]], registration: BandRegistration | None
) -> CaptureFigures:
    """Each band's worst figure in any tile. A single frame is one tile."""
    bands = list(zip(*tiles, strict=True))
    scan = tiles[0][0].counts.sensor.scan

    def drift(takes: Sequence[CorrectedBand]) -> float | None:
        return _largest(each.lighting.drift for each in takes)

    def tilt(takes: Sequence[CorrectedBand]) -> float | None:
        with_flat = [each.lighting for each in takes if each.lighting.flat.unevenness is not None]
        return _largest(white.tilt for lighting in with_flat for white in lighting.whites)

    def clips_at(takes: Sequence[CorrectedBand]) -> float | None:
        level = min(each.counts.clips_at for each in takes)
        return level if level < scan.header.saturation else None

    figures = CaptureFigures(
        bands=tuple(each.band.name for each in tiles[0]),
        exposure_s=tuple(each.counts.take[0].exposure_s for each in tiles[0]),
        gain=tuple(each.counts.take[0].gain for each in tiles[0]),
        unevenness=tuple(_largest(each.lighting.flat.unevenness for each in takes) for takes in bands),
        drift=tuple(map(drift, bands)),
        hot_pixels=tuple(len(each.counts.dark.hot) for each in tiles[0]),
        dark=tuple(max((each.counts.dark.kind for each in takes), key=_DARK_KINDS.index) for takes in bands),
        dark_excess=tuple(
            max(each.counts.dark.relief / each.counts.full_scale for each in takes) for takes in bands
        ),
        below_dark=tuple(max(each.below_dark for each in takes) for takes in bands),
        flat_shadow=tuple(float(np.median([flat_shadow(each) for each in takes])) for takes in bands),
        stripes=tuple(np.max([stripes(each) for each in tiles], axis=0).tolist()),
        repeated=tuple(dict.fromkeys(pair for each in tiles for pair in repeated_bands(each))),
        white_tilt=tuple(map(tilt, bands)),
        glint=tuple(
            any(white.has_glint for each in takes for white in each.lighting.whites) for takes in bands
        ),
        dust_specks=tuple(max(len(each.dust.specks) for each in takes) for takes in bands),
        clips_at=tuple(map(clips_at, bands)),
        has_light=tuple(all(each.has_light for each in takes) for takes in bands),
        alignment=_alignment_figures(registration) if registration else None,
    )
    notes = _notes(scan, figures, tiles[0][0].lighting.scale == "white")
    return figures.model_copy(update={"notes": (*notes, *(registration.notes if registration else ()))})


def _largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), key=abs, default=None)


def _alignment_figures(registration: BandRegistration) -> AlignmentFigures | None:
    if not registration.is_measured and registration.fitted_on == "nothing":
        return None
    alignment = registration.alignment
    arrays = (
        "maps",
        "bends",
        "shift_px",
        "centre_residual_px",
        "corner_residual_px",
        "blur_px",
        "smear_px",
        "soft",
    )
    return AlignmentFigures(
        reference=alignment.reference,
        edge_blur_px=alignment.edge_blur_px,
        fitted_on=registration.fitted_on,
        **{name: getattr(alignment, name).tolist() for name in arrays},
    )


def _notes(scan: Scan, figures: CaptureFigures, has_white: bool) -> list[str]:
    """What the scan lacks, and what was done about it."""
    header, notes = scan.header, []

    def named(flags: Iterable[object]) -> str:
        return some([name for name, flag in zip(figures.bands, flags, strict=True) if flag])

    if header.signal == "counts" and "none" in figures.dark:
        notes.append("There are no dark frames, so the sensor's offset is counted as light.")
    if "black level" in figures.dark:
        notes.append(
            f"There are no dark frames, so the files' black level, {header.black_level:g}, was subtracted."
        )
    if estimated := named(kind == "estimated" for kind in figures.dark):
        notes.append(
            f"No dark matches the exposure and gain of {estimated}; it was estimated from the others."
        )
    if header.signal != "reflectance":
        if figures.unevenness[0] is None:
            notes.append("There is no flat field, so uneven light is read as lighter and darker paint.")
        if not has_white:
            notes.append(
                "There is no white reference, so the scale rests on the chart and on the lamp staying the same."
            )
        elif "white" not in header.spectra:
            notes.append("The white tile has no certificate, so it counts as a perfect white.")
    if glinting := named(figures.glint):
        notes.append(f"A glint in the white of {glinting} was passed over.")
    if specks := max(figures.dust_specks):
        notes.append(f"Dust on the sensor was divided out (specks: {specks}). Clean it when you can.")
    if levels := [level for level in figures.clips_at if level is not None]:
        notes.append(
            f"The frames of {named(figures.clips_at)} clip at {min(levels):g}, below the stated level."
        )
    if unlit := named(not has_light for has_light in figures.has_light):
        notes.append(f"No light reached the sensor in {unlit}.")
    if not scan.complete:
        notes.append(f"The scan is unfinished: {scan.frames_done} of {scan.frames_planned} readings.")
    return notes
