"""A hash of the code that a stage runs, wherever the package is installed."""

import inspect
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import crisisflow
from crisisflow.errors import InputError
from crisisflow.files import file_hash, files_under, value_hash
from crisisflow.models.registry import model_type
from crisisflow.stages import STAGES

PACKAGE = Path(crisisflow.__file__).parent


@cache
def code_files(stage: str) -> list[Path]:
    places = [PACKAGE / part for part in (f"stages/{stage}.py", *STAGES[stage])]
    return [path for place in places for path in source_files(place)]


def model_code(model: type) -> list[Path]:
    """The file that defines a model, which may lie in another package."""
    return [Path(inspect.getfile(model))]


def study_code(models: Iterable[str]) -> str:
    """Of all that a study of these models runs."""
    own = [path for name in models for path in model_code(model_type(name))]
    return fingerprint([*(path for stage in STAGES for path in code_files(stage)), *own])


def source_files(place: Path) -> list[Path]:
    found = files_under(place) if place.is_dir() else [place]
    return [path for path in found if path.suffix in (".py", ".safetensors", ".html", ".css")]


def fingerprint(files: Iterable[Path]) -> str:
    """Of content and order alone, so that it is the same on every machine."""
    return value_hash([_hash(path) for path in files])


def _hash(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"The settings name the file {path}, which is not there. Check the path.")
    return _hash_once(path.resolve(), path.stat().st_mtime_ns)


@cache
def _hash_once(path: Path, modified: int) -> str:
    return file_hash(path)
