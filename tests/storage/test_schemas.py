"""The keys of every stored record are written down, so that renaming a field cannot quietly break users' files.

To add optional keys to the list, run this file: python tests/storage/test_schemas.py
"""

from pathlib import Path

import pytest

from spectrarig.processing.analysis.maps import records as map_records
from spectrarig.processing.masters import Lot
from spectrarig.storage import ScanHeader
from spectrarig.storage.coatings_records import AngleModelRecord, AngleRecord, InstrumentCheck
from spectrarig.storage.painting_records import CameraModelRecord, ImageRecord
from spectrarig.storage.records import Parent, Record

LISTED = Path(__file__).with_name("stored-keys.txt")
RECORDS = {
    "scan": ScanHeader,
    "camera model": CameraModelRecord,
    "angle model": AngleModelRecord,
    "picture": ImageRecord,
    "angle result": AngleRecord,
    "parent": Parent,
    "lot": Lot,
    "instrument check": InstrumentCheck,
    **{
        f"map {each.model_fields['analysis'].default}": each
        for each in map_records.MapRecord.__subclasses__()
    },
}


def records_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return [annotation]
    return [record for part in getattr(annotation, "__args__", ()) for record in records_in(part)]


def objects(record, path):
    """Each JSON object by its path, with its keys. A key that a file may lack ends in a question mark."""
    fields = {name: field for name, field in record.model_fields.items() if not field.exclude}
    found = {path: [name if field.is_required() else f"{name}?" for name, field in fields.items()]}
    for name, field in fields.items():
        for inner in records_in(field.annotation):
            found |= objects(inner, f"{path}.{name}")
    return found


def current():
    return {path: keys for kind, record in RECORDS.items() for path, keys in objects(record, kind).items()}


@pytest.mark.parametrize("kind", RECORDS)
def test_files_with_the_listed_keys_can_still_be_read(kind):
    lines = (line.split(": ") for line in LISTED.read_text().splitlines())
    listed = {path: keys.split() for path, keys in lines if path.partition(".")[0] == kind}
    assert listed
    now = current()
    for path, keys in listed.items():
        gone = {key.rstrip("?") for key in keys} - {key.rstrip("?") for key in now.get(path, ())}
        newly_required = {key for key in now.get(path, ()) if not key.endswith("?")} - set(keys)
        assert not gone | newly_required, (
            f"{path}: this needs a new format version, and an upgrade from the last"
        )


if __name__ == "__main__":
    LISTED.write_text("".join(f"{path}: {' '.join(keys)}\n" for path, keys in current().items()))
