"""What the language model is asked for, and how many times."""

import random
import re

from crisisflow.data.labels import label_key
from crisisflow.data.posts import Posts
from crisisflow.data.synthetic.settings import MOST_POSTS, SyntheticSettings
from crisisflow.errors import InputError, unknown

_USUAL = [
    'Write one short, informal tweet of the kind "{label}", as {voice}. Use a hashtag.',
    'Here is a tweet of the kind "{label}": {example}\nWrite a different one, as {voice}.',
]
_VOICES = (
    *("an eyewitness", "a public warning", "a personal experience", "a general observation"),
    *("a local news desk", "a volunteer", "a worried relative", "a question"),
)
_SLOT = re.compile(r"\{(label|voice|example)\}")
_LONGEST_EXAMPLE = 400


def draw_prompts(train: Posts, settings: SyntheticSettings, seed: int) -> list[tuple[str, str]]:
    """A label of the first target, and a prompt, for each post to be written."""
    target, rng = train.targets[0], random.Random(seed)
    counts = {label: n for label, n in train.label_counts()[target.name].items() if n}
    templates = {label_key(label): own for label, own in settings.prompts.items()}
    for label in settings.prompts:
        if label_key(label) not in map(label_key, target.labels):
            raise unknown("label", label, target.labels, "augment.synthetic.prompts")
    wanted = {
        label: settings.posts or max(counts.values()) - count
        for label, count in counts.items()
        if not templates or label_key(label) in templates
    }
    if (total := sum(wanted.values())) > MOST_POSTS:
        raise InputError(
            f"This asks for {total:,} synthetic posts, and the limit is {MOST_POSTS:,}. Lower "
            "`augment.synthetic.posts`."
        )
    prompts = []
    for label, count in wanted.items():
        examples = train[train.frame[target.column].eq(label)].texts
        for _ in range(count):
            template = rng.choice(templates.get(label_key(label), _USUAL))
            example = rng.choice(examples)[:_LONGEST_EXAMPLE]
            prompts.append((label, _filled(template, label, rng.choice(_VOICES), example)))
    return prompts


def _filled(template: str, label: str, voice: str, example: str) -> str:
    slots = {"label": label.replace("_", " "), "voice": voice, "example": example}
    return _SLOT.sub(lambda slot: slots[slot[1]], template)
