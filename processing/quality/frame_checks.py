"""The checks on the raw frames, and on a mosaic's tiles."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...base.errors import some
from ...storage import Check
from ...storage.capture_records import CaptureFigures, MosaicFigures
from ..checks import at_most
from .limits import Requirements

# A misplaced tile is also this many times as far from its position as the usual one.
_STRAY = 5


class _BandRule(NamedTuple):
    """A limit on a figure that each band has. The `finding` is filled in with the worst `value` and its `band`."""

    name: str
    values: Callable[[CaptureFigures], Sequence[float | None]]
    limit: Callable[[Requirements], float]
    finding: str
    remedy: str
    unit: str = "%"


_REFERENCE_RULES = (
    _BandRule(
        "darks",
        lambda figures: figures.dark_excess if {"exact", "estimated"} & set(figures.dark) else (),
        lambda require: require.max_light_in_darks,
        "Light in the darks reaches {value:.1%} of the sensor's range, in band '{band}'.",
        "Close the shutter or cap the lens for the darks, and capture again.",
    ),
    _BandRule(
        "light pattern",
        lambda figures: figures.white_tilt,
        lambda require: require.max_white_tilt,
        "With the flat divided out, the white differs by {value:.1%} from side to side in band '{band}'.",
        "A lamp moved, or the flat was shaded. Fix the lamps, and capture again with a new flat.",
    ),
    _BandRule(
        "flat field",
        lambda figures: figures.flat_shadow if any(each is not None for each in figures.unevenness) else (),
        lambda require: require.max_flat_step,
        "The flat prints steps of {value:.0%} on the picture, in band '{band}'.",
        "The board must fill the frame, with no shadow or mark on it. Capture again with a new flat.",
    ),
)
_PICTURE_RULES = (
    _BandRule(
        "shadows",
        lambda figures: figures.below_dark if set(figures.dark) != {"none"} else (),
        lambda require: require.max_below_dark,
        "The deepest shadows lie {value:.2%} of the sensor's range below the dark, in band '{band}'.",
        "The dark was lit, taken with other settings, or subtracted already. Give darks that match the frames.",
    ),
    _BandRule(
        "flicker",
        lambda figures: figures.stripes if len(figures.bands) > 1 else (),
        lambda require: require.max_flicker,
        "Band '{band}' has stripes of {value:.0%} that the others lack.",
        "Use a steady lamp, or an exposure of many mains cycles, and retake that band.",
    ),
    _BandRule(
        "shake",
        lambda figures: figures.alignment.smear_px if figures.alignment else (),
        lambda require: require.max_shake_px,
        "Band '{band}' is smeared in one direction by {value:.1f} px.",
        "Let the easel and the camera come to rest, and retake that band.",
        "px",
    ),
)


def reference_checks(figures: CaptureFigures, require: Requirements) -> list[Check]:
    """Of the darks, the whites and the flat that a picture was corrected with."""
    return _band_checks(_REFERENCE_RULES, figures, require)


def frame_checks(figures: CaptureFigures, require: Requirements) -> list[Check]:
    """Of a picture's own frames and their references."""
    checks = _band_checks((*_REFERENCE_RULES, *_PICTURE_RULES), figures, require)
    if figures.repeated:
        finding = "Bands '{}' and '{}' show the very same light.".format(*figures.repeated[0])
        remedy = "The filter or the light did not change, or a file is listed twice. Retake both bands."
        checks.append(_check("distinct bands", len(figures.repeated), 0, finding, remedy, "pairs"))
    if figures.shows_reference:
        finding = f"The object's frames are only another picture of the {figures.shows_reference}."
        checks.append(
            Check(
                name="object in view",
                status="fail",
                finding=finding,
                remedy="Put the object in its place, and retake it.",
            )
        )
    return checks + (_mosaic_checks(figures.mosaic, require) if figures.mosaic else [])


def _band_checks(rules: Sequence[_BandRule], figures: CaptureFigures, require: Requirements) -> list[Check]:
    checks = []
    for rule in rules:
        if any(value is not None for value in rule.values(figures)):
            value, band = _worst(rule.values(figures), figures.bands)
            finding = rule.finding.format(value=value, band=band)
            checks.append(_check(rule.name, value, rule.limit(require), finding, rule.remedy, rule.unit))
    return checks


