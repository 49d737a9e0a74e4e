"""SMOTE: new training rows between neighbours of one class, until a target's classes are level."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from crisisflow.data.posts import Posts, Target
from crisisflow.errors import InputError, require

_NEIGHBOURS = 5


def oversample(x: csr_array, train: Posts, target: Target, seed: int) -> tuple[csr_array, Posts]:
    """The new rows have no text, and a label for this target alone."""
    if not target.exclusive:
        raise InputError(
            f"smote: {target.name!r} is multi-label, and SMOTE needs one class a post."
        )
    require("imblearn", "encoders")
    from imblearn.over_sampling import SMOTE

    rows = np.flatnonzero(train.labelled(target))
    y = train.flags(target)[rows].argmax(axis=1)
    sizes = np.bincount(y)
    # A class of one post has no neighbour.
    short = {label: int(size) for label, size in enumerate(sizes) if 1 < size < sizes.max()}
    if not short:
        return x, train
    smote = SMOTE(
        sampling_strategy=dict.fromkeys(short, int(sizes.max())),
        k_neighbors=min(_NEIGHBOURS, min(short.values()) - 1),
        random_state=seed,
    )
    new_x, new_y = (both[len(rows) :] for both in smote.fit_resample(x[rows], y))
    new = pd.DataFrame({"text": "", target.column: np.array(target.labels)[new_y]})
    frame = pd.concat([train.frame, new], ignore_index=True)
    return csr_array(vstack([x, new_x], "csr", np.float32)), replace(train, frame=frame)
