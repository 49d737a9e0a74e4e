import json

import numpy as np
import pandas as pd
import pytest

import crisisflow
from crisisflow.stages.adapt_file import adapt_file
from crisisflow.stages.triage_file import TriageSettings, triage_file


@pytest.fixture(scope="module")
def event(sample):
    """Everyday posts, half of which a hashtag makes part of an event."""
    texts = sample[sample.frame["label.label"] == "not_disaster"].texts
    tagged = np.arange(len(texts)) % 2 == 0
    texts = [f"{text} #zorvik" if tag else text for text, tag in zip(texts, tagged, strict=True)]
    return pd.DataFrame({"text": texts, "relevant": tagged})


@pytest.fixture
def adapt(tmp_path):
    def run(frame, model=None, out="model"):
        frame.to_csv(tmp_path / "posts.csv", index=False)
        return adapt_file(tmp_path / "posts.csv", model, "text", tmp_path / out)

    return run


def test_it_learns_an_events_own_words_and_leaves_the_rest(cli, event, tmp_path):
    event[:150].to_csv(tmp_path / "posts.csv", index=False)
    scores = json.loads(cli("adapt", "posts.csv", "--out", "m", "--json", cwd=tmp_path).stdout)
    assert list(scores) == ["relevant"]
    assert (
        scores["relevant"]["before"]["accuracy"]
        < 0.65
        < 0.8
        < scores["relevant"]["after"]["accuracy"]
    )
    ready, adapted, new = crisisflow.load(), crisisflow.load(tmp_path / "m"), event[150:]
    assert (np.equal(adapted.predict(new["text"]), "relevant") == new["relevant"]).mean() > 0.8
    assert np.array_equal(
        *(model.predict_proba(new["text"], "hazard") for model in (ready, adapted))
    )
    assert max(adapted.attention(["nice day #zorvik"])[0], key=lambda pair: pair[1])[0] == "zorvik"
    assert adapted.training["adapted"][0]["rows"] == 150


def test_copies_cannot_flatter_the_cross_validated_score(adapt, event):
    noise = event[:100].assign(relevant=np.random.default_rng(0).random(100) < 0.5)
    assert adapt(pd.concat([noise] * 4))["relevant"]["after"]["accuracy"] < 0.65


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [("Relevant", "TRUE", "false"), ("label", 1, 0), ("label", "on-topic", "off-topic")],
)
def test_any_usual_yes_and_no_will_do(adapt, event, column, yes, no):
    written = {column: event["relevant"].map({True: yes, False: no})}
    assert adapt(event[["text"]].assign(**written)[:30]) == adapt(event[:30])


def test_a_corrected_queue_adapts_a_model_and_so_can_its_result(adapt, sample_file, tmp_path):
    triage_file(sample_file, TriageSettings(), tmp_path / "queue.csv")
    queue = pd.read_csv(tmp_path / "queue.csv")[::8]
    scores = adapt(queue)
    assert [own["before"]["accuracy"] > 0.9 for own in scores.values()] == [True] * 4
    adapt(queue, str(tmp_path / "model"), "again")
    assert len(crisisflow.load(tmp_path / "again").training["adapted"]) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda posts: posts[:9], "at least 10 labelled posts"),
        (lambda posts: posts.assign(relevant=""), "found 0"),
        (lambda posts: posts[["text"]], r"named after a target \(relevant, hazard"),
        (lambda posts: posts.assign(hazard="flod"), "column 'hazard'.*Did you mean 'flood'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(adapt, event, tmp_path, change, message):
    with pytest.raises(crisisflow.InputError, match=message):
        adapt(change(event))
    assert not (tmp_path / "model").exists()


def test_another_kind_of_model_says_what_to_do(adapt, sample_file, checkout):
    with pytest.raises(crisisflow.InputError, match="found svm, which cannot be adapted"):
        adapt(
            pd.read_csv(sample_file)[["text", "label"]], str(checkout / "tests/models/format-2/svm")
        )
