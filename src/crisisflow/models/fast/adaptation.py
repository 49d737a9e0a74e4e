"""What a few corrected posts change: the output layer, and a score for each of their tokens.

The convolution stays as it is, so the problem is convex and needs no torch.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import hstack

from crisisflow.data.posts import Flags, Target
from crisisflow.models.batches import Array
from crisisflow.models.calibration import surprise

# How far each kind of weight is expected to move. The features are scaled to a length of about 1.
_FEATURES, _TOKENS, _BIAS = 2.0, 3.0, 1.0


def fit_change(
    scores: Array, features: Array, bags: Any, truth: Flags, target: Target
) -> tuple[Array, Array, Array]:
    """What to add to `scores`: labels by features, a bias for each, and tokens by labels."""
    used, count = np.unique(bags.indices), max(len(scores), 1)
    mean = features.sum(axis=0) / count
    scale = _FEATURES / max(np.sqrt(((features - mean) ** 2).sum() / count), 1e-3)
    dense = np.column_stack([np.full(len(scores), _BIAS), (features - mean) * scale])
    inputs = hstack([bags[:, used] * _TOKENS, dense], "csr")

    def loss(flat: Array) -> tuple[float, Array]:
        total, errors = surprise(scores + inputs @ flat.reshape(-1, truth.shape[1]), truth, target)
        return total + flat @ flat / 2, (inputs.T @ errors).ravel() + flat

    best = minimize(loss, np.zeros(inputs.shape[1] * truth.shape[1]), jac=True, method="L-BFGS-B")
    own, (bias,), head = np.split(best.x.reshape(-1, truth.shape[1]), [len(used), len(used) + 1])
    tokens = np.zeros((bags.shape[1], truth.shape[1]))
    tokens[used] = own * _TOKENS
    return head.T * scale, bias * _BIAS - mean @ head * scale, tokens
