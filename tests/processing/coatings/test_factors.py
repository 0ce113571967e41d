import numpy as np
import pytest

from spectrarig.processing import reflectance_factors
from spectrarig.spectra import Geometry, InputError, Spectra, wavelength_grid
from spectrarig.storage import Mask, Position, Reading, Role, Sample, ScanHeader, open_scan
from spectrarig.storage.scan.writer import write_scan

DETECTOR_NM = np.linspace(350, 800, 451)
ANGLES = (120.0, 25.0)
TILE = {120.0: 0.99, 25.0: 0.9}
HEADER = ScanHeader(
    instrument="goniometer",
    shape=DETECTOR_NM.shape,
    dtype="uint16",
    saturation=60_000,
    geometries=tuple(map(Geometry, ANGLES)),
    wavelengths_nm=DETECTOR_NM,
    spectra={"white": Spectra(("a", "b"), np.array([300.0, 900]), np.array([[0.99] * 2, [0.9] * 2]))},
    objects=(Sample(name="panel"),),
)


def entry(role, view_deg=0.0, factor=0.0, exposure_s=1.0, lamp=40_000, **fields):
    counts = np.minimum(1000 + (200 + lamp * factor) * exposure_s + 0 * DETECTOR_NM, 60_000)
    target = fields.pop("target", "panel" if role is Role.OBJECT else "")
    return Reading(
        role,
        target,
        Position(geometry=Geometry(view_deg) if view_deg else None),
        exposure_s=exposure_s,
        **fields,
    ), counts.round().astype("u2")


def references(role=Role.WHITE, lamp=40_000, time_s=0.0, round=0):
    darks = [entry(Role.DARK, exposure_s=each, time_s=time_s, round=round) for each in (0.25, 1.0)]
    return darks + [
        entry(role, angle, TILE[angle], lamp=lamp, time_s=time_s, round=round) for angle in ANGLES
    ]


def panel(near=3.5, far=0.05, **fields):
    return [entry(Role.OBJECT, 120.0, near, 0.25, **fields), entry(Role.OBJECT, 25.0, far, **fields)]


@pytest.fixture
def factors(tmp_path):
    def process(entries, wavelengths_nm=None, **changes):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.h5"
        write_scan(path, HEADER.model_copy(update=changes), entries, len(entries))
        with open_scan(path) as scan:
            return reflectance_factors(scan, wavelengths_nm)

    return process


def test_equation_1_with_each_exposure_and_the_tile_at_each_angle(factors):
    result = factors(references() + panel() + references(Role.CLOSING_WHITE, time_s=9))
    assert result.view_deg.tolist() == [25, 120]
    assert np.array_equal(result.wavelengths_nm, wavelength_grid(380, 780, 5))
    assert np.allclose(result.reflectance[0].T, [0.05, 3.5], rtol=1e-4)
    assert not result.mask.any()
    assert result.record.notes == ()


def test_one_saturated_pixel_in_one_repeat_marks_its_band(factors):
    second = panel(repeat=1)
    second[0][1][DETECTOR_NM == 551] = 60_000
    result = factors(references() + panel() + second)
    assert np.argwhere(result.mask).tolist() == [[0, 1, 34]]
    assert result.mask.max() == Mask.SATURATED


def test_a_saturated_white_marks_every_panel(factors):
    assert (factors(references(lamp=70_000) + panel()).mask == Mask.SATURATED).all()


@pytest.mark.parametrize("closed_by", [{"role": Role.CLOSING_WHITE}, {"round": 1}])
@pytest.mark.parametrize(("drift", "mask"), [(0.02, 0), (-0.08, Mask.DRIFT)])
def test_the_white_is_interpolated_in_time(factors, closed_by, drift, mask):
    during = panel(lamp=40_000 * (1 + drift / 4), time_s=25)
    result = factors(references() + during + references(lamp=40_000 * (1 + drift), time_s=100, **closed_by))
    assert np.allclose(result.reflectance[0].T, [0.05, 3.5], rtol=3e-4)
    assert result.record.drift == pytest.approx(drift, abs=1e-4)
    assert f"{drift:+.1%}" in result.record.notes[0]
    assert (result.mask == mask).all()


def test_the_next_mornings_white_says_nothing_about_yesterday(factors):
    result = factors(references() + panel(time_s=60) + references(lamp=30_000, time_s=60_000, round=1))
    assert np.allclose(result.reflectance[0].T, [0.05, 3.5], rtol=1e-4)
    assert not result.mask.any()


