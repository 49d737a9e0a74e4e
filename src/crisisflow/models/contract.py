"""What every model is: raw text in, probabilities out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from crisisflow.console import say
from crisisflow.data.posts import Flags, Posts, Probabilities, Target
from crisisflow.data.table import LONGEST_POST
from crisisflow.devices import CPU
from crisisflow.errors import InputError, unknown
from crisisflow.models.calibration import Calibration
from crisisflow.models.decisions import DecisionSettings, fit_decisions
from crisisflow.models.manifest import Manifest, model_folder
from crisisflow.models.thresholds import decide
from crisisflow.text.cleaning import clean

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

OnEpoch = Callable[[int, Mapping[str, float]], None]
"""Called with the epoch's number, from 1, and its losses and scores."""
WordWeights = list[tuple[str, float]]
Work = Literal["prepare", "fit"]

_POSTS_AT_ONCE = 20_000


class ModelSettings(DecisionSettings):
    shared: ClassVar[set[str]] = set()
    """The settings that `prepare` reads. A change to any other does not repeat it."""

    augmented: bool = True
    class_weights: bool = True


S = TypeVar("S", bound=ModelSettings)


class Model(ABC, Generic[S]):
    """A model implements the underscored methods, and sees only masked text in them."""

    name: ClassVar[str]
    settings_type: type[S]
    libraries: ClassVar[tuple[str, ...]] = ()
    """Distributions, beyond the core, that it needs to predict."""

    def __init__(self, settings: S | None = None) -> None:
        self.settings = settings or self.settings_type()
        self.targets: list[Target] = []
        self.calibration: dict[str, Calibration] = {}
        self.thresholds: dict[str, list[float]] = {}
        self.training: dict[str, Any] = {}
        """How it was trained: seed, hash of the data, validation metrics."""

    @classmethod
    @abstractmethod
    def search_space(cls, trial: BaseTrial) -> dict[str, Any]:
        """Settings for one Optuna trial."""

    def wants_gpu(self, work: Work) -> bool:
        """Whether this work is worth a GPU node. It must import no framework."""
        return False

    def device(self, work: Work) -> str:
        """Where this work would run in this process: `cpu`, or a GPU's name."""
        return CPU

    def prepare(self, train: Posts, validation: Posts, out: Path) -> dict[str, Any]:
        """Write to `out` the costly work that seeds and trials share; return facts about it."""
        return self._prepare(_masked(train.originals()), _masked(validation), out)

    def fit(
        self,
        train: Posts,
        validation: Posts,
        prepared: Path,
        seed: int,
        on_epoch: OnEpoch = lambda epoch, scores: None,
    ) -> Self:
        train = _masked(train if self.settings.augmented else train.originals())
        self.targets, self.calibration, self.thresholds = train.targets, {}, {}
        self.training = {"seed": seed, "rows": len(train), "data_hash": train.content_hash()}
        self.training |= {"leaky": train.leaky, "device": self.device("fit")}
        self.settings.thresholded(self.targets)  # To fail before the work, not after it.
        self._fit(train, _masked(validation), prepared, seed, on_epoch)
        raw = self.predict_targets(validation.texts)
        self.calibration, self.thresholds = fit_decisions(self.settings, raw, train, validation)
        return self

    @property
    def leaky(self) -> bool:
        """Whether its training posts were augmented before the split. It must never be shipped."""
        return self.training.get("leaky", False)

    @property
    def labels(self) -> list[str]:
        """Of the first target, in the order of `predict_proba`'s columns."""
        return list(self.target().labels)

    def target(self, name: str | None = None) -> Target:
        targets = {target.name: target for target in self.targets}
        if name is not None and name not in targets:
            raise unknown("target", name, targets)
        return targets[name] if name else self.targets[0]

    def predict(self, texts: Iterable[str], target: str | None = None) -> list[Any]:
        """A label for each post or, for a multi-label target, a list of labels."""
        chosen = self.target(target)
        return chosen.names(self.decide(self.predict_proba(texts, target), chosen))

    def predict_proba(self, texts: Iterable[str], target: str | None = None) -> Probabilities:
        """Posts by labels, for the named target or else the first."""
        name = self.target(target).name
        return self.predict_targets(texts)[name]

    def predict_targets(self, texts: Iterable[str]) -> dict[str, Probabilities]:
        """`predict_proba` for every target, in one pass."""
        posts = _checked(texts)
        result = {t.name: np.empty((len(posts), len(t.labels))) for t in self.targets}
        for start in range(0, len(posts), _POSTS_AT_ONCE):
            rows = slice(start, start + _POSTS_AT_ONCE)
            found = self._predict([clean(text) for text in posts[rows]])
            for target, probabilities in zip(self.targets, found, strict=True):
                if calibration := self.calibration.get(target.name):
                    probabilities = calibration.apply(probabilities, target)
                result[target.name][rows] = probabilities
        return result

    def decide(self, probabilities: Probabilities, target: Target) -> Flags:
        return decide(probabilities, target, self.thresholds.get(target.name))

    def attention(self, texts: Iterable[str]) -> list[WordWeights] | None:
        """Each post's words with their shares of attention, or None for a model that has none."""
        return self._attention([clean(text) for text in _checked(texts)])

    def table(self, by_target: Mapping[str, Probabilities]) -> pd.DataFrame:
        """`predicted`, `confidence` and `p_<label>`; with several targets, after `<target>.`."""
        columns: dict[str, Any] = {}
        for target in self.targets:
            prefix = self.column_prefix(target)
            probabilities = by_target[target.name]
            flags = self.decide(probabilities, target)
            # Of a set of labels, the confidence is that of its least sure yes or no.
            sureness = np.where(flags, probabilities, 1 if target.exclusive else 1 - probabilities)
            columns[f"{prefix}predicted"] = pd.Series(target.cells(flags), dtype=str)
            columns[f"{prefix}confidence"] = sureness.min(axis=1)
            for label, column in zip(target.labels, probabilities.T, strict=True):
                columns[f"{prefix}p_{label}"] = column
        return pd.DataFrame(columns)

    def column_prefix(self, target: Target) -> str:
        return f"{target.name}." if len(self.targets) > 1 else ""

    def save(self, folder: str | PathLike[str]) -> None:
        with model_folder(Path(folder)) as draft:
            self._save(draft)
            Manifest.of(
                draft,
                self.libraries,
                model=self.name,
                settings=self.settings.model_dump(mode="json"),
                targets=self.targets,
                calibration=self.calibration,
                thresholds=self.thresholds,
                training=self.training,
            ).write(draft)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> Self:
        model = cls(cls.settings_type.parse(manifest.settings, f"{folder}: settings"))
        model.targets, model.thresholds = manifest.targets, manifest.thresholds
        model.calibration, model.training = manifest.calibration, manifest.training
        model._load(folder)
        if model.leaky:
            say(f"LEAKY: {folder} learnt from edited copies of its test posts. Do not use it.")
        return model

    @abstractmethod
    def parameter_counts(self) -> dict[str, int]:
        """`trainable` and `total`."""

    def _prepare(self, train: Posts, validation: Posts, out: Path) -> dict[str, Any]:
        return {}

    def _attention(self, texts: list[str]) -> list[WordWeights] | None:
        return None

    @abstractmethod
    def _fit(
        self, train: Posts, validation: Posts, prepared: Path, seed: int, on_epoch: OnEpoch
    ) -> None: ...

    @abstractmethod
    def _predict(self, texts: list[str]) -> list[Probabilities]:
        """One array for each of `self.targets`."""

    @abstractmethod
    def _save(self, folder: Path) -> None:
        """Write the weights, in a format that holds no code."""

    @abstractmethod
    def _load(self, folder: Path) -> None: ...


def _masked(posts: Posts) -> Posts:
    return posts.assign(text=[clean(text) for text in posts.texts])


def _checked(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | pd.DataFrame):
        raise InputError(
            f"Expected a list of posts, found a {type(texts).__name__}. Pass [text], or a column."
        )
    posts = list(texts)
    for index, text in enumerate(posts):
        if not isinstance(text, str) or len(text) > LONGEST_POST:
            raise InputError(
                f"Expected each post to be a string of at most {LONGEST_POST:,} characters, "
                f"but post {index} is {str(text)[:40]!r} ({type(text).__name__})."
            )
    return posts
