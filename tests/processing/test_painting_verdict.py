"""A pass must be earned: spoilt captures, scored against the simulator's truth."""

import json
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from spectrarig.processing import Recipe, Spot, calibrate, process, process_archive, verify
from spectrarig.processing.imaging import patches
from spectrarig.processing.verdicts import ScanVerdicts, check_references
from spectrarig.simulators import Scene, painting
from spectrarig.spectra import InputError
from spectrarig.storage import Mask, open_result, open_scan

from .spoilt_captures import BLIND_SPOTS, CHART, CLOSING, FAULTS, OBJECT, Fault
from .studio import Studio, rewritten, true_spectra


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    return Studio(tmp_path_factory.mktemp("studio"), method="we")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("two bands swapped", "object's bands"),
        ("saved model, imported chart, 60 % light", "colour error"),
        ("reference 20 nm out", "wavelengths"),
        ("chart duller than its reference", "chart's colours"),
        ("no flat, strong vignetting", "even light"),
        ("lamp sags, then one band retaken", "drift"),
        ("object 30 times underexposed", "object's light"),
        ("a shadow on half of one band", "neighbouring bands"),
        ("a tone curve on the object alone", "object's tones"),
        ("object's frames smoothed", "object's noise"),
    ],
)
def test_a_spoilt_capture_fails_and_the_cause_is_named(studio, fault, cause):
    outcome = studio.trial((FAULTS | BLIND_SPOTS)[fault])
    assert outcome.error_de00 > 3
    assert outcome.status == "fail" and cause in outcome.causes


@pytest.fixture(scope="module")
def two_greys(tmp_path_factory):
    strokes = painting((240, 360), detail_px=240)
    grey = Scene(strokes.index, np.broadcast_to(strokes.palette[:, 100:101], strokes.palette.shape).copy())
    return Studio(tmp_path_factory.mktemp("greys"), method="we", scenes={"painting": grey, "another": grey})


@pytest.mark.parametrize("fault", ["bands in reverse order", "wheel stuck for one band"])
def test_a_wrong_filter_shows_in_the_alignment_even_of_a_grey_painting(two_greys, fault):
    assert "filters' order" in two_greys.trial(FAULTS[fault]).causes


def test_a_scans_chart_is_read_once_for_all_its_objects(studio, two_greys, tmp_path, monkeypatch):
    earlier_model, locate = studio.model, Mock(wraps=patches.locate_chart)
    monkeypatch.setattr(patches, "locate_chart", locate)
    (outcome,) = process_archive([two_greys.scan], tmp_path, Recipe(earlier_model))
    assert (len(outcome.results), locate.call_count) == (2, 1)
    with open_scan(two_greys.scan) as scan:
        verdicts = ScanVerdicts(scan, earlier_model)
        assert [verdicts.verdict(name).status for name in scan.targets()] == ["pass", "pass"]
    assert locate.call_count == 2


def test_busy_paint_that_is_out_of_focus_is_warned_of(studio):
    checks = studio.trial(replace(BLIND_SPOTS["object out of focus"], saved_model=True)).verdict.checks
    assert [check.name for check in checks if check.status == "warn"] == ["focus"]


def test_a_clean_capture_passes_and_says_what_it_cannot_reveal(studio):
    outcome = studio.judge(studio.scan, studio.model)
    assert (outcome.status, outcome.verdict.problems) == ("pass", ()) and outcome.error_de00 < 2.5
    assert {check.status for check in outcome.verdict.checks} == {"pass"}
    assert "the object alone dimmed" in outcome.verdict.blind_spots[0]


def test_a_looser_limit_on_drift_leaves_the_objects_checks_in_force(studio, tmp_path):
    studio.trial(Fault((OBJECT, CLOSING), lambda frame: frame.light * (0.5 if frame.is_middle else 1), True))
    (tmp_path / "limits.toml").write_text("[require]\nmax_drift = 1")
    assert "object's bands" in verify(studio.folder / "trial-result.h5", tmp_path / "limits.toml").summary


