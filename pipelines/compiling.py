"""A pipeline as the YAML file that Kubeflow takes."""

from pathlib import Path
from typing import Any

from kfp.compiler import Compiler

from crisisflow.errors import InputError
from crisisflow.files import new_file

_MARK = "# PIPELINE DEFINITION"  # How Kubeflow's compiler begins a file.


def write_pipeline(pipeline: Any, out: Path) -> None:
    if out.suffix not in (".yaml", ".yml") or out.is_dir():
        raise InputError(f"Cannot write {out}. Expected a file ending in .yaml.")
    if out.exists() and out.stat().st_size and not out.read_bytes().startswith(_MARK.encode()):
        raise InputError(f"{out} exists and is not a compiled pipeline. Choose another name.")
    with new_file(out) as draft:
        Compiler().compile(pipeline, str(draft))
