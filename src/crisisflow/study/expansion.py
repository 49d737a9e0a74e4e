"""The one expansion of a study into steps: folds x variants x seeds."""

import inspect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from crisisflow.errors import InputError
from crisisflow.models.contract import Model
from crisisflow.settings import Settings
from crisisflow.study.fingerprint import code_files, fingerprint
from crisisflow.study.folds import Fold, unfold
from crisisflow.study.settings import Study
from crisisflow.tracking.store import store_key


@dataclass(frozen=True)
class Step:
    """One run of a stage."""

    stage: str
    key: str
    settings: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    """The steps, by name, whose outputs it reads."""
    files: list[Path] = field(default_factory=list)
    """What it reads from outside the pipeline."""

    @property
    def name(self) -> str:
        return f"{self.stage}/{self.key}" if self.key else self.stage

    @property
    def folders(self) -> list[str]:
        """What the stage is given. One that gathers the study gets each earlier stage's whole."""
        if self.key:
            return self.inputs
        return list(dict.fromkeys(name.partition("/")[0] for name in self.inputs))


def expand(study: Study) -> list[Step]:
    """Every step, after those that it reads."""
    file = study.file
    steps = [Step("ingest", "", _plain(file.data), [], file.data.files())]
    # Once for all folds: pinning asks the hub which commit an encoder is at.
    pinned = {name: _plain(each.model.settings.pinned()) for name, each in study.variants.items()}
    folds, held_out = unfold(study.folds, file.data)
    for name, fold in folds:
        steps += _fold_steps(study, name, fold, pinned)

    def every(*stages: str) -> list[str]:
        return [step.name for stage in stages for step in steps if step.stage == stage]

    runs = {
        fold: {name: [f"{fold}-{name}-{seed}" for seed in file.seeds] for name in study.variants}
        for fold, _ in folds
    }
    statistics = file.model_dump(mode="json", include={"metric", "ablations", "bootstrap"})
    statistics |= {"runs": runs, "held_out": held_out}
    steps.append(Step("robustness", "", statistics, every("evaluate")))
    report = {"study": file.name, "runs": runs, "store": store_key(), **_plain(file.report)}
    steps.append(Step("report", "", report, every("audit", "tune", "evaluate", "robustness")))

    name, count = Counter(step.name.lower() for step in steps).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two steps would be named {name}. Change a fold, variant or seed.")
    return steps


def _fold_steps(
    study: Study, name: str, fold: Fold, pinned: dict[str, dict[str, Any]]
) -> Iterator[Step]:
    file, edits, edit_files = study.file, _plain(fold.augment), fold.augment.files()
    split = Step("split", name, _plain(fold.split), ["ingest"])
    if fold.augment_first:
        split = replace(split, settings=split.settings | {"augment_first": edits}, files=edit_files)
        edits = edits | {"factor": 1}
    augment = Step("augment", name, edits, [split.name], edit_files)
    audit = Step("audit", name, {"similarity": fold.split.similarity}, [split.name])
    yield from (split, audit, augment)
    earlier = {"data": _plain(file.data), "split": split.settings, "augment": edits}

    for variant_name, variant in study.variants.items():
        model, settings, key = variant.model, pinned[variant_name], f"{name}-{variant_name}"
        shared = {setting: settings[setting] for setting in sorted(model.settings.shared)}
        embed = Step(
            "embed",
            key,
            {"model": model.name, "settings": shared},
            [augment.name],
            [*model.settings.files(), *_own_code(model)],
        )
        tags = {
            "fold": name,
            "variant": variant_name,
            "code": fingerprint([*code_files("train"), *_own_code(model)]),
            "about": file.data.about,
            "leaky": str(fold.augment_first).lower(),
        }
        fitting = {"model": model.name, "settings": settings, "study": file.name, "params": earlier}
        title = variant_name if name == "main" else f"{name} · {variant_name}"
        search = {"tune": _plain(variant.tune), "fixed": variant.fixed, "metric": file.metric}
        search |= {"run_name": f"{title} · search", "tags": tags | {"kind": "search"}}
        tune = Step("tune", key, fitting | search, [augment.name, embed.name])
        yield from (embed, tune)
        for seed in file.seeds:
            run = {"run_name": f"{title} · seed {seed}", "tags": tags | {"kind": "training"}}
            inputs = [augment.name, embed.name, tune.name]
            train = Step("train", f"{key}-{seed}", fitting | run | {"seed": seed}, inputs)
            yield train
            yield Step("evaluate", train.key, {"store": store_key()}, [split.name, train.name])


def _plain(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json")


def _own_code(model: Model[Any]) -> list[Path]:
    """The file that defines a model, which may lie in another package."""
    return [Path(inspect.getfile(type(model)))]
