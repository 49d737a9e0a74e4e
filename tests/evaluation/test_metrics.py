import numpy as np
import pytest
from sklearn import metrics

from crisisflow.data.posts import Target
from crisisflow.evaluation.metrics import score


def case(kind, labels):
    rng = np.random.default_rng(0)
    target = Target(name="t", kind=kind, labels=list("abcd")[:labels])
    one_hot = np.eye(labels, dtype=bool)
    shares = np.arange(1, labels + 1) / sum(range(labels + 1))
    truth = one_hot[rng.choice(labels, 300, p=shares)]
    if kind == "multi-label":
        truth = rng.random((300, labels)) < shares
    p = (rng.random((300, labels)) + 0.3 * truth) / 1.3
    if kind == "multi-label":
        return target, truth, p >= 0.5, p
    return target, truth, one_hot[p.argmax(axis=1)], p / p.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("kind", "labels"), [("binary", 2), ("multi-class", 4), ("multi-label", 4)]
)
def test_scores_agree_with_scikit_learn(kind, labels):
    target, truth, predicted, p = case(kind, labels)
    result = score(target, truth, predicted, p)
    y, guess = (flags.argmax(axis=1) if target.exclusive else flags for flags in (truth, predicted))
    expected = {"accuracy": metrics.accuracy_score(y, guess)}
    for average in ("macro", "weighted", *([] if target.exclusive else ["micro"])):
        rates = metrics.precision_recall_fscore_support(y, guess, average=average)
        names = [f"{average}_{name}" for name in ("precision", "recall", "f1")]
        expected |= dict(zip(names, rates, strict=False))
        if average != "micro":
            expected[f"{average}_roc_auc"] = metrics.roc_auc_score(truth, p, average=average)
    assert result["summary"] == pytest.approx(expected)
    assert [scores["f1"] for scores in result["classes"].values()] == pytest.approx(
        metrics.f1_score(y, guess, average=None)
    )
    matrix = metrics.confusion_matrix if target.exclusive else metrics.multilabel_confusion_matrix
    assert result["confusion"] == matrix(y, guess).tolist()
    area = np.mean(result["roc"]["true_positive_rates"])
    assert area == pytest.approx(expected["macro_roc_auc"], abs=0.01)


def test_a_score_that_the_posts_cannot_give_is_left_out():
    target = Target(name="t", kind="multi-class", labels=["a", "b", "c"])
    one_hot = np.eye(3, dtype=bool)
    result = score(target, one_hot[[0, 0]], one_hot[[0, 1]], np.full((2, 3), 1 / 3))
    assert result["summary"]["macro_f1"] == pytest.approx((2 / 3 + 0) / 2)
    assert result["classes"]["c"]["f1"] is None
    assert "macro_roc_auc" not in result["summary"]
    assert result["roc"] is None