def test_a_reading_uses_the_references_of_its_round(factors):
    result = factors(references() + references(lamp=20_000, round=1) + panel(lamp=20_000, round=1))
    assert np.allclose(result.reflectance[0].T, [0.05, 3.5], rtol=1e-4)
    assert "drift is unknown" in result.record.notes[0]


def test_black_is_not_weak_but_a_dim_lamp_is(factors):
    assert not factors(references() + panel(0, 0)).mask.any()
    lamp = np.where(DETECTOR_NM < 390, 20, 40_000)
    mask = factors(references(lamp=lamp) + panel(lamp=lamp)).mask
    assert (mask[..., :2] == Mask.WEAK).all()
    assert not mask[..., 2:].any()
    assert (factors(references(lamp=0) + panel(lamp=0)).mask == Mask.WEAK).all()


def test_spots_give_a_mean_and_a_spread(factors):
    spots = [each for spot, near in enumerate((3.0, 3.5, 4.0)) for each in panel(near, spot=spot)]
    result = factors(references() + spots, spots=3)
    assert np.allclose(result.reflectance[0, 1], 3.5, rtol=1e-4)
    assert np.allclose(result.spread[0].T, [0, 0.5], atol=1e-4)


def test_what_was_planned_and_not_read_is_missing(factors):
    planned = {"objects": (Sample(name="panel"), Sample(name="never")), "spots": 2}
    result = factors(references() + panel() + panel(spot=1)[:1], **planned)
    assert result.mask[..., 0].tolist() == [[Mask.MISSING, 0], [Mask.MISSING] * 2]
    assert np.array_equal(np.isnan(result.reflectance), result.mask > 0)
    for absent in (0, 2):  # the dark, then the white, that the 120° reading needs
        kept = [each for index, each in enumerate(references()) if index != absent]
        assert factors(kept + panel()).mask[0, :, 0].tolist() == [0, Mask.MISSING]


def test_radiance_needs_no_dark_or_exposure(factors):
    def radiance(role, angle, level):
        return Reading(role, "panel", Position(geometry=Geometry(angle)), exposure_s=angle), np.full(
            451, level, "f4"
        )

    entries = [radiance(Role.WHITE, angle, 0.02) for angle in ANGLES]
    entries += [radiance(Role.OBJECT, 120.0, np.nan), radiance(Role.OBJECT, 25.0, 0.01)]
    result = factors(entries, signal="radiance", dtype="float32", saturation=np.inf, spectra={})
    assert np.allclose(result.reflectance[0, 0], 0.5)
    assert result.mask[0, :, 0].tolist() == [0, Mask.MISSING]
    assert "no certificate" in result.record.notes[-1]


def test_an_imported_table_keeps_its_grid_and_values(factors):
    values = np.linspace(0, 4, 451, dtype="f4")
    entries = [
        (Reading(Role.OBJECT, "panel", Position(geometry=Geometry(angle))), values) for angle in ANGLES
    ]
    result = factors(entries, signal="reflectance", dtype="float32")
    assert np.array_equal(result.reflectance[0, 0], values)


def test_the_grid_never_passes_the_certificate(factors):
    narrow = {"white": Spectra(("tile",), np.array([400.0, 700]), np.full((1, 2), 0.9))}
    assert factors(references() + panel(), spectra=narrow).wavelengths_nm[[0, -1]].tolist() == [400, 700]
    with pytest.raises(InputError, match="Nothing is extrapolated"):
        factors(references() + panel(), wavelength_grid(380, 780, 10), spectra=narrow)


def test_a_scan_without_panels_is_refused(factors):
    with pytest.raises(InputError, match="no reading of a panel"):
        factors(references())


def test_a_retakes_white_does_not_vouch_for_older_readings(factors):
    sagged = references() + panel(lamp=38_000, time_s=50) + references(Role.CLOSING_WHITE, 36_400, 100)
    retake = panel(target="other", time_s=110) + references(Role.CLOSING_WHITE, time_s=120)
    assert (factors(sagged + retake).mask[0] == Mask.DRIFT).all()


def test_a_retake_has_its_own_date(factors):
    retake = references(time_s=86_400.0, round=1) + panel(time_s=86_460.0, round=1)
    result = factors(references() + panel() + retake, started="1970-01-01T00:00:00+00:00")
    assert result.dates == ("1970-01-02T00:01:00+00:00",)
