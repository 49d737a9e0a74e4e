"""MLflow records where a local store's files lie, which a moved or copied study makes untrue."""

import sqlite3
from contextlib import closing
from pathlib import Path

from crisisflow.tracking.store import LOCAL_STORE

_PLACES = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def follow_move() -> None:
    """MLflow has no call for this, so its tables are changed directly."""
    with closing(sqlite3.connect(LOCAL_STORE, timeout=60)) as store, store:
        found = store.execute("select experiment_id, artifact_location from experiments").fetchall()
        for number, old in found:
            new = Path("mlruns", str(number)).absolute()
            if old != str(new) and Path(old).match(f"mlruns/{number}") and new.is_dir():
                for table, column in _PLACES.items():
                    store.execute(
                        f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
                        f"where instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": str(new)},
                    )
