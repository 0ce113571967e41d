import os
from contextlib import contextmanager
from pathlib import Path

import pytest
import tomli_w
from hypothesis import settings
from hypothesis.internal.conjecture import providers

# The tests already fill every core, and the threads of a linear-algebra library would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A fault of our own is to fail a test with its traceback.
os.environ["SPECTRARIG_DEBUG"] = "1"

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# Hypothesis also draws on the constants in whichever modules are loaded, so a seeded test's cases would depend on
# the tests that ran before it. It has no setting for that.
providers.is_local_module_file = lambda path: False


@pytest.fixture(scope="session")
def reference_data():
    """The folder of third-party measurements, which is not part of the project."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SPECTRARIG_REFERENCE_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip(f"no reference data at {folder}; set SPECTRARIG_REFERENCE_DATA")
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Returns what it printed, and checks its exit status."""
    from spectrarig.app.cli import main

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert (ending.value.code or 0) == status, printed.out + printed.err
        return printed.out + printed.err

    return run


@pytest.fixture(scope="session")
def write_plan():
    """Write a plan and its simulated rig into a folder. Keywords replace the plan's keys, `rig` the rig's;
    None removes one."""

    def write(folder, instrument="camera", *, rig=None, **plan):
        simulated = {"driver": "simulated"}
        if instrument == "camera":
            base_rig = {
                "camera": simulated | {"width_px": 192, "height_px": 128},
                "wheel": simulated,
                "filters": [
                    {"name": f"{370 + 60 * n}nm", "slot": n, "wavelength_nm": 370 + 60 * n}
                    for n in range(1, 6)
                ],
            }
            base = {
                "chart": {"reference": "colorchecker"},
                "objects": ["canvas"],
                "references": {"dark_frames": 2},
            }
        else:
            base_rig = {"spectrometer": simulated, "stage": simulated}
            base = {"angles": ["45as15", "45as45", "45as110"], "panels": ["metallic-01", "pearl-01"]}
        files = {
            "rig": base_rig | {"shutter": simulated} | (rig or {}),
            "plan": {"rig": "rig.toml"} | base | plan,
        }
        for name, keys in files.items():
            stated = {key: value for key, value in keys.items() if value is not None}
            (folder / f"{name}.toml").write_text(tomli_w.dumps(stated), "utf-8")
        return folder / "plan.toml"

    return write


@pytest.fixture
def unchanged():
    """A `with` block that fails if anything in the folder is added, removed or altered."""

    @contextmanager
    def watch(folder):
        def contents():
            return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

        before = contents()
        yield
        assert contents() == before

    return watch


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """The demo's output, made once however many processes share the tests. Do not change it."""
    from filelock import FileLock

    from spectrarig.app.demo import run_demo

    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "spectrarig-demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            run_demo(folder)
    return folder
