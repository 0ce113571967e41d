import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectrarig.acquisition import capture
from spectrarig.processing import colour_travel, flop_index, predict_angles, select_angles, verify_panels
from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.simulators import GoniometerBench
from spectrarig.simulators.coatings import coating_named, paper_panels
from spectrarig.spectra import InputError, to_lab, wavelength_grid
from spectrarig.spectra.datasets import colour_science
from spectrarig.storage import Mask, Sample, open_result, write_angle_result

ASTM = [25, 90, 120]
SIX = ["45as110", "45as75", "45as45", "45as25", "45as15", "45as-15"]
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
        ((30, 60, 110), Tolerances(delta_flop=1), "fail", "less flop (Δ flop index -1.44, limit -1)"),
    ],
)
def test_a_verdict_names_the_angle_and_direction(measure, lightnesses, tolerances, status, reason):
    verification = verify_panels(measure({"m": MASTER, "p": grey(*lightnesses)}, ASTM), "m", tolerances)
    assert [(each.status, each.reason, each.predicted) for each in verification.verdicts] == [
        (status, reason, False)
    ]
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
    [verdict] = verify_panels(measure({"p": MASTER[1:]}, ASTM[1:]), master, LOOSE).verdicts
    assert (verdict.status, verdict.reason) == ("invalid", "missing at 45as110")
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
        assert all(each.predicted for each in verification.verdicts)
        assert verification.verdicts[0].reason == "within limits; rests on predicted values"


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
        ("[at.110]\ndelta_e = 1", "ambiguous. Write 45as110 for 110° from specular, or 45as25"),
        ("angles = [-15]\n[limits]\ndelta_e = 1", "ambiguous"),
        ("angles = ['45as15', '45as45']\n[at.45as15]\ndelta_e = 1", "45as45 under angles, but set no limit"),
        ("[limits]\nmetamerism = 1", "needs a second light"),
        ("[limits]\ndelta_e = 1\nweights = [2, 1, 1]", "go together"),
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


def test_each_spot_is_judged(measure, tmp_path):
    both = measure({"m": MASTER, "p": MASTER}, ASTM)
    spots = np.stack([both.values] * 3, axis=-1)
    spots[1, 1, :, 1:] *= [1.2, 0.8]
    write_angle_result(tmp_path / "r.h5", replace(both, spots=spots))
    verification = verify_panels(tmp_path / "r.h5", "m", LOOSE)
    assert verification.differences["delta_e"].max() < 1e-4
    assert verification.verdicts[0].reason.startswith("darker at 45as45 (spot 3, ΔE*ab 5.45")
    assert not verify_panels(replace(both, spread=spots.std(axis=-1)), "m", LOOSE).passed


def test_an_undecided_panel_is_settled_by_its_plan(measure, dense):
    model = select_angles(dense, 3, folds=2)
    paints, limits = {"m": PAINT, "p": PAINT.batch(1, 1)}, Tolerances(angles=SIX, limits={"delta_e": 2})
    first = verify_panels(measure(paints, model.details["plan"]), "m", limits, model=model)
    assert first.status == "undecided" and not first.passed
    assert first.verdicts[0].settle_at[0].label in first.verdicts[0].reason
    angles, panels = first.settling_plan()
    assert panels == ["m", "p"]
    master = measure({"m": PAINT})  # Its name, like that of a scan in another folder, is the panels' too.
    alone = measure({"p": paints["p"]}, model.details["plan"])
    assert verify_panels(alone, master, limits, model=model).settling_plan()[1] == ["p"]
    assert verify_panels(measure(paints, angles), "m", limits, model=model).passed


@pytest.mark.parametrize("n_angles", [1, 3, 7])
def test_no_bad_batch_passes_on_predictions(measure, dense, n_angles):
    model, passed = select_angles(dense, n_angles, folds=2), []
    for paint in paper_panels(50)[::3]:
        paints = {"m": paint} | {f"b{seed}": paint.batch(seed, 4) for seed in range(6)}
        truth = verify_panels(measure(paints, SIX), "m", LOOSE).differences["delta_e"].max(axis=1)
        limit = float(np.median(truth))
        limits = Tolerances(angles=SIX, limits={"delta_e": limit})
        verdicts = verify_panels(
            measure(paints, model.details["selected"]), "m", limits, model=model
        ).verdicts
        passed += [
            worst / limit for worst, each in zip(truth, verdicts, strict=True) if each.status == "pass"
        ]
    assert max(passed, default=0) <= 1.05
    assert len(passed) >= (24 if n_angles == 7 else 0)


def test_a_prediction_of_unknown_uncertainty_never_passes(measure):
    both = measure({"m": MASTER, "p": MASTER}, ASTM)
    both.origin[1, 0] = 1
    [verdict] = verify_panels(both, "m", LOOSE).verdicts
    assert (verdict.status, [each.label for each in verdict.settle_at]) == ("undecided", ["45as110"])


