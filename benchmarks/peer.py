"""fastText, with its cleaning and settings chosen on validation."""

import re
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import fasttext
from sklearn.metrics import f1_score

_NOISE = re.compile(r"https?://\S+|@\w+|\[link\]|[^\w\s]|\n")
CLEANINGS = {
    "none": lambda text: text.replace("\n", " "),  # It refuses a line break.
    "lower case": lambda text: text.lower().replace("\n", " "),
    "lower case, words alone": lambda text: _NOISE.sub(" ", text.lower()),
}
SHAPES = [(16, 1), (16, 2), (100, 2)]  # The vectors' width, and the longest run of words.
SCHEDULES = [(5, 0.1), (5, 0.5), (15, 0.2)]  # Epochs, and the learning rate.
WORTH_SLOWING_FOR = 0.002


class FastText:
    def __init__(self, model, cleaning, labels):
        self.model, self.clean = model, CLEANINGS[cleaning]
        self.labels = {f"__label__{number}": label for number, label in enumerate(labels)}
        self.about = f"width {model.dim}, {model.wordNgrams}-grams, cleaning: {cleaning}"

    def predict(self, texts):
        return [self.labels[found[0]] for found in self.model.predict([*map(self.clean, texts)])[0]]


def tuned_fasttext(train, validation, average):
    """From the quickest settings to the slowest. A slower one must score clearly better.

    The schedule costs nothing at prediction, and is chosen once, on the quickest.
    """
    target = train.targets[0]
    rows = train.frame.assign(number=train.flags(target).argmax(axis=1)).sample(
        frac=1, random_state=0
    )

    def trained(cleaning, shape, schedule):
        with TemporaryDirectory() as folder:
            path, clean = Path(folder, "train.txt"), CLEANINGS[cleaning]
            lines = (f"__label__{r.number} {clean(r.text)}\n" for r in rows.itertuples())
            path.write_text("".join(lines), encoding="utf-8")
            names = ("dim", "wordNgrams", "epoch", "lr")
            settings = dict(zip(names, (*shape, *schedule), strict=True))
            # With under ten threads, it leaves part of its table uninitialised.
            model = fasttext.train_supervised(
                str(path), thread=10, bucket=500_000, verbose=0, **settings
            )
        peer = FastText(model, cleaning, target.labels)
        truth = validation.frame[target.column]
        return f1_score(truth, peer.predict(validation.texts), average=average), peer

    first, *rest = product(CLEANINGS, SHAPES)
    tried = {schedule: trained(*first, schedule) for schedule in SCHEDULES}
    schedule = max(tried, key=lambda schedule: tried[schedule][0])
    best, chosen = tried[schedule]
    for settings in rest:
        score, peer = trained(*settings, schedule)
        if score > best + WORTH_SLOWING_FOR:
            best, chosen = score, peer
    return chosen
