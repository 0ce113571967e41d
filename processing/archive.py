"""Reprocessing many scans, here or on a Dask cluster that shares their file system."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from ..base import FilePath, InputError, SpectrarigError, install_advice
from ..base.text import slug
from ..base.threads import Progress, no_progress
from ..storage import ImageResult, open_result, open_scan, read_model
from ..storage.hdf5 import file_kind
from ..storage.painting_records import ImageRecord, MadeFrom
from .pipeline import Recipe, write_results


class Outcome(NamedTuple):
    """A scan is "skipped" if all its results were there already, made with the same model and settings."""

    scan: Path
    status: Literal["done", "skipped", "failed"]
    results: tuple[Path, ...] = ()
    error: str = ""
    exit_status: int = 0


def process_archive(
    scans: Sequence[FilePath],
    folder: FilePath,
    recipe: Recipe | None = None,
    *,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Iterator[Outcome]:
    """One outcome for each scan as it finishes; a bad scan does not stop the rest.

    A result is named as its scan, with the object's name added where there are several. `progress` follows
    the result that is being written, except on a cluster.
    """
    paths = list(dict.fromkeys(Path(scan).absolute() for scan in scans))
    for stem, count in Counter(path.stem.casefold() for path in paths).items():
        if count > 1:
            raise InputError(f"{count} scans are named '{stem}', and so would their results be. Rename them.")
    recipe = recipe or Recipe()
    if recipe.spots:
        raise InputError("Spots belong to one painting. Give one scan, and one .h5 file as the output.")
    if isinstance(recipe.model, str | PathLike):
        read_model(recipe.model, "camera")
        recipe = replace(recipe, model=Path(recipe.model).absolute())
    folder = Path(folder).absolute()
    if folder.is_file():
        raise InputError(f"{folder} is a file. Several scans need a folder as their output.")
    if scheduler is None:
        return (_process_one(path, folder, recipe, progress) for path in paths)
    return _on_cluster(scheduler, paths, folder, recipe)


def _process_one(path: Path, folder: Path, recipe: Recipe, progress: Progress = no_progress) -> Outcome:
    try:
        with open_scan(path) as scan:
            if not scan.complete:
                raise InputError(
                    f"{path} is unfinished. Complete it with `resume=True`, or process it alone."
                )
            names = scan.targets() if scan.header.instrument == "camera" else []
            outputs: dict[Path, str | None] = {folder / f"{path.stem}.h5": None}
            if len(names) > 1:
                outputs = {
                    folder / f"{path.stem}-{n}-{slug(name)}.h5": name for n, name in enumerate(names, 1)
                }
            due: dict[FilePath, str | None] = {
                out: name for out, name in outputs.items() if not _is_done(out, recipe.made_from(scan, name))
            }
            if due:
                folder.mkdir(parents=True, exist_ok=True)
                write_results(scan, due, recipe, progress=progress)
    except Exception as error:
        # One scan that trips over something unforeseen must not cost the night's other results.
        return _failure(path, error)
    return Outcome(path, "done" if due else "skipped", tuple(outputs))


def _is_done(output: Path, made_from: MadeFrom) -> bool:
    """A result that is there but damaged, or made otherwise, is an error: nothing is ever overwritten."""
    if not output.exists():
        return False
    if file_kind(output) == "scan":
        raise InputError(f"The result would take the name of the scan {output}. Choose another folder.")
    with open_result(output) as result:
        record = result.record(ImageRecord) if isinstance(result, ImageResult) else result.record
        if record.made_from is None or MadeFrom.model_validate(record.made_from) != made_from:
            raise InputError(
                f"{output} was made from another scan, model or settings, and nothing is ever overwritten. "
                "Choose another folder, or remove it."
            )
        if isinstance(result, ImageResult):
            result.verify()
    return True


def _failure(path: Path, error: Exception) -> Outcome:
    known = error if isinstance(error, SpectrarigError) else SpectrarigError(f"{path}: {error!r}")
    return Outcome(path, "failed", error=str(known), exit_status=known.exit_status)


def _on_cluster(address: str, paths: list[Path], folder: Path, recipe: Recipe) -> Iterator[Outcome]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError(f"`scheduler=` needs Dask. {install_advice('cluster')}") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
    with client:
        # A result takes its name only when whole, so a task whose worker died can simply run again.
        tasks = {client.submit(_process_one, path, folder, recipe, pure=False): path for path in paths}
        for task in as_completed(tasks, loop=client.loop):
            try:
                yield task.result()
            except Exception as error:
                yield _failure(tasks[task], error)
