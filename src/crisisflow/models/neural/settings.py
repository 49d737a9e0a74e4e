"""The settings of every network over word vectors."""

from typing import ClassVar

from pydantic import Field

from crisisflow.models.contract import ModelSettings
from crisisflow.text.vectors import VectorSettings


class NetworkSettings(ModelSettings):
    shared: ClassVar[set[str]] = {"vectors"}

    vectors: VectorSettings = VectorSettings()
    train_vectors: bool = False
    max_tokens: int = Field(100, ge=1)
    batch_size: int = Field(64, ge=1)
    learning_rate: float = Field(0.001, gt=0, le=1)
    averaging: float = Field(0.99, ge=0, lt=1)
    epochs: int = Field(20, ge=1)
    patience: int = Field(3, ge=1)
