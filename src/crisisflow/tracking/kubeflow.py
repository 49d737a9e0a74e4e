"""What a Kubeflow run asks of MLflow: who it is, links to its runs, and closing what is left."""

import os
from collections.abc import Iterable
from typing import Any

from crisisflow.errors import InputError, without_credentials
from crisisflow.files import value_hash
from crisisflow.tracking.connection import connected, experiment_of
from crisisflow.tracking.lineage import KUBEFLOW_RUN, from_pod
from crisisflow.tracking.runs import runs_where, training_runs
from crisisflow.tracking.store import UI_VARIABLE, VARIABLE, store_key, tracking_uri


def store_identity(study: str) -> str:
    """Tells a store from one that has taken its place at the same address."""
    if not os.environ.get(VARIABLE):
        raise InputError(
            f"{VARIABLE} is not set, so runs and models would be lost with this pod. It comes from "
            "the ConfigMap crisisflow in the run's namespace, which infra/connect.sh makes."
        )
    return value_hash([store_key(), experiment_of(study).creation_time])[:16]


def run_links(study: str, keys: Iterable[str]) -> dict[str, str]:
    """By name: this Kubeflow run's report, and the training runs with these keys, cached or not."""
    by_key = training_runs(study)
    reports = _own_runs(study, "tags.kind = 'report'")[:1]
    runs = [*reports, *(by_key[key] for key in keys if key in by_key)]
    return {
        run.info.run_name: _page(f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}")
        for run in runs
    }


def version_link(name: str, version: int) -> str:
    return _page(f"models/{name}/versions/{version}")


def close_runs(study: str) -> int:
    """Those that this Kubeflow run began and no pod ended, as when a last retry is killed."""
    left = _own_runs(study, "attributes.status = 'RUNNING'")
    with connected() as client:
        for run in left:
            client.set_terminated(run.info.run_id, "KILLED")
    return len(left)


def _own_runs(study: str, condition: str) -> list[Any]:
    run_id = from_pod(KUBEFLOW_RUN)
    return (
        runs_where(study, f"tags.`{KUBEFLOW_RUN}` = '{run_id}' and {condition}") if run_id else []
    )


def _page(path: str) -> str:
    address = without_credentials(os.environ.get(UI_VARIABLE) or tracking_uri())
    return f"{address.rstrip('/')}/#/{path}"
