"""Accuracy, precision, recall, F1 and ROC-AUC, per class and averaged, and confusion counts."""

from typing import Any

import numpy as np
from sklearn.metrics import multilabel_confusion_matrix, roc_auc_score, roc_curve

from crisisflow.data.posts import Flags, Probabilities, Target

_RATES = ("precision", "recall", "f1")
_ROC_POINTS = 201


def score(
    target: Target, truth: Flags, predicted: Flags, probabilities: Probabilities
) -> dict[str, Any]:
    """Every array is posts by labels. A score that these posts cannot give is None."""
    cells = multilabel_confusion_matrix(truth, predicted)
    (_, false_alarms), (misses, hits) = cells.transpose(1, 2, 0)
    classes = {}
    for i, label in enumerate(target.labels):
        support = int(hits[i] + misses[i])
        both_sides = 0 < support < len(truth)
        classes[label] = _rates(hits[i], false_alarms[i], misses[i]) | {
            "roc_auc": roc_auc_score(truth[:, i], probabilities[:, i]) if both_sides else None,
            "support": support,
        }

    summary = {"accuracy": float((truth == predicted).all(axis=1).mean())}
    for average in ("macro", "weighted"):
        for metric in (*_RATES, "roc_auc"):
            summary |= _average(average, metric, list(classes.values()))
    if not target.exclusive:  # Otherwise each micro average is the accuracy.
        pooled = _rates(hits.sum(), false_alarms.sum(), misses.sum())
        summary |= {f"micro_{name}": rate for name, rate in pooled.items() if rate is not None}

    confusion = truth.T.astype(int) @ predicted if target.exclusive else cells
    return {
        "posts": len(truth),
        "summary": summary,
        "classes": classes,
        "confusion": confusion.tolist(),
        "roc": _roc(target, truth, probabilities),
    }


def _roc(target: Target, truth: Flags, probabilities: Probabilities) -> dict[str, Any] | None:
    """Recall at even false-positive rates: of the rarer of two classes, or the mean of more."""
    support = truth.sum(axis=0)
    classes = np.flatnonzero((support > 0) & (support < len(truth)))
    if not classes.size:
        return None
    if target.kind == "binary":
        classes = support.argmin(keepdims=True)
    grid = np.linspace(0, 1, _ROC_POINTS)
    curves = [np.interp(grid, *roc_curve(truth[:, i], probabilities[:, i])[:2]) for i in classes]
    of = target.labels[classes[0]] if len(classes) == 1 else "mean over classes"
    return {"of": of, "true_positive_rates": np.mean(curves, axis=0).round(4).tolist()}


def _rates(hits: int, false_alarms: int, misses: int) -> dict[str, float | None]:
    """As scikit-learn counts: a class that is neither present nor predicted has no rates."""
    if not hits + false_alarms + misses:
        return dict.fromkeys(_RATES)
    return {
        "precision": float(hits / max(hits + false_alarms, 1)),
        "recall": float(hits / max(hits + misses, 1)),
        "f1": float(2 * hits / (2 * hits + false_alarms + misses)),
    }


def _average(average: str, metric: str, classes: list[dict[str, Any]]) -> dict[str, float]:
    scored = [scores for scores in classes if scores[metric] is not None]
    weights = [scores["support"] if average == "weighted" else 1 for scores in scored]
    if not sum(weights):
        return {}
    values = [scores[metric] for scores in scored]
    return {f"{average}_{metric}": float(np.average(values, weights=weights))}
