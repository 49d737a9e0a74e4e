"""A model with its default settings, trained in this process."""

from pathlib import Path
from tempfile import TemporaryDirectory

from crisisflow.models.registry import new_model


def trained(name, train, validation, seed=42, **settings):
    model = new_model(name, settings)
    with TemporaryDirectory() as prepared:
        model.prepare(train, validation, Path(prepared))
        return model.fit(train, validation, Path(prepared), seed)


def accuracy(model, posts):
    return (posts.frame[model.target().column] == model.predict(posts.texts)).mean()
