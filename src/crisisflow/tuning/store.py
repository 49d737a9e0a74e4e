"""The database in which searches live, so that they outlast a process and can be shared."""

import os
from pathlib import Path

import optuna
from sqlalchemy.exc import SQLAlchemyError

from crisisflow.errors import InputError, without_credentials
from crisisflow.files import database_lock

VARIABLE = "CRISISFLOW_OPTUNA_URL"
LOCAL_STORE = Path("optuna.db")
HEARTBEAT, GRACE = 2, 30
"""Seconds. A running trial that is silent for the second has lost its worker."""


def open_study(name: str) -> optuna.Study:
    url = os.environ.get(VARIABLE) or f"sqlite:///{LOCAL_STORE.resolve()}"
    options = {"connect_args": {"timeout": 60}} if url.startswith("sqlite") else {}
    try:
        with database_lock(url):
            storage = optuna.storages.RDBStorage(
                url, options, heartbeat_interval=HEARTBEAT, grace_period=GRACE
            )
            return optuna.create_study(
                storage=storage, study_name=name, direction="maximize", load_if_exists=True
            )
    except (SQLAlchemyError, optuna.exceptions.OptunaError, ImportError, RuntimeError) as error:
        message = f"Could not use the Optuna database {url}, which {VARIABLE} can change."
        cause = error.__cause__ or error
        raise InputError(without_credentials(f"{message} It said: {cause}")) from None
