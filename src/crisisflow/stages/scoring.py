"""A model's scores on labelled posts."""

from collections.abc import Mapping
from typing import Any

from crisisflow.data.posts import Posts, Probabilities
from crisisflow.evaluation.answers import Answers
from crisisflow.models.contract import Model


def answers_of(
    model: Model[Any], posts: Posts, by_target: Mapping[str, Probabilities]
) -> dict[str, Answers]:
    """For each target, over the posts that are labelled for it."""
    answers = {}
    for target in model.targets:
        p = by_target[target.name]
        whole = Answers(target, posts.flags(target), model.decide(p, target), p)
        answers[target.name] = whole[posts.labelled(target)]
    return answers


def flat_scores(model: Model[Any], scores: Mapping[str, Any], part: str) -> dict[str, float]:
    """`summary` as `macro_f1`, or `classes` as `flood.f1`; with several targets, after its name."""
    return {
        model.column_prefix(target) + name: value
        for target in model.targets
        for name, value in scores[target.name][part].items()
    }
