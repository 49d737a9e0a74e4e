"""One MLflow run for each piece of work, found again by the key of what went into it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import Param
from mlflow.exceptions import MlflowException
from mlflow.tracking.context.registry import resolve_tags

from crisisflow.console import say
from crisisflow.errors import InputError
from crisisflow.files import value_hash
from crisisflow.models.contract import Model
from crisisflow.models.manifest import model_hash
from crisisflow.tracking.connection import connected, experiment_of
from crisisflow.tracking.lineage import lineage_tags
from crisisflow.tracking.models import log_model
from crisisflow.tracking.store import check_reachable, store_error

KEY, _TEST_HASH, MODEL_HASH = "crisisflow.key", "test_hash", "model_hash"
FINGERPRINTS = "fingerprints"
"""The folder of a run that says which posts its model has met."""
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


@dataclass
class Run:
    id: str | None
    """None where the store has this work already, or is lost; and then nothing is logged."""
    dispensable: bool = field(default=False, kw_only=True)
    """Whether the work goes on if the store is lost."""

    def metrics(self, values: Mapping[str, Any], step: int | None = None) -> None:
        self.log(lambda: mlflow.log_metrics(_flat(values), step=step, run_id=self.id))

    def epochs(self, history: Iterable[Mapping[str, float]]) -> None:
        for epoch, scores in enumerate(history, 1):
            self.metrics({"epoch": scores}, step=epoch)

    def file(self, path: Path, folder: str) -> None:
        self.log(lambda: mlflow.log_artifact(str(path), folder, run_id=self.id))

    def tested(self, test_hash: str) -> None:
        self.log(lambda: mlflow.MlflowClient().set_tag(self.id, _TEST_HASH, test_hash))

    def model(self, model: Model[Any], folder: Path) -> None:
        """Log it last: MLflow takes a model only from the active run, which ends with this."""

        def upload() -> None:
            with mlflow.start_run(self.id):
                uri = log_model(model, folder)
                mlflow.set_tags({"model_uri": uri, MODEL_HASH: model_hash(folder)})

        if not model.leaky:  # What is never logged can never be registered.
            self.log(upload)

    def log(self, write: Callable[[], object]) -> None:
        if not self.id:
            return
        try:
            if self.dispensable:  # MLflow would wait minutes for a server that has gone silent.
                check_reachable()
            write()
        except Exception as error:  # Each kind of artifact store raises its own.
            if not self.dispensable:
                raise
            cause = error if isinstance(error, InputError) else store_error(error)
            say(f"{cause}\nGoing on without it. `evaluate` will log this run.")
            self.id = None


@contextmanager
def unique_run(record: RunRecord, *, dispensable: bool = False) -> Iterator[Run]:
    """A new run, which ends as failed if the block does. Finished work is not logged twice.

    Once it has finished, it takes the place of the attempts before it, which go to MLflow's bin.
    """
    experiment, earlier = find_runs(record)
    if finished(earlier):
        yield Run(None)
        return
    with connected() as client:
        for attempt in earlier:
            if attempt.info.status == "RUNNING":  # Its process died unannounced.
                client.set_terminated(attempt.info.run_id, "KILLED")
        run_id, ended = new_run(experiment, record), False
        run = Run(run_id, dispensable=dispensable)
        try:
            yield run
            run.log(lambda: client.set_terminated(run_id, "FINISHED"))
            ended = bool(run.id)
            run.log(lambda: [*map(_discard, earlier)])
        finally:
            if not ended:
                with suppress(InputError, MlflowException):
                    check_reachable()
                    client.set_terminated(run_id, "FAILED")


def _discard(run: Any) -> bool:
    """One that was scored on test posts is kept, since a registered model may rest on it."""
    if unscored := _TEST_HASH not in run.data.tags:
        mlflow.MlflowClient().delete_run(run.info.run_id)
    return unscored


def new_run(experiment: str, record: RunRecord) -> str:
    client = mlflow.MlflowClient()
    tags = resolve_tags({KEY: record.key, **record.tags, **lineage_tags()})
    run_id = client.create_run(experiment, tags=tags, run_name=record.name).info.run_id
    client.log_batch(run_id, params=[Param(k, str(v)) for k, v in _flat(record.params).items()])
    return run_id


@contextmanager
def finished_run(record: RunRecord) -> Iterator[Run]:
    """The run that `unique_run` finished, to add to.

    It is marked failed if the block fails, unless it has its test scores from an earlier time.
    """
    run = finished(find_runs(record)[1])
    with connected() as client:
        try:
            yield Run(run.info.run_id)
        except Exception:
            if _TEST_HASH not in run.data.tags:
                client.set_terminated(run.info.run_id, "FAILED")
            raise


def for_result(record: RunRecord, model: Path, test_hash: str) -> RunRecord:
    """Other test posts make another run, and so do other weights, as a GPU gives each time."""
    own = {MODEL_HASH: model_hash(model), _TEST_HASH: test_hash}
    run = finished(find_runs(record)[1])
    if not run or all(run.data.tags.get(tag, value) == value for tag, value in own.items()):
        return record
    with connected():
        # An unscored one is of an attempt whose output was lost after it had been logged.
        return record if _discard(run) else replace(record, key=value_hash([record.key, own]))


def finished(runs: list[Any]) -> Any:
    return next((run for run in runs if run.info.status == "FINISHED"), None)


def find_runs(record: RunRecord) -> tuple[str, list[Any]]:
    """The study's experiment, and its runs with this key."""
    experiment = experiment_of(record.study).experiment_id
    with connected() as client:
        return experiment, list(client.search_runs([experiment], f"tags.`{KEY}` = '{record.key}'"))


def runs_where(study: str, condition: str) -> list[Any]:
    """All of them, page after page."""
    experiment = experiment_of(study).experiment_id
    with connected():
        return mlflow.search_runs([experiment], condition, output_format="list")


def training_runs(study: str) -> dict[str, Any]:
    """The finished ones, by key."""
    runs = runs_where(study, "tags.kind = 'training' and attributes.status = 'FINISHED'")
    return {run.data.tags[KEY]: run for run in runs}


def fetch_files(run_id: str, folder: str, place: Path) -> list[Path]:
    with connected() as client:
        names = [file.path for file in client.list_artifacts(run_id, folder)]
        return [Path(client.download_artifacts(run_id, name, str(place))) for name in names]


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
