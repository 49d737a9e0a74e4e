"""From prompts, or a reviewed sheet, to marked training posts of which none is a copy."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crisisflow.data.posts import SYNTHETIC, Posts
from crisisflow.data.synthetic.likeness import likeness
from crisisflow.data.synthetic.prompts import draw_prompts
from crisisflow.data.synthetic.review import accepted, write_sheet
from crisisflow.data.synthetic.settings import SyntheticSettings
from crisisflow.data.synthetic.writers import replies
from crisisflow.errors import InputError
from crisisflow.files import write_json
from crisisflow.text.cleaning import clean, tokenize
from crisisflow.text.duplicates import duplicate_groups

_FEWEST_WORDS, _SIMILARITY = 4, 0.6
_PREAMBLE = re.compile(r"(?:sure|here|okay|certainly)\b[^\n:]{0,100}:", re.IGNORECASE)


@dataclass(frozen=True)
class Synthesis:
    kept: pd.DataFrame
    """Each post's `label` and `text`."""
    facts: dict[str, Any]

    def added_to(self, train: Posts) -> Posts:
        rows = self.kept.rename(columns={"label": train.targets[0].column})
        ids = [f"{SYNTHETIC}~{number}" for number in range(1, len(rows) + 1)]
        groups = -1 - np.arange(len(rows))  # Each has its own, apart from the real posts'.
        rows = rows.assign(id=ids, group=groups, origin=SYNTHETIC, edit=SYNTHETIC)
        return replace(train, frame=pd.concat([train.frame, rows], ignore_index=True))

    def write(self, folder: Path) -> None:
        write_sheet(self.kept, folder)
        write_json(folder / "synthetic.json", self.facts)


def synthesise(
    train: Posts, held_out: list[str], settings: SyntheticSettings, seed: int
) -> Synthesis:
    """`held_out` is read only to refuse its twins, which a language model may know by heart."""
    target = train.targets[0]
    if not target.exclusive:
        raise InputError(
            f"A synthetic post gets one label, but {target.name!r} is multi-label. Put another "
            "target first, or take `synthetic` out of augment.methods."
        )
    if settings.reviewed:
        written, dropped = accepted(settings.reviewed, target)
    else:
        written, dropped = _written(train, settings, seed), Counter[str]()
    written = written.assign(text=[clean(text) for text in written["text"]]).astype(str)
    groups = duplicate_groups([*written["text"], *train.texts, *held_out], _SIMILARITY)
    own, real = pd.Series(groups[: len(written)]), groups[len(written) :]
    faults = {
        "too short": [len(tokenize(text)) < _FEWEST_WORDS for text in written["text"]],
        "copy of a real post": own.isin(real),
        "copy of a synthetic post": own.duplicated(),
    }
    kept = np.ones(len(written), bool)
    for reason, rows in faults.items():
        dropped[reason] = int((kept & np.array(rows, bool)).sum())
        kept &= ~np.array(rows, bool)
    compared = {
        label: likeness(texts, posts["text"].tolist())
        for label, posts in written[kept].groupby("label")
        if (texts := train[train.frame[target.column].eq(label)].texts)
    }
    check = "majority vote, then automatic filters" if settings.reviewed else "automatic filters"
    facts = {"kept": int(kept.sum()), "check": check, "dropped": +dropped, "labels": compared}
    return Synthesis(written[kept], facts)


def _written(train: Posts, settings: SyntheticSettings, seed: int) -> pd.DataFrame:
    asked = pd.DataFrame(draw_prompts(train, settings, seed), columns=["label", "prompt"])
    texts = [first_post(reply) for reply in replies(asked["prompt"].tolist(), settings, seed)]
    return asked[["label"]].assign(text=texts)


def first_post(reply: str) -> str:
    """Without a chat model's "Here is one:", its quotation marks, or its remarks after."""
    reply = reply.strip()
    if preamble := _PREAMBLE.match(reply):
        reply = reply[preamble.end() :].strip()
    return reply.partition("\n")[0].strip('"“” ')
