"""A search as one MLflow run, which its workers share, with a nested run for each trial."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import mlflow

from crisisflow.files import database_lock
from crisisflow.tracking.runs import Run, RunRecord, find_runs, finished, new_run
from crisisflow.tracking.store import tracking_uri

_PARENT = "mlflow.parentRunId"


@dataclass(frozen=True)
class SearchRun(Run):
    experiment: str
    record: RunRecord

    @contextmanager
    def trial(self, number: int, params: dict[str, Any]) -> Iterator[Callable[..., None]]:
        record = self._trial_record(number, params)
        run, client = Run(new_run(self.experiment, record)), mlflow.MlflowClient()
        status = "KILLED"

        def log(result: Mapping[str, Any], epochs: Sequence[Mapping[str, float]]) -> None:
            nonlocal status
            run.epochs(epochs)
            run.metrics({"score": result.get("score")})
            for name in {"outcome", "error"}.intersection(result):
                client.set_tag(run.id, name, result[name][:1000])
            status = "FAILED" if result["outcome"] == "failed" else "FINISHED"

        try:
            yield log
        finally:
            client.set_terminated(run.id, status)

    def catch_up(self, results: Sequence[Mapping[str, Any]]) -> None:
        """Log, without their epochs, the trials that ran while another store was in use."""
        for result in results:
            if not find_runs(self._trial_record(result["number"], {}))[1]:
                with self.trial(result["number"], result["settings"]) as log:
                    log(result, [])

    def _trial_record(self, number: int, params: dict[str, Any]) -> RunRecord:
        search = self.record
        return RunRecord(
            key=f"{search.key}-{number}",
            study=search.study,
            name=f"{search.name} · trial {number}",
            params=search.params | params,
            tags=search.tags | {"kind": "trial", _PARENT: str(self.id)},
        )


@contextmanager
def search_run(record: RunRecord) -> Iterator[SearchRun]:
    """The block must outlast every worker's trials, since those left running are then closed."""
    with database_lock(tracking_uri()):
        experiment, earlier = find_runs(record)
        run_id = earlier[-1].info.run_id if earlier else new_run(experiment, record)
    client = mlflow.MlflowClient()
    try:
        yield SearchRun(run_id, experiment, record)
    except BaseException:
        if not finished(earlier):
            client.set_terminated(run_id, "FAILED")
        raise
    left = f"tags.`{_PARENT}` = '{run_id}' and attributes.status = 'RUNNING'"
    for trial in client.search_runs([experiment], left):
        client.set_terminated(trial.info.run_id, "KILLED")
    client.set_terminated(run_id, "FINISHED")
