import pytest

from crisisflow.models.registry import model_type, new_model


@pytest.fixture(scope="session")
def fit(tmp_path_factory, small_vectors):
    """Train a small model of any kind."""
    small = {
        "vectors": {"source": "file", "path": small_vectors},
        "filters": 16,
        "units": 8,
        "input_dropout": 0.1,
        "epochs": 8,
        "learning_rate": 0.02,
        "batch_size": 32,
    }

    def run(name, train, validation, seed=1, on_epoch=lambda *_: None, **settings):
        known = model_type(name).settings_type.model_fields
        model = new_model(name, {k: v for k, v in (small | settings).items() if k in known})
        prepared = tmp_path_factory.mktemp("prepared")
        model.prepare(train, validation, prepared)
        return model.fit(train, validation, prepared, seed, on_epoch)

    return run
