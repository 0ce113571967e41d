import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.processing import colour_travel, flop_index, predict_angles, verify_panels
from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.simulators.coatings import coating_named
from spectrarig.spectra import InputError
from spectrarig.storage import Mask

ASTM = [25, 90, 120]
LOOSE = Tolerances(limits={"delta_e": 2})
PAINT = coating_named("metallic-41")


def grey(*lightnesses):
    return ((np.array(lightnesses)[:, None] + 16) / 116) ** 3


MASTER = grey(30, 60, 120)


def test_the_flop_index(measure):
    assert colour_travel(measure({"a": MASTER}, ASTM)).flop_index[0] == pytest.approx(11.74, abs=0.005)
    assert flop_index(49.9, 50, 50) == 0
    assert np.isnan(colour_travel(measure({"a": MASTER}, [25, 95, 120])).flop_index[0])


@pytest.mark.parametrize(
    ("lightnesses", "tolerances", "status", "reason"),
    [
        ((30, 61.9, 120), LOOSE, "pass", "within limits"),
        ((27, 60, 120), LOOSE, "fail", "darker at 45as110 (ΔE*ab 3.00, limit 2)"),
        (
            (33, 60, 125),
            LOOSE,
            "fail",
            "lighter at 45as15 (ΔE*ab 5.00, limit 2) and out at 1 more of 3 angles",
        ),
        (
            (30, 60, 125),
            Tolerances(limits={"delta_e": 2}, at={"45as15": {"delta_e": 6}}),
            "pass",
            "within limits",
        ),
        (
            (29, 61, 120),
            Tolerances(limits={"delta_l": [-0.5, 2]}),
            "fail",
            "darker at 45as110 (ΔL* -1.00, limit -0.5)",
        ),
        ((30, 60, 110), Tolerances(delta_flop=1), "fail", "less flop (Δ index -1.44, limit -1)"),
    ],
)
def test_a_verdict_names_the_angle_and_direction(measure, lightnesses, tolerances, status, reason):
    verification = verify_panels(measure({"m": MASTER, "p": grey(*lightnesses)}, ASTM), "m", tolerances)
    assert verification.verdicts == [("p", status, reason, False)]
    assert verification.passed == (status == "pass")


@given(st.integers(0, 1000))
def test_the_differences_add_up_to_delta_e(measure, seed):
    both = measure({"m": coating_named(f"pearl {seed}"), "p": coating_named(f"pearl {seed + 1}")}, ASTM)
    found = verify_panels(both, "m", LOOSE).differences
    for parts in ("lab", "lch"):
        assert sum(found[f"delta_{part}"] ** 2 for part in parts) == pytest.approx(found["delta_e"] ** 2)


def test_more_blue_light_is_bluer(measure):
    both = measure({"m": MASTER, "p": MASTER}, ASTM)
    both.reflectance[1, 1, both.wavelengths_nm < 500] *= 1.2
    assert verify_panels(both, "m", LOOSE).verdicts[0].reason.startswith("bluer at 45as45")


@pytest.mark.parametrize("fault", [Mask.SATURATED, Mask.MISSING, Mask.WEAK, Mask.DRIFT, Mask.UNFAMILIAR])
@pytest.mark.parametrize("row", [0, 1])
def test_a_fault_in_the_panel_or_the_master_never_passes(measure, fault, row):
    both = measure({"m": MASTER, "p": MASTER}, ASTM)
    both.mask[row, 2, 9] = fault
    [verdict] = verify_panels(both, "m", LOOSE).verdicts
    assert verdict.status == "invalid"
    assert verdict.reason == f"{'' if row else 'the master is '}{fault.name.lower()} at 45as15"


def test_an_absent_angle_or_an_unmasked_gap_is_invalid_but_a_weak_end_is_not(measure):
    master = measure({"m": MASTER}, ASTM)
    assert verify_panels(measure({"p": MASTER[1:]}, ASTM[1:]), master, LOOSE).verdicts[0][1:3] == (
        "invalid",
        "missing at 45as110",
    )
    panel = measure({"p": MASTER}, ASTM)
    panel.reflectance[..., 0] = np.nan
    assert verify_panels(panel, master, LOOSE).verdicts[0].status == "invalid"
    panel.mask[..., 0] = Mask.WEAK
    assert verify_panels(panel, master, LOOSE).passed


def test_the_models_error_cancels_and_the_verdict_says_that_it_is_predicted(measure, model):
    chosen, master = model.details["selected_deg"], measure({"m": PAINT})
    paints = {"same": PAINT, "near": PAINT.batch(1, 1)}
    truth = verify_panels(measure(paints), master, LOOSE).differences["delta_e"]
    for panels in (measure(paints, chosen), predict_angles(measure(paints, chosen), model)):
        verification = verify_panels(panels, master, LOOSE, model=model)
        assert verification.differences["delta_e"] == pytest.approx(truth, abs=0.25)
        assert all(each.predicted and "rests on predicted" in each.reason for each in verification.verdicts)


def test_an_unfamiliar_panel_can_fail_on_its_measurements_but_never_pass(measure, model):
    zigzag = np.array([0.1, 2, 0.1, 2, 0.1, 2, 0.1])[:, None]
    short = measure({"m": zigzag, "same": zigzag, "other": 2 * zigzag}, model.details["selected_deg"])
    same, other = verify_panels(short, "m", LOOSE, model=model).verdicts
    assert (same.status, other.status, other.predicted) == ("invalid", "fail", False)


def test_the_table_keeps_names_as_text(measure, tmp_path):
    verify_panels(measure({"m": MASTER, "=1+1": grey(27, 60, 120)}, ASTM), "m", LOOSE).write_csv(
        tmp_path / "v.csv"
    )
    rows = list(csv.DictReader((tmp_path / "v.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["panel"], row["angle"], row["within_limits"]) for row in rows[:2]] == [
        ("'=1+1", "45as110", "no"),
        ("'=1+1", "45as45", "yes"),
    ]
    assert (float(rows[0]["L"]), float(rows[0]["delta_l"])) == pytest.approx((27, -3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no limit is set"),
        ("[limits]\ndelta_ee = 1", "Did you mean 'delta_e'"),
        ("[limits]\ndelta_e = -1", "is not a limit"),
        ("[limits]\ndelta_l = [1, 2]", "is not a limit"),
        ("[limits]\ndelta_e = inf", "finite"),
        ("[at.45as25]\ndelta_e = 1", "where the master was not measured"),
        ("[at.45as15]\ndelta_e = 1\n[at.120]\ndelta_e = 2", "one angle twice"),
        ("illuminant = 'D56'\n[limits]\ndelta_e = 1", "not a CIE illuminant"),
    ],
)
def test_bad_tolerances_are_refused(measure, tmp_path, text, message):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        verify_panels(measure({"m": MASTER, "p": MASTER}, ASTM), "m", tmp_path / "t.toml")


def test_the_master_must_be_clear(measure):
    both = measure({"master": MASTER, "p": MASTER}, ASTM)
    with pytest.raises(InputError, match="Did you mean 'master'"):
        verify_panels(both, "mastr", LOOSE)
    with pytest.raises(InputError, match="Say which is the master"):
        verify_panels(both, both, LOOSE)
    assert verify_panels(both, both, LOOSE, master_name="p").master.names == ("p",)
