"""The one expansion of a study into steps: folds x variants x seeds."""

import inspect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crisisflow.errors import InputError
from crisisflow.models.contract import Model
from crisisflow.settings import Settings
from crisisflow.study.fingerprint import code_files, fingerprint
from crisisflow.study.settings import Fold, Study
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


def expand(study: Study) -> list[Step]:
    """Every step, after those that it reads."""
    steps = [Step("ingest", "", _plain(study.data), [], study.data.files())]
    # Once for all folds: pinning asks the hub which commit an encoder is at.
    pinned = {name: _plain(model.settings.pinned()) for name, model in study.variants.items()}
    runs = {}
    for name, fold in study.folds.items():
        fold_steps = list(_fold_steps(study, name, fold, pinned))
        runs[name] = [step.key for step in fold_steps if step.stage == "evaluate"]
        steps += fold_steps
    evaluations = [step.name for step in steps if step.stage == "evaluate"]
    steps.append(Step("report", "", {"study": study.name, "runs": runs}, evaluations))

    name, count = Counter(step.name.lower() for step in steps).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two steps would be named {name}. Change a fold, variant or seed.")
    return steps


def _fold_steps(
    study: Study, fold_name: str, fold: Fold, pinned: dict[str, dict[str, Any]]
) -> Iterator[Step]:
    split = Step("split", fold_name, _plain(fold.split), ["ingest"])
    augment = Step("augment", fold_name, _plain(fold.augment), [split.name], fold.augment.files())
    yield from (split, augment)
    earlier = {"data": _plain(study.data), "split": split.settings, "augment": augment.settings}

    for variant, model in study.variants.items():
        settings = pinned[variant]
        shared = {key: settings[key] for key in sorted(model.settings.shared)}
        embed = Step(
            "embed",
            f"{fold_name}-{variant}",
            {"model": model.name, "settings": shared},
            [augment.name],
            [*model.settings.files(), *_own_code(model)],
        )
        yield embed
        code = fingerprint([*code_files("train"), *_own_code(model)])
        tags = {"fold": fold_name, "variant": variant, "code": code, "about": study.data.about}
        where = "" if fold_name == "main" else f"{fold_name} · "
        for seed in study.seeds:
            run = {"study": study.name, "run_name": f"{where}{variant} · seed {seed}"}
            train = Step(
                "train",
                f"{embed.key}-{seed}",
                {"model": model.name, "settings": settings, "seed": seed}
                | {**run, "params": earlier, "tags": tags},
                [augment.name, embed.name],
            )
            yield train
            yield Step("evaluate", train.key, {"store": store_key()}, [split.name, train.name])


def _plain(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json")


def _own_code(model: Model[Any]) -> list[Path]:
    """The file that defines a model, which may lie in another package."""
    return [Path(inspect.getfile(type(model)))]
