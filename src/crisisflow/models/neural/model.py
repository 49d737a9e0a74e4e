"""A Keras network over word vectors, behind the model contract."""

import warnings
from abc import abstractmethod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors.numpy import load_file

from crisisflow.data.posts import Posts, Probabilities
from crisisflow.devices import CPU, torch_device
from crisisflow.errors import require
from crisisflow.files import write_arrays
from crisisflow.models.contract import Model, OnEpoch, WordWeights, Work
from crisisflow.models.neural.batches import Encoded, padded
from crisisflow.models.neural.settings import NetworkSettings
from crisisflow.text.cleaning import tokenize
from crisisflow.text.vectors import build_table
from crisisflow.text.word_table import PADDING, UNKNOWN, WordTable

_TABLE, _WEIGHTS = "words.safetensors", "weights.safetensors"

S = TypeVar("S", bound=NetworkSettings)


class NetworkModel(Model[S]):
    libraries = ("keras", "tensorflow", "tensorflow-cpu")

    @abstractmethod
    def _features(self, vectors: Any, mask: Any) -> Any:
        """From a post's word vectors to one vector. `mask` is false, and vectors 0, at padding."""

    def wants_gpu(self, work: Work) -> bool:
        return work == "fit" or self.settings.vectors.source == "encoder"

    def device(self, work: Work) -> str:
        if not self.wants_gpu(work):
            return CPU
        if work == "prepare":
            require("torch", "encoders")
            return torch_device()
        require("keras", "neural")
        from crisisflow.models.neural.steps import keras_device

        return keras_device()

    def _prepare(self, train: Posts, validation: Posts, out: Path) -> dict[str, Any]:
        parts = {"train": train, "validation": validation}
        tokens = {part: list(map(tokenize, posts.texts)) for part, posts in parts.items()}
        table = build_table(self.settings.vectors, tokens["train"])
        table.save(out / _TABLE)
        return {
            f"coverage.{part}.{name}": share
            for part, posts in tokens.items()
            for name, share in table.coverage(word for post in posts for word in post).items()
        }

    def _fit(
        self, train: Posts, validation: Posts, prepared: Path, seed: int, on_epoch: OnEpoch
    ) -> None:
        self._build(WordTable.load(prepared / _TABLE), seed)
        from crisisflow.models.neural.loop import train_network

        parts = [(self._encode(posts.texts), posts) for posts in (train, validation)]
        train_network(self._network, self._step, parts[0], parts[1], self.settings, seed, on_epoch)

    def _build(self, table: WordTable, seed: int | None = None) -> None:
        require("keras", "neural")
        import keras

        from crisisflow.models.neural.loop import output_layers
        from crisisflow.models.neural.steps import prediction_step

        # About the masks that recurrent layers put out. Ours is handed to each layer by name.
        warnings.filterwarnings("ignore", "Layer .* does not support masking")
        if seed is not None:
            # Layers are numbered through the process, and TensorFlow sums in order of name.
            keras.backend.clear_session(free_memory=False)
            keras.utils.set_random_seed(seed)
        matrix = table.matrix()
        ids = keras.Input((None,), dtype="int32")
        mask = keras.ops.not_equal(ids, PADDING)
        lookup = keras.layers.Embedding(
            *matrix.shape, "zeros", weights=matrix, trainable=self.settings.train_vectors
        )
        # Zero beyond a post's end is just what a convolution pads with, so batches cannot differ.
        vectors = keras.ops.where(keras.ops.expand_dims(mask, -1), lookup(ids), 0.0)
        self._table = table
        self._network = keras.Model(ids, output_layers(self._features(vectors, mask), self.targets))
        self._step = prediction_step(self._network)

    def _encode(self, texts: list[str]) -> Encoded:
        longest = self.settings.max_tokens
        return [self._table.encode(tokenize(text))[:longest] or [UNKNOWN] for text in texts]

    def _predict(self, texts: list[str]) -> list[Probabilities]:
        from crisisflow.models.neural.loop import infer, per_target

        return per_target(infer(self._step, self._encode(texts)), self.targets)

    def _attention(self, texts: list[str]) -> list[WordWeights] | None:
        from crisisflow.models.neural.layers import attention_shares

        posts = [*self._encode(texts), [UNKNOWN] * 2]  # Keras warns of a softmax over one token.
        ids = padded(posts, np.arange(len(posts)))
        if (shares := attention_shares(self._network, ids)) is None:
            return None
        weights = []
        for words, row in zip(map(tokenize, texts), shares, strict=False):
            # A word that is spelt with pieces gets the sum of their shares.
            pieces = np.split(
                row, np.cumsum([len(self._table.encode([w])) for w in words], dtype=int)
            )
            weights.append([(w, float(p.sum())) for w, p in zip(words, pieces, strict=False)])
        return weights

    def parameter_counts(self) -> dict[str, int]:
        trainable = sum(weight.size for weight in self._trained().values())
        return {"trainable": trainable, "total": self._network.count_params()}

    def _trained(self) -> dict[str, Any]:
        return {str(i): weight.numpy() for i, weight in enumerate(self._network.trainable_weights)}

    def _save(self, folder: Path) -> None:
        self._table.save(folder / _TABLE)
        write_arrays(folder / _WEIGHTS, self._trained())

    def _load(self, folder: Path) -> None:
        self._build(WordTable.load(folder / _TABLE))
        saved = load_file(folder / _WEIGHTS)
        for index, weight in enumerate(self._network.trainable_weights):
            weight.assign(saved[str(index)])
