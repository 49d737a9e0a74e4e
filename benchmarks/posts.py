"""Any number of distinct synthetic posts, with the sample's words and lengths."""

import random

import pandas as pd

from crisisflow.data.source import DataSettings


def synthetic_posts(count: int, seed: int = 0) -> pd.DataFrame:
    """A fifth are retweets of one viral post. The labels follow the words only loosely."""
    sample = pd.read_csv(DataSettings().files()[0])
    rng = random.Random(seed)
    words = {label: " ".join(rows).split() for label, rows in sample.groupby("label")["text"]}
    lengths = [len(text.split()) for text in sample["text"]]
    rows = []
    for number in range(count):
        label = rng.choice(list(words))
        text = " ".join(rng.choices(words[label], k=rng.choice(lengths)))
        if number % 5 == 0:
            text, label = f"RT @desk{number}: {sample['text'][0]}", sample["label"][0]
        rows.append((str(number), text, label))
    return pd.DataFrame(rows, columns=["id", "text", "label"])
