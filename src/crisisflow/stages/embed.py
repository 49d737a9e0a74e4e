"""Do the work that a model's seeds share, such as building its word vectors."""

from pathlib import Path
from typing import Any

from crisisflow.console import say
from crisisflow.data.posts import read_learning_parts
from crisisflow.files import write_json
from crisisflow.models.registry import new_model
from crisisflow.settings import Settings


class EmbedSettings(Settings):
    model: str
    settings: dict[str, Any]


def run(settings: EmbedSettings, augmented: Path, out: Path) -> None:
    model = new_model(settings.model, settings.settings)
    facts = model.prepare(*read_learning_parts(augmented), out)
    write_json(out / "embed.json", facts)
    for name, value in facts.items():
        say(f"{name}: {value:.3f}")
