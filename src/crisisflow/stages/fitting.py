"""Training one model with its progress shown: shared by the stage and by `crisisflow train`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crisisflow.console import say
from crisisflow.data.posts import Posts
from crisisflow.models.contract import Model, OnEpoch
from crisisflow.stages.scoring import flat_scores, score_targets


def fit_and_validate(
    model: Model[Any],
    train: Posts,
    validation: Posts,
    prepared: Path,
    seed: int,
    on_epoch: OnEpoch = lambda epoch, scores: None,
) -> None:
    def show(epoch: int, scores: Mapping[str, float]) -> None:
        say(f"Epoch {epoch}: {_line(scores)}")
        on_epoch(epoch, scores)

    model.fit(train, validation, prepared, seed, show)
    scores = score_targets(model, validation, model.predict_targets(validation.texts))
    model.training["validation"] = summary = flat_scores(model, scores, "summary")
    say(f"On {len(validation):,} validation posts: {headline(summary)}")


def headline(summary: Mapping[str, float]) -> str:
    shown = ("accuracy", "macro_f1")
    return _line({name: value for name, value in summary.items() if name.endswith(shown)})


def _line(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