def test_another_days_figures_are_neither_quoted_nor_plotted(studio, tmp_path, cli):
    outcome = studio.trial(Fault(saved_model=True, dropped=(CHART,)))
    assert (outcome.status, outcome.verdict.accuracy) == ("invalid", None)
    cli("report", studio.folder / "trial-result.h5", "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "holds no chart" in page and "patches" not in page


def test_a_recheck_does_not_quote_a_training_error(studio):
    recheck = studio.trial(Fault(saved_model=True)).verdict.accuracy
    assert recheck.basis == "recheck"
    assert recheck.mean_rmse == pytest.approx(studio.model.record.accuracy.mean_rmse, rel=0.02)


def test_unclipped_glare_is_masked_with_its_skirt(studio):
    assert "masked pixels" in studio.trial(FAULTS["varnish glare"]).causes
    with open_result(studio.folder / "trial-result.h5") as result:
        mask = result.mask[:, :]
    x, y = np.meshgrid(np.linspace(-1, 1, 360), np.linspace(-1, 1, 240))
    added = 1.1 * np.exp(-((x - 0.2) ** 2 + (y - 0.1) ** 2) / 0.45**2)
    is_glare = mask & Mask.GLARE > 0
    assert not (mask & Mask.SATURATED).any()
    assert is_glare[added > 0.15].mean() > 0.9 and is_glare[added < 0.001].mean() < 0.05


def test_references_are_judged_before_the_object_and_the_scan_without_a_result(studio, tmp_path, unchanged):
    dim = Fault((CHART,), lambda frame: 0.7 * frame.light, dropped=(OBJECT, CLOSING))
    model, verdict = check_references(rewritten(studio.scan, tmp_path / "early.h5", dim))
    assert verdict.status == "fail" and "70% as bright" in verdict.problems[0]
    with unchanged(tmp_path):
        # The model keeps its chart's fault, however good the chart of the scan that it is applied to.
        assert verify(studio.scan, model=model).status == "fail"
        assert verify(studio.scan, model=studio.model).status == "pass"


def test_command_json_and_report_list_the_same_checks(studio, tmp_path, cli):
    process(studio.scan, tmp_path / "r.h5", model=studio.model)
    checks = json.loads(cli("verify", tmp_path / "r.h5", "--json"))["checks"]
    printed = cli("verify", tmp_path / "r.h5")
    cli("report", tmp_path / "r.h5", "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text().replace("&#39;", "'")
    assert len(checks) > 15
    for check in checks:
        assert f"\n{check['name']}  " in printed and f"<td>{check['name']}</td>" in page

    # A check that was stored with the result follows the user's limits like any other.
    (tmp_path / "limits.toml").write_text(
        "[require]\nmax_highlight_density = 0.001\nmax_misregistration_px = 0"
    )
    strict = verify(tmp_path / "r.h5", tmp_path / "limits.toml")
    assert (
        strict.summary.startswith("Failed: object's light; misregistration.")
        and "retake" in strict.problems[0]
    )

    under_tungsten = verify(tmp_path / "r.h5", illuminant="A", observer_deg=10)
    assert "A, 10°" in under_tungsten.viewing
    assert under_tungsten.accuracy.mean_de00 != pytest.approx(checks[0]["figure"], rel=0.01)


def test_eight_spots_stand_in_for_a_chart_if_they_agree_and_cover_the_painting(studio, tmp_path, monkeypatch):
    # Guidance changes no verdict here, and would take most of the time.
    monkeypatch.setattr("spectrarig.estimation.spots.guidance.MIN_SPOTS", 99)
    scan, (spots, spectra) = studio.without_chart(studio.scan), studio.probe().values()

    def verdict(name, spots=spots, spectra=spectra, model=studio.model):
        process(scan, tmp_path / f"{name}.h5", model=model, spots=spots, spot_spectra=spectra)
        return verify(tmp_path / f"{name}.h5")

    assert verdict("eight").status == "pass"
    seven = verdict("seven", spots[:7])
    assert seven.status == "invalid" and "Only 7 spots agree" in seven.summary
    dimmed = verdict("dimmed", spectra=replace(spectra, values=spectra.values / 0.8))
    assert "brightness at spots" in dimmed.summary

    alike = [Spot(str(n), spots[0].x + n / 8, spots[0].y, spots[0].radius_px) for n in range(8)]
    on_one_paint = verdict(
        "alike", alike, true_spectra(tmp_path / "eight.h5", studio.bench.scene("object", "painting"), alike)
    )
    assert on_one_paint.status == "invalid" and "from every spot" in on_one_paint.summary

    # To the spots, flare on the model's chart looks like gloss in the probe.
    flared = rewritten(studio.scan, tmp_path / "flared-scan.h5", FAULTS["3 % flare on the chart alone"])
    assert "black level" in verdict("flared", model=calibrate(flared, tmp_path / "m.h5", method="we")).summary


def test_options_that_would_be_ignored_are_refused(studio, tmp_path):
    with pytest.raises(InputError, match="learns from `paints=`"):
        calibrate(studio.scan, tmp_path / "m.h5", method="we", paints="colorchecker")
    with pytest.raises(InputError, match="no frames of a second chart"):
        calibrate(studio.scan, tmp_path / "m.h5", verification="colorchecker")
    with pytest.raises(InputError, match="estimates no spectra"):
        process(studio.scan, tmp_path / "r.h5", bands_only=True, method="we")
