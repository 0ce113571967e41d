import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from spectrarig.base import InputError, StorageError
from spectrarig.processing.coatings.tolerances import Tolerances
from spectrarig.processing.masters import AngleDifference, Lot, open_masters
from spectrarig.spectra import wavelength_grid
from spectrarig.spectra.geometry import as_geometries
from spectrarig.storage import AngleResult, Check, write_angle_result
from spectrarig.storage.coatings_records import AngleRecord

NM = wavelength_grid(400, 700, 10)
ANGLES = ("45as110", "45as45", "45as15")
LIMITS = Tolerances(limits={"delta_e": 1.0}, at={"45as15": {"delta_l": [-0.5, 2]}})


def grey(name, lightness, angles=ANGLES):
    """A neutral panel with these L* values."""
    values = ((np.array(lightness) + 16) / 116)[None, :, None] ** 3 * np.ones(len(NM))
    zeros = np.zeros(values.shape, np.uint8)
    return AngleResult((name,), as_geometries(angles), NM, values, zeros, zeros[..., 0], AngleRecord())


def lot(number, figure, **fields):
    status = "pass" if abs(figure) <= 1 else "fail"
    check = Check(name="ΔL* 45as15", status=status, figure=figure, limit=np.copysign(1, figure))
    difference = AngleDifference(
        geometry="45as15", delta_l=figure, delta_a=0, delta_b=np.nan, delta_e=abs(figure)
    )
    usual = {"master": "silver", "master_version": 1, "panel": "door", "lot": f"L{number}", "status": status}
    dated = {"date": f"{2000 + number}-01-01T12:00:00+01:00", "fingerprint": str(number)}
    return Lot(**(usual | dated | fields), checks=(check,), differences=(difference,))


@pytest.fixture
def database(tmp_path):
    with open_masters(tmp_path / "masters.db", create=True) as opened:
        opened.add(grey("Silver", [30, 60, 130]), tolerances=LIMITS, operator="Ada")
        yield opened


def test_a_new_version_keeps_the_old_and_its_tolerances(database):
    database.add(grey("panel 9", [31, 61, 131]), "SILVER", note="new flake")
    old, new = database.get("silver", 1), database.get(" Silver")
    assert (old.operator, old.tolerances, new.version, new.tolerances) == ("Ada", LIMITS, 2, LIMITS)
    np.testing.assert_array_equal(old.panel.values, grey("", [30, 60, 130]).values)
    assert (new.panel.names, new.panel.geometries) == (("SILVER",), as_geometries(ANGLES))
    assert [each.version for each in database.masters()] == [2]
    assert [each.note for each in database.versions("silver")] == ["", "new flake"]
    with pytest.raises(InputError, match="Did you mean 'SILVER'"):
        database.get("silvr")
    with pytest.raises(InputError, match="this panel is simulated"):
        database.add(grey("silver", [1, 2, 3]).noting(simulated=True))


def test_a_match_weighs_every_shared_angle(database):
    database.add(grey("solid", [61, 61, 61]))
    database.add(grey("other order", [128, 64, 30, 99], [*ANGLES[::-1], "15as15"]))
    database.add(grey("one angle", [61], ["45as45"]))
    matches = database.match(grey("unknown", [31, 61, 131]))
    assert [each.name for each in matches] == ["Silver", "other order", "solid"]
    np.testing.assert_allclose(
        [each[2:5] for each in matches], [[1, 1, 3], [7 / 3, 3, 3], [100 / 3, 70, 3]], atol=1e-3
    )


def test_a_masked_reading_has_no_part_in_a_master_or_match(database):
    spoilt = grey("spoilt", [30, 60, 130])
    spoilt.mask[0, 2] = 1
    assert database.match(spoilt) == []
    spoilt.mask[:] = 1
    with pytest.raises(InputError, match="masked"):
        database.add(spoilt)


def test_verdicts_are_kept_once_in_order_of_date(database):
    ids = database.record([lot(2, 0.5), lot(1, -0.25), lot(2, 0.5, fingerprint="imported again")])
    history = database.history("silver")
    assert (ids[0], [each.lot for each in history.lots]) == (ids[2], ["L1", "L2"])
    assert (history.series["ΔL* 45as15"].tolist(), history.used.tolist()) == ([-0.25, 0.5], [0.25, 0.5])
    assert database.lot(ids[1]).date == "2001-01-01T11:00:00+00:00"
    with pytest.raises(InputError, match="no master"):
        database.record([lot(3, 0.1), lot(4, 0.1, master="gold")])
    assert len(database.history("silver").lots) == 2


