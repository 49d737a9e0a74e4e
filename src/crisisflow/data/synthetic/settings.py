"""The `augment.synthetic` settings."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from crisisflow.settings import Settings, like
from crisisflow.text.hub import exact_revision, local_files

MOST_POSTS = 200_000


class SyntheticSettings(Settings):
    posts: int | None = Field(None, ge=1, le=MOST_POSTS)
    """To ask for, of each label. None: as many as it is short of the commonest."""
    prompts: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    model: str = Field("HuggingFaceTB/SmolLM2-360M-Instruct", min_length=1)
    revision: str | None = None
    # With no login in it, since settings are logged.
    endpoint: Annotated[str, like(r"https?://[^\s/@?#]+(/[^\s?#]*)?", "https://host/v1")] | None = (
        None
    )
    temperature: float = Field(0.9, gt=0, le=2)
    reviewed: Path | None = None

    def files(self) -> list[Path]:
        if self.reviewed:
            return [self.reviewed]
        return [] if self.endpoint else local_files(self.model)

    def pinned(self) -> Self:
        if self.reviewed or self.endpoint:
            return self
        return self.model_copy(update={"revision": exact_revision(self.model, self.revision)})
