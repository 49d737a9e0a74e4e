"""Every metric of a confusion matrix, for many resamples at once. They lie on the last axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crisisflow.data.posts import Target

Array = NDArray[Any]


def ratio(part: Array, whole: Array, otherwise: float = 0.0) -> Array:
    out = np.full(np.broadcast(part, whole).shape, otherwise, float)
    return np.divide(part, whole, out=out, where=whole != 0)


def class_rates(tp: Array, fp: Array, fn: Array, tn: Array) -> dict[str, Array]:
    """As scikit-learn counts: 0/0 is 0, but a class neither present nor predicted has no rates."""
    precision, recall = ratio(tp, tp + fp), ratio(tp, tp + fn)
    specificity = ratio(tn, tn + fp)
    betas = {"f0.5": 0.25, "f1": 1, "f2": 4}  # Squared.
    rates = {
        "precision": precision,
        "recall": recall,
        **{name: ratio((1 + b) * tp, (1 + b) * tp + b * fn + fp) for name, b in betas.items()},
        "specificity": specificity,
        "npv": ratio(tn, tn + fn),
        "fpr": 1 - specificity,
        "fdr": 1 - precision,
        "fnr": 1 - recall,
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "g_mean": np.sqrt(recall * specificity),
        "g_mean_pr": np.sqrt(precision * recall),
    }
    absent = tp + fp + fn == 0
    for values in rates.values():
        values[absent] = np.nan
    return rates | {"label_accuracy": ratio(tp + tn, tp + fp + fn + tn, np.nan)}


def overall_rates(target: Target, tp: Array, fp: Array, fn: Array, tn: Array) -> dict[str, Array]:
    """Those that are no average of the classes' own."""
    if not target.exclusive:
        pooled = class_rates(*(counts.sum(axis=0) for counts in (tp, fp, fn, tn)))
        return {
            "label_accuracy": pooled.pop("label_accuracy"),
            "mcc": pooled["mcc"],
            "g_mean": pooled["g_mean"],
            **{f"micro_{name}": values for name, values in pooled.items()},
        }
    actual, predicted = tp + fn, tp + fp
    posts = actual.sum(axis=0)
    spreads = [posts**2 - (counts**2).sum(axis=0) for counts in (actual, predicted)]
    agreement = tp.sum(axis=0) * posts - (actual * predicted).sum(axis=0)
    recalls = ratio(tp, actual, 1) ** (1 / (actual > 0).sum(axis=0).clip(1))
    return {
        "mcc": ratio(agreement, np.sqrt(spreads[0] * spreads[1])),  # Gorodkin 2004
        "g_mean": recalls.prod(axis=0),
    }


def known_mean(values: Array, weights: Array) -> Array:
    """Along the first axis, over the entries that have a value."""
    weights = np.where(np.isnan(values), 0, weights)
    return ratio((np.nan_to_num(values) * weights).sum(axis=0), weights.sum(axis=0), np.nan)
