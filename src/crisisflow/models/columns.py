"""One target's answers, as the columns that `predict` writes."""

from typing import Any

import numpy as np
import pandas as pd

from crisisflow.data.posts import Flags, Probabilities, Target


def answer_columns(
    target: Target, probabilities: Probabilities, flags: Flags, asked: Flags
) -> dict[str, Any]:
    # Of a set of labels, the confidence is that of its least sure yes or no.
    sureness = np.where(flags, probabilities, 1 if target.exclusive else 1 - probabilities)
    return {
        "predicted": pd.Series(target.cells(flags), dtype=str).where(asked),
        "confidence": np.where(asked, sureness.min(axis=1), np.nan),
        **{f"p_{label}": p for label, p in zip(target.labels, probabilities.T, strict=True)},
    }
