"""The baselines: naive Bayes, a linear SVM and logistic regression, each over TF-IDF."""

from __future__ import annotations

from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from safetensors.numpy import load_file

from crisisflow.data.posts import Posts, Probabilities, Target
from crisisflow.errors import InputError
from crisisflow.files import write_arrays
from crisisflow.models.calibration import from_scores
from crisisflow.models.class_weights import answer_weights
from crisisflow.models.contract import Model, ModelSettings, OnEpoch
from crisisflow.text.cleaning import tokenize
from crisisflow.text.word_table import pack_words, unpack_words

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

_WEIGHTS = "weights.safetensors"
_NEVER = -50.0  # The score of a class that training never saw.

Matrix = NDArray[Any]


class TfidfSettings(ModelSettings):
    augmented: bool = False
    ngrams: int = Field(2, ge=1, le=4)
    max_terms: int = Field(200_000, ge=1)


class NaiveBayesSettings(TfidfSettings):
    alpha: float = Field(0.3, gt=0)


class SvmSettings(TfidfSettings):
    c: float = Field(0.5, gt=0)


class LogisticSettings(TfidfSettings):
    c: float = Field(10.0, gt=0)


S = TypeVar("S", bound=TfidfSettings)


class LinearModel(Model[S]):
    """Whatever fits it, the result is a weight for each term and label, and a bias last."""

    @abstractmethod
    def _solve(self, x: Any, y: Matrix, weights: Matrix, seed: int) -> Matrix:
        """Classes by terms, then the bias. Of two classes, only the second needs a row."""

    def _fit(
        self, train: Posts, validation: Posts, prepared: Path, seed: int, on_epoch: OnEpoch
    ) -> None:
        if not any(map(tokenize, train.texts)):
            raise InputError("The training posts hold no words. Check the text column.")
        self._tfidf = self._vectorizer(max_features=self.settings.max_terms)
        x = self._tfidf.fit_transform(train.texts)
        heads = (self._fit_head(x, train, target, seed) for target in self.targets)
        self._heads = [np.ascontiguousarray(head, np.float32) for head in heads]

    def _fit_head(self, x: Any, train: Posts, target: Target, seed: int) -> Matrix:
        rows = train.labelled(target)
        x, flags = x[rows], train.flags(target)[rows]
        weights = answer_weights(train, target, self.settings.class_weights)[rows].sum(axis=2)
        if target.exclusive:
            y = flags.argmax(axis=1)
            return self._fit_classes(x, y, len(target.labels), weights.sum(axis=1), seed).T
        pairs = [
            self._fit_classes(x, y.astype(int), 2, weight, seed)
            for y, weight in zip(flags.T, weights.T, strict=True)
        ]
        return np.column_stack([yes - no for no, yes in pairs])

    def _fit_classes(self, x: Any, y: Matrix, classes: int, weights: Matrix, seed: int) -> Matrix:
        seen = np.unique(y)
        head = np.zeros((classes, x.shape[1] + 1))
        head[np.setdiff1d(range(classes), seen), -1] = _NEVER
        if len(seen) > 1:
            solved = self._solve(x, y, weights, seed)
            head[seen[-len(solved) :]] = solved
        return head

    def _vectorizer(self, **options: Any) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        analyzer = partial(_terms, longest=self.settings.ngrams)
        return TfidfVectorizer(analyzer=analyzer, sublinear_tf=True, **options)

    def _predict(self, texts: list[str]) -> list[Probabilities]:
        x = self._tfidf.transform(texts).astype(np.float32)
        heads = zip(self._heads, self.targets, strict=True)
        return [from_scores((x @ w[:-1] + w[-1]).astype(float), target) for w, target in heads]

    def parameter_counts(self) -> dict[str, int]:
        trainable = sum(head.size for head in self._heads)
        return {"trainable": trainable, "total": trainable + len(self._tfidf.idf_)}

    def _save(self, folder: Path) -> None:
        heads = {f"head.{index}": head for index, head in enumerate(self._heads)}
        terms = pack_words(self._tfidf.get_feature_names_out())
        write_arrays(folder / _WEIGHTS, {"terms": terms, "idf": self._tfidf.idf_, **heads})

    def _load(self, folder: Path) -> None:
        arrays = load_file(folder / _WEIGHTS)
        self._tfidf = self._vectorizer(vocabulary=unpack_words(arrays["terms"]))
        self._tfidf.idf_ = arrays["idf"]
        self._heads = [arrays[f"head.{index}"] for index in range(len(self.targets))]


def _terms(text: str, longest: int) -> list[str]:
    words = tokenize(text)
    terms = list(words)
    for length in range(2, longest + 1):
        terms += map(" ".join, zip(*(words[start:] for start in range(length)), strict=False))
    return terms


class NaiveBayes(LinearModel[NaiveBayesSettings]):
    """Multinomial naive Bayes over TF-IDF."""

    name = "naive-bayes"
    settings_type = NaiveBayesSettings

    @classmethod
    def search_space(cls, trial: BaseTrial) -> dict[str, Any]:
        return {"alpha": trial.suggest_float("alpha", 0.01, 3, log=True)}

    def _solve(self, x: Any, y: Matrix, weights: Matrix, seed: int) -> Matrix:
        from sklearn.naive_bayes import MultinomialNB

        fitted = MultinomialNB(alpha=self.settings.alpha).fit(x, y, weights)
        return np.column_stack([fitted.feature_log_prob_, fitted.class_log_prior_])


class Svm(LinearModel[SvmSettings]):
    """A linear SVM over TF-IDF."""

    name = "svm"
    settings_type = SvmSettings

    @classmethod
    def search_space(cls, trial: BaseTrial) -> dict[str, Any]:
        return {"c": trial.suggest_float("c", 0.01, 10, log=True)}

    def _solve(self, x: Any, y: Matrix, weights: Matrix, seed: int) -> Matrix:
        from sklearn.svm import LinearSVC

        fitted = LinearSVC(C=self.settings.c, random_state=seed, max_iter=5000).fit(x, y, weights)
        return np.column_stack([fitted.coef_, fitted.intercept_])


class Logistic(LinearModel[LogisticSettings]):
    """Logistic regression over TF-IDF."""

    name = "logistic"
    settings_type = LogisticSettings

    @classmethod
    def search_space(cls, trial: BaseTrial) -> dict[str, Any]:
        return {"c": trial.suggest_float("c", 0.1, 100, log=True)}

    def _solve(self, x: Any, y: Matrix, weights: Matrix, seed: int) -> Matrix:
        from sklearn.linear_model import LogisticRegression

        fitted = LogisticRegression(C=self.settings.c, max_iter=1000).fit(x, y, weights)
        return np.column_stack([fitted.coef_, fitted.intercept_])
