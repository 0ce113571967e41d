import pytest

from spectrarig.acquisition import Monitor, capture, load_session, make_bench
from spectrarig.instruments import Operator
from spectrarig.storage import open_scan


class Witness(Monitor, Operator):
    """Remembers all it is told, and presses Ctrl-C at the prompt that contains `stop_at`."""

    def __init__(self, bench, stop_at=None):
        self.bench, self.stop_at = bench, stop_at
        self.prompts, self.entries, self.warnings = [], [], []

    def ask(self, request):
        assert not self.bench.shutter_open
        assert self.bench.settings.get("lights", "off") == "off"
        if self.stop_at and self.stop_at in request.text:
            raise KeyboardInterrupt
        self.prompts += [request.target or request.role] * bool(request.role)

    def stored(self, progress):
        self.entries += progress.entries

    def warn(self, message):
        self.warnings.append(message)


@pytest.fixture
def lab(tmp_path, write_plan):
    class Lab:
        scan = tmp_path / "scan.h5"

        def plan(self, *arguments, **changes):
            self.path = write_plan(tmp_path, *arguments, **changes)
            self.bench = make_bench(load_session(self.path))
            return self.bench

        def run(self, stop_at=None, **options):
            witness = Witness(self.bench, stop_at)
            capture(self.path, self.scan, bench=self.bench, operator=witness, monitor=witness, **options)
            return witness

        def readings(self, role=None):
            with open_scan(self.scan) as scan:
                return scan.current(role) if role else scan.readings

    return Lab()
