import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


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
