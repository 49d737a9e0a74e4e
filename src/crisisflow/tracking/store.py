"""Which MLflow store a study logs to, and whether it answers."""

import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

from crisisflow.errors import InputError, without_credentials
from crisisflow.files import value_hash

VARIABLE = "MLFLOW_TRACKING_URI"
UI_VARIABLE = "CRISISFLOW_MLFLOW_UI"
"""Where a browser finds the store, if not at the address that the pods use."""
LOCAL_STORE = Path("mlflow.db")
_PATIENCE = 5  # Seconds. MLflow's own client would go on trying for minutes.
_DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def local_uri() -> str:
    return f"sqlite:///{LOCAL_STORE.resolve()}"


def tracking_uri() -> str:
    return os.environ.get(VARIABLE) or local_uri()


def store_key() -> str:
    """Tells one store from another, and is the same for the local one on every machine."""
    return value_hash(without_credentials(os.environ.get(VARIABLE, "")))[:16]


def store_error(cause: object) -> InputError:
    message = f"Could not use the MLflow store {tracking_uri()}, which {VARIABLE} can change."
    return InputError(without_credentials(f"{message} It said: {cause}"))


def check_reachable() -> None:
    uri = tracking_uri()
    try:
        parts = urlsplit(uri)
        if parts.scheme in ("http", "https"):
            _check_health(uri)
        elif parts.hostname and (usual := _DATABASE_PORTS.get(parts.scheme.partition("+")[0])):
            socket.create_connection((parts.hostname, parts.port or usual), _PATIENCE).close()
    except (OSError, ValueError) as error:
        raise store_error(error) from None


def _check_health(uri: str) -> None:
    import requests

    try:
        answer = requests.get(f"{uri.rstrip('/')}/health", timeout=_PATIENCE)
    except requests.exceptions.SSLError:
        return  # It is there. MLflow has its own settings for certificates.
    if answer.status_code >= 500:  # A proxy, with no server behind it.
        answer.raise_for_status()
