"""The one Keras training loop, and the output layers that it trains."""

from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from crisisflow.console import progress
from crisisflow.data.posts import Posts, Target
from crisisflow.errors import InputError
from crisisflow.models.class_weights import answer_weights
from crisisflow.models.contract import OnEpoch
from crisisflow.models.neural.batches import Encoded, length_batches, padded
from crisisflow.models.neural.settings import NetworkSettings
from crisisflow.models.neural.steps import Step, training_step

_PREDICTION_BATCH = 256

Array = NDArray[Any]


def output_layers(features: Any, targets: list[Target]) -> Any:
    """Posts by all targets' labels by the log-probability of (no, yes)."""
    outputs = []
    for target in targets:
        logits = keras.layers.Dense(1 if target.kind == "binary" else len(target.labels))(features)
        if target.kind == "binary":  # One sigmoid unit, which answers for both labels.
            logits = ops.concatenate([-logits, logits], axis=1)
        yes = ops.log_softmax(logits) if target.kind == "multi-class" else ops.log_sigmoid(logits)
        # For one-of-many targets "no" has no weight in the loss, and only fills its place.
        outputs.append(ops.stack([ops.log_sigmoid(-logits), yes], axis=-1))
    return ops.concatenate(outputs, axis=1)


def _cross_entropy(weights: Any, log_probabilities: Any) -> Any:
    return -ops.sum(weights * log_probabilities, axis=(1, 2))


def infer(predict: Step, posts: Encoded) -> Array:
    batches = length_batches(posts, _PREDICTION_BATCH)
    outputs = np.concatenate([np.asarray(predict(padded(posts, rows))) for rows in batches])
    return outputs[np.argsort(np.concatenate(batches))].astype(np.float64)


def per_target(outputs: Array, targets: list[Target]) -> list[Array]:
    """Each target's probabilities."""
    ends = np.cumsum([len(target.labels) for target in targets])
    return np.split(np.exp(outputs[:, :, 1]), ends[:-1], axis=1)


def train_network(
    network: keras.Model,
    predict: Step,
    train: tuple[Encoded, Posts],
    validation: tuple[Encoded, Posts],
    settings: NetworkSettings,
    seed: int,
    on_epoch: OnEpoch,
) -> None:
    """Adam until the validation loss stops falling; the best epoch's weights are kept."""
    (inputs, posts), (held_out, held_out_posts) = train, validation
    weights = _weights(posts, settings.class_weights)
    held_out_weights = _weights(held_out_posts, settings.class_weights)
    # The loss on a class that training lacks can only rise, and would stop training at once.
    held_out_weights *= weights.any(axis=0)
    # Validation, and the model that is kept, see a running average of the weights, which is
    # steadier than wherever the last batch left them. It spans at most about an epoch.
    momentum = min(settings.averaging, max(0, 1 - 2 * settings.batch_size / len(inputs)))
    adam = keras.optimizers.Adam(settings.learning_rate, use_ema=True, ema_momentum=momentum)
    network.compile(adam, _cross_entropy, jit_compile=False)  # XLA would compile for each length.
    step = training_step(network)
    rng = np.random.default_rng(seed)
    best_loss, best_epoch, best = np.inf, 0, None
    for epoch in range(1, settings.epochs + 1):
        loss = 0.0
        for rows in progress(length_batches(inputs, settings.batch_size, rng), f"Epoch {epoch}"):
            loss += len(rows) * float(step(padded(inputs, rows), weights[rows]))
        latest = network.get_weights()
        adam.finalize_variable_values(network.trainable_weights)
        outputs = infer(predict, held_out)
        held_out_loss = float(-(held_out_weights * outputs).sum() / len(held_out))
        if not np.isfinite(loss + held_out_loss):
            raise InputError(f"Training diverged in epoch {epoch}. Lower `learning_rate`.")
        scores = {"loss": loss / len(inputs), "validation_loss": held_out_loss}
        on_epoch(epoch, scores | {"validation_accuracy": _accuracy(outputs, held_out_posts)})
        if held_out_loss < best_loss:
            best_loss, best_epoch, best = held_out_loss, epoch, network.get_weights()
        elif epoch - best_epoch >= settings.patience:
            break
        network.set_weights(latest)
    network.set_weights(best)


def _weights(posts: Posts, balanced: bool) -> Array:
    weights = []
    for target in posts.targets:
        full = answer_weights(posts, target, balanced)
        # At full weight a network says yes to rare labels far too often, hence the root. And a
        # multi-label target counts as one question, not as one for each label.
        weights.append(full if target.exclusive else np.sqrt(full) / len(target.labels))
    return np.hstack(weights).astype(np.float32)


def _accuracy(outputs: Array, posts: Posts) -> float:
    """For the learning curve: over all targets, the share of answers that are wholly right."""
    right = []
    for target, p in zip(posts.targets, per_target(outputs, posts.targets), strict=True):
        answers = p == p.max(axis=1, keepdims=True) if target.exclusive else p >= 0.5
        right.append((answers == posts.flags(target)).all(axis=1)[posts.labelled(target)])
    return float(np.concatenate(right).mean())
