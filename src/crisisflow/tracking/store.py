"""Which MLflow store a study logs to."""

import os
from pathlib import Path

from crisisflow.errors import without_credentials
from crisisflow.files import value_hash

_VARIABLE = "MLFLOW_TRACKING_URI"
_LOCAL_STORE = Path("mlflow.db")


def tracking_uri() -> str:
    return os.environ.get(_VARIABLE) or f"sqlite:///{_LOCAL_STORE.resolve()}"


def store_key() -> str:
    """Tells one store from another, and is the same for the local one on every machine."""
    return value_hash(without_credentials(os.environ.get(_VARIABLE, "")))[:16]
