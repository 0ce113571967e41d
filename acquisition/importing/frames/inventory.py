"""Checking that the listed frames make a whole scan."""

from collections.abc import Sequence

from ....base import some
from ....storage import Band, Role, Tile
from .pages import Frame

_ONLY_BAND = Band("grey")


def name_lone_band(frames: Sequence[Frame]) -> list[Frame]:
    """Tiles from a monochrome camera need no band. Any other frame does."""
    nameless = [frame for frame in frames if frame.band is None and frame.file.role is not Role.DARK]
    if nameless and (any(frame.band for frame in frames) or not any(frame.file.tile for frame in frames)):
        file = nameless[0].file
        raise file.error(
            f"{file.path.name} has no band. Name its filter or wavelength in a frames list "
            "(file,role,band,exposure_s)."
        )
    return [
        frame if frame.band or frame.file.role is Role.DARK else frame._replace(band=_ONLY_BAND)
        for frame in frames
    ]


def refuse_listed_twice(frames: Sequence[Frame]) -> None:
    """One picture may serve as chart and object, but not as two bands, or twice in an average."""
    seen = set()
    for frame in frames:
        file = frame.file
        key = (
            file.path,
            frame.page,
            frame.channel,
            file.role,
            frame.band if file.role is Role.DARK else None,
        )
        if key in seen:
            raise file.error(f"{file.path.name} is listed twice. Correct or delete the row.")
        seen.add(key)


def scan_bands(frames: Sequence[Frame]) -> tuple[Band, ...]:
    """In order of wavelength, where all have one. A band's wavelength and use may be given on any of its rows."""
    bands: dict[str, Band] = {}
    uses: dict[str, str] = {}
    for file, band in ((each.file, each.band) for each in frames if each.file.role is not Role.DARK):
        assert band is not None
        known = bands.setdefault(band.name, band)
        if known.wavelength_nm and band.wavelength_nm not in (None, known.wavelength_nm):
            raise file.error(f"band '{band.name}' was at {known.wavelength_nm:g} nm above. Correct one.")
        if file.use and uses.setdefault(band.name, file.use) != file.use:
            raise file.error(f"band '{band.name}' had the use {uses[band.name]} above. Correct one.")
        if known.setup != band.setup:
            raise file.error(
                f"band '{band.name}' shared its shot with other bands above. List the same for each."
            )
        bands[band.name] = known._replace(
            wavelength_nm=known.wavelength_nm or band.wavelength_nm, use=file.use or known.use
        )
    if all(band.wavelength_nm for band in bands.values()):
        return tuple(sorted(bands.values(), key=lambda band: band.wavelength_nm or 0))
    return tuple(bands.values())


def same_tiles(frames: Sequence[Frame]) -> list[Frame]:
    """A stage reads a little differently for each band of a tile, so a numbered or named tile keeps its first."""
    firsts: dict[tuple[object, ...], Tile] = {}
    tiled = {frame.file.target for frame in frames if frame.file.tile}
    placed = []
    for frame in frames:
        file, tile = frame.file, frame.file.tile
        if tile is None and file.role is Role.OBJECT and file.target in tiled:
            raise file.error(f"other frames of '{file.target}' are tiles. Say which tile this one is.")
        if tile and (tile.name or tile.row is not None):
            tile = firsts.setdefault((file.target, tile.row, tile.column, tile.name), tile)
        placed.append(frame._replace(file=file._replace(tile=tile)))
    return placed


def refuse_missing_bands(frames: Sequence[Frame], bands: Sequence[Band]) -> None:
    """A reference need not have the bands that are only kept: a white does not fluoresce."""
    listed: dict[tuple[Role, str, Tile | None], dict[str, Frame]] = {}
    for frame in frames:
        if frame.band and frame.file.role is not Role.DARK:
            file = frame.file
            listed.setdefault((file.role, file.target, file.tile), {})[frame.band.name] = frame
    for (role, target, tile), present in listed.items():
        needed = [band.name for band in bands if band.use == "estimate" or role is Role.OBJECT]
        if missing := [name for name in needed if name not in present]:
            subject = f"'{target}'" if target else f"the {role.replace('_', ' ')}"
            if tile:
                subject = f"tile {tile.label} of {subject}"
            raise next(iter(present.values())).file.error(
                f"{subject} has no frame for {some(missing, 10)}, which others have. Add the frames, or check "
                "the spelling of the bands and the objects."
            )


def assign_darks(frames: Sequence[Frame], bands: Sequence[Band], notes: list[str]) -> list[Frame]:
    """Darks keep their bands only if every band has its own. Otherwise each serves any band of its exposure."""
    setups = {band.setup_name for band in bands}
    darks = [frame for frame in frames if frame.file.role is Role.DARK]
    named = {frame.band.name for frame in darks if frame.band}
    for frame in darks:
        if (
            frame.band
            and not frame.file.band
            and len(frame.stack.pages) > 1
            and frame.band.name not in setups
        ):
            raise frame.file.error(
                f"{frame.file.path.name} has a dark for {frame.band.name}, which is not one of the scan's bands. "
                "Use the dark that was taken with these frames."
            )
    if not named or setups <= named or any(frame.band is None for frame in darks):
        kept = setups
    else:
        kept = set()
        notes.append("Not every band has a dark of its own, so each dark serves all bands of its exposure.")
    return [
        frame._replace(band=None)
        if frame.file.role is Role.DARK and frame.band and frame.band.name not in kept
        else frame
        for frame in frames
    ]
