"""Score one trained model on the test part. No other stage opens that part."""

from collections.abc import Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

from crisisflow.console import say
from crisisflow.data.posts import Posts, Probabilities
from crisisflow.data.writer import table_writer
from crisisflow.files import read_json, write_json
from crisisflow.models.contract import Model
from crisisflow.models.registry import load_model
from crisisflow.settings import Settings
from crisisflow.stages.fitting import headline
from crisisflow.stages.scoring import flat_scores, score_targets
from crisisflow.stages.train import ensure_logged
from crisisflow.tracking.runs import finished_run


class EvaluateSettings(Settings):
    store: str = ""
    """Names the MLflow store in the cache key, so that a new store gets the run too."""


def run(settings: EvaluateSettings, split: Path, trained: Path, out: Path) -> None:
    model = load_model(trained / "model")
    test = Posts.read(split / "test.parquet")
    test_hash = test.content_hash()
    training = read_json(trained / "run.json")
    record = ensure_logged(model, trained, training, test_hash)
    with finished_run(record) as tracked:
        started = perf_counter()
        by_target = model.predict_targets(test.texts)
        seconds = perf_counter() - started

        scores = score_targets(model, test, by_target)
        summary = flat_scores(model, scores, "summary")
        table_writer(out / "predictions.csv")(_predictions(model, test, by_target))
        result = {
            "run": record.name,
            "summary": summary,
            "targets": [target.model_dump() | scores[target.name] for target in model.targets],
            "split": read_json(split / "split.json"),
            "history": training["history"],
            **training["facts"],
        }
        write_json(out / "scores.json", result)

        classes = flat_scores(model, scores, "classes")
        tracked.metrics({"test": summary, "test_class": classes, "seconds.test": seconds})
        tracked.results(out, test_hash)
    say(f"On {len(test):,} test posts: {headline(summary)}")


def _predictions(
    model: Model[Any], test: Posts, by_target: Mapping[str, Probabilities]
) -> pd.DataFrame:
    """Without the text, so that the file can be shared where the corpus cannot."""
    known = test.frame.filter(["id", "group", "event"])
    for target in model.targets:
        labels = pd.Series(target.cells(test.flags(target))).where(test.labelled(target))
        known[f"{model.column_prefix(target)}label"] = labels
    return pd.concat([known, model.table(by_target)], axis=1)
