"""A stage is one function: typed settings and input folders in, one output folder out."""

from collections.abc import Sequence
from importlib import import_module
from inspect import signature
from pathlib import Path

from crisisflow.errors import InputError, unknown
from crisisflow.files import new_folder, read_json

_DATA = ("text", "data")
_MODELS = (*_DATA, "models", "stages/model_step.py")
_METRICS = tuple(f"evaluation/{name}.py" for name in ("answers", "metrics", "ranking", "rates"))
_FITTING = (*_MODELS, *_METRICS, "stages/scoring.py", "stages/fitting.py")
_EXAMPLES = ("stages/examples.py", "report/settings.py")
_PROMOTION = ("stages/promotion.py", "stages/scoring.py", "report/model_card.py")
_ANSWERS = "stages/kept_answers.py"

STAGES = {
    "ingest": _DATA,
    "split": _DATA,
    "audit": (*_DATA, "audit"),
    "augment": _DATA,
    "embed": _MODELS,
    "tune": (*_FITTING, "tuning"),
    "train": _FITTING,
    "evaluate": (*_FITTING, "evaluation/curves.py", *_EXAMPLES, _ANSWERS),
    "robustness": (*_DATA, "evaluation", _ANSWERS),
    "report": (*_DATA, "report", "evaluation/comparison.py", _ANSWERS),
    "register": (*_MODELS, "evaluation", *_PROMOTION),
}
"""Each stage, and the code beside its own file that its output depends on."""


def run_stage(name: str, settings: object, inputs: Sequence[Path], out: Path) -> None:
    """`out` appears only when the stage has finished."""
    if name not in STAGES:
        raise unknown("stage", name, STAGES)
    stage = import_module(f"{__package__}.{name}").run
    first, *folders, _ = signature(stage).parameters.values()
    if len(inputs) != len(folders) or not all(path.is_dir() for path in inputs):
        expected = ", ".join(folder.name for folder in folders) or "none"
        found = ", ".join(f"{path}{'' if path.is_dir() else ' (missing)'}" for path in inputs)
        raise InputError(
            f"The stage {name} reads these folders: {expected}. Found: {found or 'none'}."
        )
    parsed = first.annotation.parse(settings)
    with new_folder(out) as draft:
        stage(parsed, *inputs, draft)


def step_settings(step: Path) -> object:
    try:
        return read_json(step)["settings"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{step} is not a step's file. `crisisflow plan` writes those.") from None
