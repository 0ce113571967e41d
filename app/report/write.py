"""Choosing and writing the report for any of our files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ...base import FilePath, InputError, new_file, require_new
from ...base.threads import Progress, no_progress
from ...processing.analysis.maps.records import map_record
from ...processing.imaging.accuracy import Viewing
from ...processing.pipeline import process
from ...processing.quality.judging import Verdict, VerdictInput, judge
from ...processing.quality.limits import load_limits
from ...processing.verdicts import Rectangle, choose_viewing, open_input, verify
from ...spectra import Illuminant
from ...storage import AngleResult, identify, open_image_result, open_result, read_model
from .maps import maps_page
from .painting import camera_model_page, image_result_page


def write_report(
    path: FilePath,
    output: FilePath,
    *,
    limits: FilePath | None = None,
    model: FilePath | None = None,
    object_name: str | None = None,
    edges: Sequence[Rectangle] = (),
    illuminant: Illuminant | None = None,
    observer_deg: int | None = None,
    progress: Progress = no_progress,
) -> None:
    """An HTML page or, for a painting's verdict, JSON.

    A scan is processed on the way, beside `output`, with `model` if that is given.
    Every colour in it is under `illuminant` and `observer_deg`. The other options are those of `verify`.
    """
    suffix = require_new(output).suffix.lower()
    if suffix not in (".html", ".htm", ".json"):
        raise InputError(
            f"A report is a page or a verdict, and {output} is neither. End it in .html or .json."
        )
    if suffix == ".json":
        verdict = verify(
            path,
            limits,
            model=model,
            object_name=object_name,
            edges=edges,
            illuminant=illuminant,
            observer_deg=observer_deg,
            progress=progress,
        )
        text = json.dumps(verdict.to_json(), indent=2, ensure_ascii=False)
    elif identify(path).instrument != "camera":
        if limits or model or object_name or edges:
            raise InputError(
                f"{path} holds coatings. Leave out `limits=`, `model=`, `object_name=` and `edges=`."
            )
        with _as_result(path, output, progress=progress) as source:
            text = _coatings_page(source, illuminant, observer_deg)
    elif page := _maps_page(path):
        if limits or model or object_name or edges or illuminant or observer_deg:
            raise InputError(f"{path} holds maps, whose report takes no options. Leave them out.")
        text = page
    else:
        viewing, loaded = choose_viewing(illuminant, observer_deg), load_limits(limits)
        with _as_result(path, output, model, object_name, progress) as source:
            judged = open_input(source, model if source == path else None, object_name, edges, progress)
            text = _painting_page(source, judged, judge(judged, loaded, viewing), viewing)
    with new_file(output) as partial:
        partial.write_text(text, "utf-8")


@contextmanager
def _as_result(
    path: FilePath,
    output: FilePath,
    model: FilePath | None = None,
    object_name: str | None = None,
    progress: Progress = no_progress,
) -> Iterator[FilePath]:
    """A model or result as it is, or a scan's result. That may not fit the system's folder for temporary files."""
    if identify(path).kind != "scan":
        yield path
        return
    with TemporaryDirectory(prefix=".spectrarig-", dir=Path(output).parent) as folder:
        result = Path(folder, "result.h5")
        process(path, result, model=model, object_name=object_name, progress=progress)
        yield result


def _painting_page(path: FilePath, judged: VerdictInput, verdict: Verdict, viewing: Viewing) -> str:
    if judged.picture is None:
        return camera_model_page(judged, verdict, viewing)
    with open_image_result(path) as result:
        return image_result_page(result, judged, verdict, viewing)


def _maps_page(path: FilePath) -> str | None:
    if identify(path).kind != "result":
        return None
    with open_image_result(path) as result:
        record = map_record(result)
        return maps_page(result, record) if record else None


def _coatings_page(path: FilePath, illuminant: Illuminant | None, observer_deg: int | None) -> str:
    from .coatings import angle_model_page, angle_result_page

    if identify(path).kind == "model":
        return angle_model_page(read_model(path), illuminant=illuminant, observer_deg=observer_deg)
    with open_result(path) as result:
        assert isinstance(result, AngleResult)
        return angle_result_page(result, illuminant=illuminant, observer_deg=observer_deg)