@pytest.mark.parametrize("side", [1, -1])
def test_a_drift_is_warned_of_before_a_lot_fails(database, side):
    noise = np.random.default_rng(1).normal(0, 0.05, 30)
    database.record(lot(number, noise[number]) for number in range(20))
    assert database.history("silver").warnings == []
    database.record(lot(20 + step, side * 0.08 * step + noise[20 + step]) for step in range(10))
    history = database.history("silver")
    assert history.used.max() < 0.8
    assert "within 5 lots" in history.warnings[0].finding
    assert history.control_limits("ΔL* 45as15").upper == pytest.approx(3 * 0.05, rel=0.4)
    database.record([lot(30, side * 1.1)])
    assert "which is beyond its limit" in database.history("silver").warnings[0].finding
    database.add(grey("Silver", [30, 60, 131]))
    database.record([lot(40, 0.1, master_version=2)])
    assert database.history("silver").warnings == []


def test_a_certificate_never_hides_a_failed_panel(cli, database, tmp_path):
    database.record([lot(1, 1.5, lot="<b>7"), lot(2, 0.1, lot="<b>7", panel="bonnet")])
    cli("masters", "certificate", "silver", "<b>7", "--database", database.path, "-o", tmp_path / "c.html")
    page = (tmp_path / "c.html").read_text("utf-8")
    assert "<strong>Fail</strong>" in page
    assert "on this lot: 1 pass" in page
    assert "<b>7" not in page


def test_the_commands(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_angle_result("silver.h5", grey("silver", [30, 60, 130]))
    (tmp_path / "limits.toml").write_text("[limits]\ndelta_e = 1.5\n")
    assert "no database" in cli("masters", "list", status=2)
    assert "folder" in cli("masters", "add", "silver.h5", "--database", "absent/masters.db", status=2)
    assert "version 1" in cli("masters", "add", "silver.h5", "--tolerances", "limits.toml")
    assert "≤ 1.5" in cli("masters", "list", "silver")
    assert json.loads(cli("masters", "match", "silver.h5", "--json"))["silver"][0]["mean_delta_e"] < 1e-4
    assert "No verdict" in cli("masters", "history", "silver", "-o", "empty.html")
    with open_masters("masters.db") as database:
        database.record(lot(number, 0.9) for number in range(6))
    assert "Warning: ΔL* 45as15 has used over 80%" in cli(
        "masters", "history", "silver", "-o", "history.html"
    )
    assert (tmp_path / "history.html").read_text("utf-8").count("<img") == 2


def test_other_files_are_refused_and_left_alone(database, tmp_path, unchanged):
    (tmp_path / "notes.db").write_text("not a database, " * 100)
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE stock (name)")
    (tmp_path / "cut.db").write_bytes(database.path.read_bytes()[:8192])
    with unchanged(tmp_path):
        for name, error in [("notes.db", InputError), ("theirs.db", InputError), ("cut.db", StorageError)]:
            with pytest.raises(error, match=name), open_masters(tmp_path / name, create=True) as opened:
                opened.masters()


def test_two_writers_and_their_kills_lose_nothing_acknowledged(database):
    script = """
import itertools, sys
from spectrarig.processing.masters import Lot, open_masters
with open_masters(sys.argv[1]) as database:
    for number in itertools.count():
        names = [f"{sys.argv[2]} {number} {half}" for half in "ab"]
        database.record(Lot(master="silver", master_version=1, panel="", lot=name, status="pass") for name in names)
        print(*names, sep="\\n", flush=True)
"""
    command = [sys.executable, "-c", script, database.path]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "xy"]
    acknowledged = [writer.stdout.readline() for writer in writers for _ in range(10)]
    for writer in writers:
        writer.kill()
        acknowledged += writer.communicate()[0].splitlines(True)
    stored = [f"{each.lot}\n" for each in database.history("silver").lots]
    assert {line for line in acknowledged if line.endswith(("a\n", "b\n"))} <= set(stored)
    assert len(stored) % 2 == 0


def test_an_unreadable_database_is_not_taken_for_a_full_disk(database, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    with pytest.raises(InputError, match="may not read"), open_masters(database.path):
        pass