def _mosaic_checks(mosaic: MosaicFigures, require: Requirements) -> list[Check]:
    names = [tile.name for tile in mosaic.tiles]
    checks = [_positions_check(mosaic, require)]
    if any(tile.seam_px is not None for tile in mosaic.tiles):
        seam_px, name = _worst([tile.seam_px for tile in mosaic.tiles], names)
        finding = f"Neighbouring tiles meet to within {seam_px:.2f} px; the worst is {name}."
        remedy = f"Check that the painting is flat and steady, and retake tile {name}."
        checks.append(_check("tile seams", seam_px, require.max_seam_px, finding, remedy, "px"))
    if any(tile.mismatch is not None for tile in mosaic.tiles):
        mismatch, name = _worst([tile.mismatch for tile in mosaic.tiles], names)
        finding = f"The same paint in two tiles differs by up to {mismatch:.1%}; the worst is {name}."
        remedy = f"Look for glare, a shadow or a wrong filter in tile {name}, and retake it."
        checks.append(_check("tile overlaps", mismatch, require.max_tile_mismatch, finding, remedy))
        lamp, name = _worst([abs(tile.lamp) for tile in mosaic.tiles], names)
        finding = f"The overlaps corrected the light by up to {lamp:.1%}, in tile {name}."
        checks.append(
            _check(
                "tile light",
                lamp,
                require.max_tile_light,
                finding,
                f"Check the lamp, and retake tile {name}.",
            )
        )
    if mosaic.level_spread is not None:
        finding = f"The tiles nearest a white, which set the lightness, differ by {mosaic.level_spread:.1%}."
        remedy = "Let the lamp settle, and capture again with a white before and after the tiles."
        checks.append(_check("picture's level", mosaic.level_spread, require.max_drift, finding, remedy))
    finding = f"No tile shows {mosaic.uncovered:.1%} of the picture's inside."
    remedy = "Check the easel's travel and the overlap, and capture the tiles around the gap again."
    return [*checks, _check("tile coverage", mosaic.uncovered, require.max_uncovered, finding, remedy)]


def _positions_check(mosaic: MosaicFigures, require: Requirements) -> Check:
    name = "tile positions"
    if unmatched := [tile for tile in mosaic.tiles if tile.unmatched]:
        worst = max(unmatched, key=lambda tile: (tile.placed_by == "stage", len(tile.unmatched)))
        finding = f"Tile {worst.name} does not match {some(list(worst.unmatched))} where they should overlap."
        remedy = f"Check that the easel moved freely and that the files are in order, and retake tile {worst.name}."
        return _check(name, len(unmatched), 0, finding, remedy, "tiles")
    offsets_px = [tile.off_stage_px for tile in mosaic.tiles]
    if known_px := sorted(each for each in offsets_px if each is not None):
        limit_px = max(require.max_off_stage * min(mosaic.tile_shape), _STRAY * known_px[len(known_px) // 2])
        off_px, stray = _worst(offsets_px, [tile.name for tile in mosaic.tiles])
        if off_px > limit_px:
            finding = (
                f"Tile {stray} lies {off_px:.0f} px from where its position says, far more than the others."
            )
            remedy = f"Check that the easel moved freely and that the positions are right, and retake tile {stray}."
            return _check(name, off_px, limit_px, finding, remedy, "px")
    if plain := [tile.name for tile in mosaic.tiles if tile.placed_by == "stage"]:
        finding = f"Plain paint parts these tiles from the rest, so they lie where the stage put them: {some(plain)}."
        return Check(name=name, status="warn", finding=finding, remedy="Look at their seams in the picture.")
    return _check(name, 0, 0, f"All {len(mosaic.tiles)} tiles were placed by their overlaps.", "", "tiles")


def _worst(values: Sequence[float | None], names: Sequence[str]) -> tuple[float, str]:
    """The highest figure that was measured, or one that is not a number, and whose it is."""
    measured = [(value, name) for value, name in zip(values, names, strict=True) if value is not None]
    return measured[np.argmax([value for value, _ in measured])]


def _check(name: str, figure: float, limit: float, finding: str, remedy: str, unit: str = "%") -> Check:
    """A figure in percent is given as a share."""
    scale = 100 if unit == "%" else 1
    return at_most(name, scale * figure, scale * limit, unit, finding, remedy)
