"""What an analyst is told of a post. The ready model's answers take a short form of their own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crisisflow.data.posts import Probabilities
from crisisflow.data.ready import CATEGORY, LABELS, NEEDS, RELEVANT
from crisisflow.models.batches import Array
from crisisflow.models.columns import Columns, label_cells
from crisisflow.models.contract import Model

ByTarget = Mapping[str, Probabilities]

_ASKED_FROM = 0.1  # Under a half, for a user who would rather read more posts than miss one.
# A convention for what to read first, which nothing was fitted to.
_CATEGORY_WEIGHTS = {"request": 1, "casualties": 0.7, "damage": 0.6, "advice": 0.5}
_CATEGORY_WEIGHTS |= {"donations": 0.2, "other": 0.2, "sympathy": 0.05}
_NEED_WEIGHTS = {"rescue": 1, "medical": 0.9, "water": 0.7, "food": 0.6, "shelter": 0.6}
_FOR_NEEDS = 0.3


def is_ready(model: Model[Any]) -> bool:
    """Whether it answers the ready model's questions, as an adapted or rebuilt one does too."""
    return {target.name: target.labels for target in model.answered} == LABELS


def answer_columns(model: Model[Any], by_target: ByTarget) -> Columns:
    """What `predict` adds to a row."""
    if not is_ready(model):
        return model.columns(by_target)
    flags = model.decisions(by_target)
    p = by_target[RELEVANT][:, 1]
    cells = {t.name: label_cells(t, flags[t.name], p >= _ASKED_FROM) for t in model.targets[1:]}
    return {RELEVANT: flags[RELEVANT][:, 1], f"p_{RELEVANT}": p, **cells}


def label_columns(model: Model[Any], by_target: ByTarget) -> Columns:
    """For each target its cell of labels, which is None where it is not asked."""
    columns = answer_columns(model, by_target)
    if not is_ready(model):
        return {t.name: columns[f"{model.column_prefix(t)}predicted"] for t in model.targets}
    relevant = columns[RELEVANT]
    for name in list(LABELS)[1:]:  # A report counts the hazards of relevant posts alone.
        columns[name][~relevant] = None
    columns[RELEVANT] = np.array(LABELS[RELEVANT], object)[relevant.astype(int)]
    return {name: columns[name] for name in LABELS}


def urgency(model: Model[Any], by_target: ByTarget) -> Array:
    """From 0 to 1. For another model, the probability of its positive label, if it has one."""
    first = model.targets[0]
    sought = by_target[first.name][:, first.positive_index] * bool(first.positive)
    if not is_ready(model):
        return sought
    category = by_target[CATEGORY] @ [_CATEGORY_WEIGHTS[label] for label in LABELS[CATEGORY]]
    needs = by_target[NEEDS] * [_NEED_WEIGHTS[label] for label in LABELS[NEEDS]]
    return sought * category * (1 - _FOR_NEEDS + _FOR_NEEDS * needs.max(axis=1))


def is_sought(model: Model[Any], labels: Columns) -> Array:
    """Whether each post has the first target's positive label. All have, if there is none."""
    first = model.targets[0]
    return (labels[first.name] == first.positive) | (first.positive is None)
