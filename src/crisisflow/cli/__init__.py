"""The `crisisflow` command. Each subcommand imports only what it uses, to start quickly."""

import atexit
import gc
import os
import sys

from crisisflow.cli.stopping import unwinding_on_sigterm
from crisisflow.console import say
from crisisflow.errors import InputError

ENVIRONMENT = {
    # No telemetry, and no probing for cloud credentials.
    "DO_NOT_TRACK": "true",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    # Libraries' start-up chatter would bury our own messages.
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TRANSFORMERS_VERBOSITY": "error",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def main() -> None:
    # Searching MLflow's and TensorFlow's modules for garbage, as they load and again at exit, took
    # a quarter of a short stage's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from crisisflow.cli.commands import app

    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    try:
        with unwinding_on_sigterm():
            app(prog_name="crisisflow")
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2)
