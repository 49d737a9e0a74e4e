"""One MLflow run for each piece of work, found again by the key of what went into it."""

import re
import shutil
import subprocess
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import Param
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.tracking.context.registry import resolve_tags
from mlflow.types import ColSpec, Schema
from sqlalchemy.exc import SQLAlchemyError

from crisisflow.errors import InputError, without_credentials
from crisisflow.files import database_lock, value_hash
from crisisflow.models.contract import Model
from crisisflow.models.manifest import Manifest
from crisisflow.tracking.store import tracking_uri

_KEY, _TEST_HASH = "crisisflow.key", "test_hash"
_NOT_IN_NAMES = re.compile(r"[^\w .-]|\.{2,}")
_LONGEST_NAME = 240


@dataclass(frozen=True)
class RunRecord:
    """What a run is called and was given. It holds no run id or time, so it can be cached."""

    key: str
    study: str
    name: str
    params: dict[str, Any]
    tags: dict[str, str]


@dataclass(frozen=True)
class Run:
    id: str | None
    """None where the store has this work already, and then nothing is logged."""

    def metrics(self, values: Mapping[str, Any], step: int | None = None) -> None:
        if self.id:
            mlflow.log_metrics(_flat(values), step=step, run_id=self.id)

    def epochs(self, history: Iterable[Mapping[str, float]]) -> None:
        for epoch, scores in enumerate(history, 1):
            self.metrics({"epoch": scores}, step=epoch)

    def results(self, files: Iterable[Path], test_hash: str) -> None:
        for path in files:
            mlflow.log_artifact(str(path), "test", run_id=self.id)
        mlflow.MlflowClient().set_tag(self.id, _TEST_HASH, test_hash)

    def model(self, model: Model[Any], folder: Path) -> None:
        if not self.id or model.leaky:  # What is never logged can never be registered.
            return
        versions = Manifest.read(folder).libraries
        del versions["crisisflow"]  # No package index has it; a stranger could take the name.
        columns = model.table(model.predict_targets([]))
        with warnings.catch_warnings():
            # The signature is given in full, and checking an example would load the model again.
            warnings.filterwarnings("ignore", ".*input example was not provided")
            logged = mlflow.pyfunc.log_model(
                name="model",
                python_model=str(Path(__file__).with_name("pyfunc.py")),
                artifacts={"model": str(folder)},
                signature=_signature(columns),
                pip_requirements=[f"{name}=={version}" for name, version in versions.items()],
            )
        mlflow.set_tag("model_uri", logged.model_uri)


def _signature(columns: pd.DataFrame) -> ModelSignature:
    """The input is unnamed, so that a list of strings passes as well as a one-column table."""
    outputs = [
        ColSpec("double" if t.kind == "f" else "string", n) for n, t in columns.dtypes.items()
    ]
    return ModelSignature(Schema([ColSpec("string")]), Schema(outputs))


@contextmanager
def unique_run(record: RunRecord) -> Iterator[Run]:
    """A new run, which ends as failed if the block does. Finished work is not logged twice."""
    experiment, earlier = find_runs(record)
    if finished(earlier):
        yield Run(None)
        return
    for run in earlier:
        if run.info.status == "RUNNING":  # Its process died unannounced.
            mlflow.MlflowClient().set_terminated(run.info.run_id, "KILLED")
    with mlflow.start_run(new_run(experiment, record)) as run:
        yield Run(run.info.run_id)


def new_run(experiment: str, record: RunRecord) -> str:
    client = mlflow.MlflowClient()
    tags = resolve_tags({_KEY: record.key, **record.tags, **_git_tags()})
    run_id = client.create_run(experiment, tags=tags, run_name=record.name).info.run_id
    client.log_batch(run_id, params=[Param(k, str(v)) for k, v in _flat(record.params).items()])
    return run_id


@contextmanager
def finished_run(record: RunRecord) -> Iterator[Run]:
    """The run that `unique_run` finished, to add to. It is marked failed if the block fails."""
    run_id = finished(find_runs(record)[1]).info.run_id
    try:
        yield Run(run_id)
    except Exception:
        mlflow.MlflowClient().set_terminated(run_id, "FAILED")
        raise


def for_test(record: RunRecord, test_hash: str) -> RunRecord:
    """The same model on other test posts is another run, and must not overwrite the first."""
    run = finished(find_runs(record)[1])
    if run and run.data.tags.get(_TEST_HASH, test_hash) != test_hash:
        return replace(record, key=value_hash([record.key, test_hash]))
    return record


def finished(runs: list[Any]) -> Any:
    return next((run for run in runs if run.info.status == "FINISHED"), None)


def find_runs(record: RunRecord) -> tuple[str, list[Any]]:
    """The study's experiment, and its runs with this key."""
    uri = tracking_uri()
    try:
        with database_lock(uri):
            mlflow.set_tracking_uri(uri)
            experiment = mlflow.set_experiment(f"crisisflow-{record.study}").experiment_id
        runs = mlflow.MlflowClient().search_runs([experiment], f"tags.`{_KEY}` = '{record.key}'")
    except (MlflowException, SQLAlchemyError) as error:
        message = f"Could not use the MLflow store {uri}, which MLFLOW_TRACKING_URI can change."
        raise InputError(without_credentials(f"{message} It said: {error}")) from None
    return experiment, list(runs)


def _git_tags() -> dict[str, str]:
    """MLflow would name the repository that holds the `crisisflow` script, not the study's."""
    command = ["git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty"]
    found = subprocess.run(command, capture_output=True, text=True) if shutil.which("git") else None
    commit, _, dirty = (found.stdout.strip() if found else "").partition("-")
    return {"mlflow.source.git.commit": commit, "git_dirty": str(bool(dirty)).lower()}


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested keys joined by dots, in the characters that MLflow allows, and still distinct."""
    flat: dict[str, Any] = {}
    for key, value in pd.json_normalize(dict(values)).astype(object).iloc[0].items():
        name = _NOT_IN_NAMES.sub("_", key)[:_LONGEST_NAME]
        while name in flat:
            name += "_"
        if value is not None:
            flat[name] = value
    return flat
