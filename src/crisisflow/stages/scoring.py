"""A model's scores on labelled posts."""

from collections.abc import Mapping
from typing import Any

from crisisflow.data.posts import Posts, Probabilities
from crisisflow.evaluation.metrics import score
from crisisflow.models.contract import Model


def score_targets(
    model: Model[Any], posts: Posts, by_target: Mapping[str, Probabilities]
) -> dict[str, dict[str, Any]]:
    """For each target, over the posts that are labelled for it."""
    scores = {}
    for target in model.targets:
        rows = posts.labelled(target)
        probabilities = by_target[target.name][rows]
        predicted = model.decide(probabilities, target)
        scores[target.name] = score(target, posts.flags(target)[rows], predicted, probabilities)
    return scores


def flat_scores(model: Model[Any], scores: Mapping[str, Any], part: str) -> dict[str, float]:
    """`summary` as `macro_f1`, or `classes` as `flood.f1`; with several targets, after its name."""
    return {
        model.column_prefix(target) + name: value
        for target in model.targets
        for name, value in scores[target.name][part].items()
    }