def test_no_white_after_a_panel_leaves_it_undecided(measure):
    both = measure({"m": MASTER, "p": MASTER, "q": MASTER}, ASTM).noting(drift_unknown=("q",))
    assert [each.status for each in verify_panels(both, "m", LOOSE).verdicts] == ["pass", "undecided"]


@pytest.mark.parametrize(
    ("formula", "method", "options"), [("cmc", "CMC", {"l": 1.4, "c": 1}), ("din99", "DIN99", {})]
)
def test_the_formulas_of_colour_science(measure, formula, method, options):
    both = measure({"m": PAINT, "p": PAINT.batch(1, 9)}, ASTM)
    limits = Tolerances(formula=formula, limits={"delta_e": 1}, cmc=(options.get("l", 2), 1))
    expected = colour_science().delta_E(
        *to_lab(both.values, both.wavelengths_nm, "D65", 10), method, **options
    )
    with colour_science().domain_range_scale("1"):
        assert verify_panels(both, "m", limits).differences["delta_e"][0] == pytest.approx(expected)


def test_weights_the_mean_and_the_warning_band(measure):
    both = measure({"m": MASTER, "p": grey(31, 61, 124)}, ASTM).noting(
        objects=(Sample(name="p", batch="L7"),)
    )
    weighted = {"formula": "weighted", "limits": {"delta_e": 1.1}, "at": {"45as15": {"weights": (4, 1, 1)}}}
    [verdict] = verify_panels(both, "m", Tolerances(**weighted, warn_at=0.8)).verdicts
    assert (verdict.status, verdict.lot) == ("pass", "L7")
    assert (verdict.checks[1].status, verdict.checks[1].figure) == ("warn", pytest.approx(1))
    [verdict] = verify_panels(both, "m", Tolerances(mean_delta_e=1.5)).verdicts
    assert verdict.reason == "off over all angles (mean ΔE*ab 2.00, limit 1.5)"


def test_a_master_on_another_grid_is_named(measure):
    panels = measure({"p": PAINT}, ASTM, wavelength_grid(400, 700, 10))
    verification = verify_panels(panels, measure({"old": PAINT}, ASTM, wavelength_grid(380, 780, 5)), LOOSE)
    assert verification.differences["delta_e"].max() < 0.1
    assert "The master 'old'" in verification.notes[0]
    for first_nm, last_nm in ((420, 780), (500, 600)):
        with pytest.raises(InputError, match="The master 'old'"):
            verify_panels(panels, measure({"old": PAINT}, ASTM, wavelength_grid(first_nm, last_nm, 5)), LOOSE)


def test_a_stored_result_keeps_its_verdicts_and_its_master(measure, tmp_path):
    angles = ["15as-15", "45as25", "45as25az90"]
    verification = verify_panels(measure({"m": PAINT, "p": PAINT.batch(1, 30)}, angles), "m", LOOSE)
    write_angle_result(tmp_path / "v.h5", verification.result)
    stored = open_result(tmp_path / "v.h5")
    assert stored.record.verification == verification.record
    assert [each.label for each in stored.master.geometries] == angles
    assert stored.to_xarray().azimuth_deg.values.tolist() == [0, 0, 90]


def test_a_judged_angle_between_the_models_own_is_predicted(measure, model):
    paints, limits = (
        {"m": PAINT, "p": PAINT.batch(1, 1)},
        Tolerances(angles=["45as72"], limits={"delta_e": 2}),
    )
    truth = verify_panels(measure(paints, ["45as72"]), "m", limits).differences["delta_e"]
    verification = verify_panels(measure(paints, model.details["plan"]), "m", limits, model=model)
    assert verification.passed and verification.verdicts[0].predicted
    assert verification.differences["delta_e"] == pytest.approx(truth, abs=0.05)


def test_a_retake_does_not_clear_the_other_panels_of_a_sagging_lamp(write_plan, tmp_path):
    plan, scan = write_plan(tmp_path, "goniometer", panels=["m", "same", "retaken"]), tmp_path / "scan.h5"
    bench = GoniometerBench()
    bench.panels, bench.lamp_drift_per_hour = dict.fromkeys(["m", "same", "retaken"], PAINT), -3
    lit_s = bench.clock.now_s()
    capture(plan, scan, bench=bench)
    assert {each.status for each in verify_panels(scan, "m", LOOSE).verdicts} == {"invalid"}
    sagged = 1 + bench.lamp_drift_per_hour * (bench.clock.now_s() - lit_s) / 3600
    bench.lamp_drift_per_hour, full = 0, bench.light
    bench.light = lambda: sagged * full()
    capture(plan, scan, retake=["m", "retaken"], bench=bench)
    same, retaken = verify_panels(scan, "m", LOOSE).verdicts
    assert (same.status, "drift" in same.reason, retaken.status) == ("invalid", True, "pass")
