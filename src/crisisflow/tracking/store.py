"""Which MLflow store a study logs to."""

import os
import re
from pathlib import Path

from crisisflow.files import value_hash

_VARIABLE = "MLFLOW_TRACKING_URI"
_LOCAL_STORE = Path("mlflow.db")
_CREDENTIALS = re.compile(r"(?<=//)[^/\s]*@")


def tracking_uri() -> str:
    return os.environ.get(_VARIABLE) or f"sqlite:///{_LOCAL_STORE.resolve()}"


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def store_key() -> str:
    """Tells one store from another, and is the same for the local one on every machine."""
    return value_hash(without_credentials(os.environ.get(_VARIABLE, "")))[:16]
