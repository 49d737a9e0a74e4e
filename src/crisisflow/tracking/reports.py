"""A study's report in MLflow, and the timings that it shows, which no cached output may hold."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import mlflow

from crisisflow.tracking.runs import RunRecord, find_runs, finished, finished_run, unique_run


def posts_per_second(study: str, keys: Iterable[str]) -> list[float]:
    """Of those runs that the store has."""
    runs = (finished(find_runs(RunRecord(key, study, "", {}, {}))[1]) for key in keys)
    return [speed for run in runs if run and (speed := run.data.metrics.get("posts_per_second"))]


def log_report(
    study: str, key: str, folder: Path, params: dict[str, Any], scores: Mapping[str, Any]
) -> None:
    """The same results are one run, whose files are those of the newest report."""
    record = RunRecord(key, study, "report", params, {"kind": "report"})
    with unique_run(record) as run:
        run.metrics(scores)
    with finished_run(record) as run:
        mlflow.log_artifacts(str(folder), run_id=run.id)
