"""Choosing and writing the report for any of our files."""

import json
from collections.abc import Sequence

from ...base import FilePath, InputError, new_file, require_new
from ...processing.imaging.writing import Progress
from ...processing.pipeline import as_result
from ...processing.quality.judging import judge
from ...processing.quality.limits import load_limits
from ...processing.quality.verdict import Rectangle, choose_viewing, open_case, verify
from ...spectra import Illuminant
from ...storage import AngleResult, identify, open_image_result, open_result, read_model
from .painting import camera_model_page, image_result_page


def write_report(
    path: FilePath,
    output: FilePath,
    *,
    limits: FilePath | None = None,
    object_name: str | None = None,
    edges: Sequence[Rectangle] = (),
    illuminant: Illuminant | None = None,
    observer_deg: int | None = None,
    progress: Progress | None = None,
) -> None:
    """An HTML page or, for a painting's verdict, JSON. A scan is processed with default settings on the way.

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
            object_name=object_name,
            edges=edges,
            illuminant=illuminant,
            observer_deg=observer_deg,
        )
        text = json.dumps(verdict.to_json(), indent=2, ensure_ascii=False)
    elif identify(path)[1] == "camera":
        viewing, loaded = choose_viewing(illuminant, observer_deg), load_limits(limits)
        with as_result(path, object_name, progress) as source:
            case = open_case(source, None, object_name, edges)
            verdict = judge(case, loaded, viewing)
            if case.picture is None:
                text = camera_model_page(case, verdict, viewing)
            else:
                with open_image_result(source) as result:
                    text = image_result_page(result, case, verdict, viewing)
    elif limits or object_name or edges:
        raise InputError(f"{path} holds coatings. Leave out `limits=`, `object_name=` and `edges=`.")
    else:
        with as_result(path) as source:
            text = _coatings_page(source, illuminant, observer_deg)
    with new_file(output) as partial:
        partial.write_text(text, "utf-8")


def _coatings_page(path: FilePath, illuminant: Illuminant | None, observer_deg: int | None) -> str:
    from .coatings import angle_model_page, angle_result_page

    if identify(path)[0] == "model":
        return angle_model_page(read_model(path))
    with open_result(path) as result:
        assert isinstance(result, AngleResult)
        return angle_result_page(result)
