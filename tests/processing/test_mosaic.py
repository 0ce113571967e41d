from functools import cache

import cv2
import numpy as np
import pytest

from spectrarig.acquisition import import_scan
from spectrarig.processing import process
from spectrarig.processing.quality.frame_checks import frame_checks
from spectrarig.processing.quality.limits import load_limits
from spectrarig.processing.scan_images import ScanImages
from spectrarig.simulators import painting
from spectrarig.spectra import InputError
from spectrarig.storage import Mask, Role, open_result, open_scan

from .tiled import BANDS_NM, Tiling

SMALL = {"shape": (220, 260), "grid": (3, 2), "overlap": 0.25}


@cache
def picture():
    planes = painting(Tiling.picture_shape(**SMALL), 4, detail_px=220).reflectance(BANDS_NM[:2])
    return np.array([cv2.GaussianBlur(planes[..., band], (0, 0), 0.7) for band in range(2)])


def stitch(folder, tiling, **options):
    with open_scan(tiling.write(folder / "scan.h5", **options)) as scan:
        mosaic = ScanImages(scan).measured(Role.OBJECT, "canvas")
        values, mask = mosaic.read(slice(0, mosaic.shape[0]), slice(0, mosaic.shape[1]))
        window = mosaic.read(slice(150, 231), slice(173, 420))[0]
    np.testing.assert_allclose(window, values[:, 150:231, 173:420], atol=1e-3)
    statuses = {
        check.name: check.status
        for check in frame_checks(mosaic.figures, load_limits().require)
        if check.status != "pass"
    }
    return mosaic, values, mask, statuses


def geometry(tiling, mosaic, tiles=None):
    return tiling.errors_px(lambda tile, points: mosaic.layout.to_picture[tile](points), tiles)


@pytest.mark.parametrize(
    ("positions", "flaws"),
    [
        ("mm", {"lamp": {3: 0.92}}),
        ("grid", {"wobble_deg": 0.4, "distortion": -0.02}),
        ("none", {"has_flat": False}),
    ],
)
def test_tiles_join_into_the_true_picture(tmp_path, positions, flaws):
    tiling = Tiling(picture(), **SMALL, **flaws)
    mosaic, values, mask, statuses = stitch(tmp_path, tiling, positions=positions)
    error_px, similarity = geometry(tiling, mosaic)
    assert error_px < 0.1
    inside = cv2.erode(np.uint8(mask == 0), np.ones((11, 11))) > 0
    ratios = (
        cv2.blur(values[1], (9, 9)) / cv2.blur(tiling.truth(mosaic.shape, similarity)[1] + 1e-9, (9, 9))
    )[inside]
    level = 1 if tiling.has_flat else np.median(ratios)
    np.testing.assert_allclose(np.quantile(ratios, [0.02, 0.98]), level, rtol=0.015)
    assert set(np.unique(mask)) == {0, Mask.BORDER} and inside.mean() > 0.75
    assert statuses == {}


def test_plain_tiles_lie_where_the_stage_put_them_and_say_so(tmp_path):
    plain = picture().copy()
    plain[:, :, -320:] = 0.3
    tiling = Tiling(plain, **SMALL, stage_error_px=4)
    mosaic, _, _, statuses = stitch(tmp_path, tiling)
    assert [tile.name for tile in mosaic.figures.mosaic.tiles if tile.placed_by == "stage"] == [
        "r1c3",
        "r2c3",
    ]
    assert geometry(tiling, mosaic, [0, 1, 3, 4])[0] < 0.1 and geometry(tiling, mosaic)[0] < 8
    assert statuses == {"tile positions": "warn"}


def test_a_strong_weave_is_not_matched_a_thread_further_on(tmp_path):
    y, x = np.indices(picture().shape[1:])
    tiling = Tiling(np.float32(0.2 + 0.08 * np.sin(x / 1.7) * np.sin(y / 1.9) + picture() / 2), **SMALL)
    assert geometry(tiling, stitch(tmp_path, tiling)[0])[0] < 0.1


def test_plain_tiles_with_no_positions_are_refused(tmp_path):
    with pytest.raises(InputError, match="share no detail"):
        stitch(tmp_path, Tiling(0.3 + 0 * picture(), **SMALL), positions="none")


@pytest.mark.parametrize("shown", [{1: 0}, {0: 5, 5: 0}])
def test_a_tile_in_the_wrong_place_fails(tmp_path, shown):
    assert stitch(tmp_path, Tiling(picture(), **SMALL), shown=shown)[3]["tile positions"] == "fail"


def test_a_lamp_that_changed_among_the_first_tiles_fails(tmp_path):
    mosaic, _, _, statuses = stitch(tmp_path, Tiling(picture(), **SMALL, lamp={0: 0.9, 1: 0.9}))
    assert statuses == {"picture's level": "fail"}
    assert mosaic.figures.mosaic.level_spread == pytest.approx(1 / 0.9 - 1, abs=0.01)


def test_a_shadow_on_one_tile_fails(tmp_path):
    shadow = np.where(np.indices(SMALL["shape"])[0] < 110, 0.75, 1)
    assert stitch(tmp_path, Tiling(picture(), **SMALL, lamp={1: shadow}))[3]["tile overlaps"] == "fail"


def test_glare_in_one_tile_is_filled_from_its_neighbour(tmp_path):
    glare = np.ones(SMALL["shape"])
    glare[60:70, -35:-25] = 100
    mask = stitch(tmp_path, Tiling(picture(), **SMALL, stage_error_px=3, lamp={0: glare}))[2]
    assert not (mask & Mask.SATURATED).any()


def test_real_tiles_join(tmp_path, reference_data):
    lines = ["file,role,band,row,column"]
    for path in sorted(reference_data.glob("tiles/*.jpg")):
        row, column = path.stem.removeprefix("cd").split(".")
        linear = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) / 255) ** 2.2
        cv2.imwrite(str(tmp_path / f"{path.stem}.tif"), np.uint16(linear * 60_000))
        lines.append(f"{path.stem}.tif,object,grey,{row},{column}")
    (tmp_path / "frames.csv").write_text("\n".join(lines))
    import_scan(tmp_path / "frames.csv", tmp_path / "scan.h5", 16)
    tiles = process(tmp_path / "scan.h5", tmp_path / "result.h5", bands_only=True).capture.mosaic.tiles
    steps = [right.x_px - left.x_px for left, right in zip(tiles[::2], tiles[1::2], strict=True)]
    # These were measured by correlation, and come with the tiles.
    assert steps == pytest.approx([426, 437, 437, 458], abs=4)
    assert max(tile.seam_px for tile in tiles) < 1
    with open_result(tmp_path / "result.h5") as result:
        assert np.mean(result.mask[:, :] == 0) > 0.9
