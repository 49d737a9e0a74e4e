"""A study's settings file, checked whole before any work."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StrictInt

from crisisflow.data.augmentation import AugmentSettings
from crisisflow.data.source import DataSettings
from crisisflow.data.splits import SplitSettings
from crisisflow.errors import InputError
from crisisflow.models.contract import Model
from crisisflow.models.registry import new_model
from crisisflow.settings import Settings, parse_yaml

LARGEST_SEED = 2**32 - 1


def _plain(name: str) -> str:
    """Names become folders and parts of shell commands."""
    if not (name.isascii() and name.replace("-", "").replace("_", "").isalnum()):
        raise ValueError(f"Expected a name of letters, digits, - and _; found {name!r}.")
    return name


Name = Annotated[str, AfterValidator(_plain)]
Changes = dict[str, Any] | None


class FoldChanges(Settings):
    split: Changes = None
    augment: Changes = None


class StudyFile(Settings):
    name: Name
    data: DataSettings = DataSettings()
    split: SplitSettings = SplitSettings()
    augment: AugmentSettings = AugmentSettings()
    folds: dict[Name, FoldChanges] = Field({"main": FoldChanges()}, min_length=1)
    variants: dict[Name, Changes] = Field(min_length=1)
    seeds: list[Annotated[StrictInt, Field(ge=0, le=LARGEST_SEED)]] = Field([42], min_length=1)


@dataclass(frozen=True)
class Fold:
    split: SplitSettings
    augment: AugmentSettings


@dataclass(frozen=True)
class Study:
    name: str
    data: DataSettings
    folds: dict[str, Fold]
    variants: dict[str, Model[Any]]
    seeds: list[int]


def read_study(path: Path) -> Study:
    if not path.is_file():
        raise InputError(f"Found no {path} here. Go to a study's folder, or `crisisflow init` one.")
    try:
        raw = parse_yaml(path)
        usual_name = "default" if path.stem == "params" else path.stem
        file = StudyFile.parse({"name": usual_name, **raw} if isinstance(raw, dict) else raw)
        folds = {name: _fold(file, name) for name in file.folds}
        variants = {name: _variant(name, changes) for name, changes in file.variants.items()}
    except InputError as error:
        raise InputError(f"In {path}, {error}") from None
    return Study(file.name, file.data, folds, variants, file.seeds)


def _fold(file: StudyFile, name: str) -> Fold:
    changes = file.folds[name]
    split = file.split.model_dump() | (changes.split or {})
    augment = file.augment.model_dump() | (changes.augment or {})
    return Fold(
        SplitSettings.parse(split, f"folds.{name}.split"),
        AugmentSettings.parse(augment, f"folds.{name}.augment"),
    )


def _variant(name: str, changes: Changes) -> Model[Any]:
    settings = dict(changes or {})
    return new_model(str(settings.pop("model", name)), settings, f"variants.{name}")
