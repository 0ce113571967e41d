"""How one picture of a camera scan was lit, corrected, aligned and stitched."""

from typing import Literal

from .records import Record


class AlignmentFigures(Record):
    """One value a band, in pixels; see `processing.alignment.Alignment`.

    `fitted_on` is "nothing" where the bands were left as they are, and only their misregistration was measured.
    """

    maps: tuple[tuple[tuple[float, ...], ...], ...]
    reference: int
    shift_px: tuple[float, ...]
    centre_residual_px: tuple[float, ...]
    corner_residual_px: tuple[float, ...]
    blur_px: tuple[float, ...]
    soft: tuple[bool, ...]
    bends: tuple[tuple[float, ...], ...] = ()
    smear_px: tuple[float, ...] = ()
    edge_blur_px: float | None = None
    fitted_on: Literal["itself", "chart", "nothing"] = "itself"


class TileFigures(Record):
    """One tile of a mosaic, with its centre at (`x_px`, `y_px`) in the picture.

    `off_stage_px` is how far that is from where the stage put it. `lamp` is the share by which its light was
    corrected, in the band where that is most. `seam_px` and `mismatch` are how far the same paint still lies
    apart, and the share by which it still differs, in the tile's worst overlap. `unmatched` names the
    neighbours that have detail where they should overlap it, yet show something else.
    """

    name: str
    x_px: float
    y_px: float
    placed_by: Literal["overlaps", "stage"]
    off_stage_px: float | None = None
    lamp: float = 0.0
    seam_px: float | None = None
    mismatch: float | None = None
    unmatched: tuple[str, ...] = ()


class MosaicFigures(Record):
    """`uncovered` is the share of the picture's inside that no tile shows.

    `rotation_deg` is the camera's turn against the stage, and `shading` the unevenness found in the overlaps.
    The tiles taken nearest to a white set the picture's level, and differ from it by the share `level_spread`.
    """

    tiles: tuple[TileFigures, ...]
    tile_shape: tuple[int, int]
    rotation_deg: float | None = None
    shading: float = 0.0
    uncovered: float = 0.0
    level_spread: float | None = None


class CaptureFigures(Record):
    """One value a band. `unevenness` is None without a flat, and `drift` without a white after the readings."""

    bands: tuple[str, ...]
    exposure_s: tuple[float, ...]
    unevenness: tuple[float | None, ...]
    drift: tuple[float | None, ...]
    hot_pixels: tuple[int, ...]
    alignment: AlignmentFigures | None = None
    notes: tuple[str, ...] = ()

    gain: tuple[float, ...] = ()
    dark: tuple[Literal["exact", "estimated", "black level", "none"], ...] = ()
    dark_excess: tuple[float, ...] = ()
    """The light that got into the dark, as a share of the sensor's range."""
    below_dark: tuple[float, ...] = ()
    """How far the deepest shadows lie below the dark, as such a share."""
    flat_shadow: tuple[float, ...] = ()
    """The share by which a step in the flat, which the frame itself lacks, changes the light."""
    stripes: tuple[float, ...] = ()
    """The amplitude of stripes that only this band has, as a share of its light."""
    repeated: tuple[tuple[str, str], ...] = ()
    """Pairs of bands that show the very same light."""
    shows_reference: str | None = None
    """"flat", "white" or "chart", where an object's frames are only another picture of that."""
    white_tilt: tuple[float | None, ...] = ()
    """The share by which a white still differs from one side to the other, once the flat is divided out."""
    glint: tuple[bool, ...] = ()
    """Whether a bright speck in a white was passed over."""
    dust_specks: tuple[int, ...] = ()
    clips_at: tuple[float | None, ...] = ()
    """The count at which the frames clip, where that is below the level that the scan states."""
    has_light: tuple[bool, ...] = ()
    lens_px: float | None = None
    """How far the lens's own distortion had moved the corners, where it was corrected. Barrel is negative."""
    mosaic: MosaicFigures | None = None
