"""Classifiers for disaster-related posts."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

from crisisflow.errors import InputError

if TYPE_CHECKING:
    from crisisflow.models.contract import Model

__all__ = ["InputError", "load"]


def load(path: str | PathLike[str]) -> Model[Any]:
    """Open a saved model. It has `labels`, `predict(texts)` and `predict_proba(texts)`."""
    from crisisflow.models.registry import load_model

    return load_model(path)
