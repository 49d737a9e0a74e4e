"""A study's report in MLflow, and the timings that it shows, which no cached output may hold."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import mlflow

from crisisflow.files import folder_hashes, value_hash
from crisisflow.tracking.runs import RunRecord, find_runs, finished, unique_run


def posts_per_second(study: str, keys: Iterable[str]) -> list[float]:
    """Of those runs that the store has."""
    runs = (finished(find_runs(RunRecord(key, study, "", {}, {}))[1]) for key in keys)
    return [speed for run in runs if run and (speed := run.data.metrics.get("posts_per_second"))]


def log_report(study: str, folder: Path, params: dict[str, Any], scores: Mapping[str, Any]) -> None:
    record = RunRecord(
        value_hash(folder_hashes(folder)), study, "report", params, {"kind": "report"}
    )
    with unique_run(record) as run:
        if run.id:
            run.metrics(scores)
            mlflow.log_artifacts(str(folder), run_id=run.id)
