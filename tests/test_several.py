"""Several labels for a document, or none; and texts from no known class."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import SUPPORT
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

import ppkit
from ppkit import TextClassifier, load_corpus
from ppkit.app.calibration import fit_cuts
from ppkit.cli import main

TEXTS = ["warm soup here", "rude waiter and cold soup", "we came by bus", "a kind waiter"]
LISTS = [["food"], ["food", "staff"], [], ["staff"]]
SHARES = {"food": 0.5, "price": 0.12, "staff": 0.3}


def reviews(n, seed):
    """Each label brings two of its own words, and a tenth of the labels are lost."""
    rng = np.random.default_rng(seed)
    labels = [[name for name in SHARES if rng.random() < SHARES[name]] for _ in range(n)]
    stems = {"food": "soup", "price": "cost", "staff": "cook", "": "word"}

    def words(name, count):
        return [stems[name] + "".join(rng.choice(list("bdgkm"), 2)) for _ in range(count)]

    parts = [
        [*words("", 4), *words(rng.choice(list(stems)), 1), *(w for s in own for w in words(s, 2))]
        for own in labels
    ]
    labels = [[name for name in own if rng.random() > 0.1] for own in labels]
    return pd.DataFrame({"text": [" ".join(rng.permutation(p)) for p in parts], "labels": labels})


@pytest.fixture(scope="module")
def known():
    return reviews(600, 0)


@pytest.fixture(scope="module")
def model(known):
    return TextClassifier().fit(known["text"], known["labels"])


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_way_of_writing_several_labels_reads_alike(tmp_path):
    frame = pd.DataFrame({"text": TEXTS, "labels": LISTS})
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_parquet("a.parquet")
    frame.to_csv("lists.csv", index=False)
    frame.assign(labels=["food", "Staff ; food;", "", "staff"]).to_csv("cells.csv", index=False)
    marks = frame[["text"]].assign(staff=[0.0, 1.0, None, 1.0], food=["TRUE", "x", "no", 0])
    marks.to_excel("marks.xlsx", index=False)
    for source, options in [
        (frame, {}),
        ("a.jsonl", {}),
        ("a.parquet", {}),
        ("lists.csv", {"label_separator": ","}),
        ("cells.csv", {"label_separator": ";"}),
        ("marks.xlsx", {"label": ["staff", "food"]}),
    ]:
        corpus = load_corpus(source, **options)
        folded = [sorted(map(str.lower, own)) for own in corpus.labels]
        assert (corpus.texts, folded) == (TEXTS, LISTS), source
    (tmp_path / "a.txt").write_text("__label__b __label__a warm soup\n__label__a tea\n")
    assert list(load_corpus("a.txt").labels) == [["a", "b"], ["a"]]


def test_a_list_of_one_is_one_label_and_a_null_is_not_an_empty_list():
    one = load_corpus(pd.DataFrame({"text": TEXTS, "labels": [["a"], ["b"], [], ["a"]]}))
    assert (one.several, one.labels.tolist(), len(one.unlabelled)) == (False, list("aba"), 1)
    some = load_corpus(pd.DataFrame({"text": TEXTS, "labels": [None, *LISTS[1:]]}))
    assert (list(some.labels), some.unlabelled.texts) == (LISTS[1:], TEXTS[:1])


@pytest.mark.parametrize(
    "cells", [["a", "b", "a,b", "a"], ["x|y", "Y | x", "z", "z"], ["a;b;c", "b;c", "a;c", "a;c"]]
)
def test_combinations_are_refused_with_the_option(cells):
    frame = pd.DataFrame({"text": TEXTS, "label": cells})
    with pytest.raises(ValueError, match="--label-separator"):
        load_corpus(frame)
    with pytest.raises(ValueError, match="--label-separator"):
        load_corpus(frame, label_separator="/")
    assert load_corpus(frame, label_separator="").labels.tolist() == cells


def test_a_comma_in_a_name_is_no_combination():
    cells = ["Food, drink", "Food", "Arts, crafts", "Food"]
    assert load_corpus(pd.DataFrame({"text": TEXTS, "label": cells})).labels.tolist() == cells


def test_label_columns_must_hold_marks_and_one_in_each_row_is_one_label():
    one_hot = pd.DataFrame({"text": TEXTS, "a": [1, 0, 0, 0], "b": [0, 1, 1, 1]})
    assert load_corpus(one_hot, label=["a", "b"]).labels.tolist() == list("abbb")
    with pytest.raises(ValueError, match="0 or 1, and b does not"):
        load_corpus(pd.DataFrame({"text": TEXTS, "a": 1, "b": [0, 1, 2, 1]}), label=["a", "b"])


def test_labels_are_found_with_true_chances(known, model, rng):
    new = reviews(1500, 1)
    marks = MultiLabelBinarizer(classes=model.classes_).fit_transform
    truth, chances = marks(new["labels"]), model.predict_proba(new["text"])
    assert f1_score(truth, marks(model.predict(new["text"])), average="macro") > 0.8
    assert chances.mean(axis=0) == pytest.approx(truth.mean(axis=0), abs=0.03)
    doubtful = (chances > 0.1) & (chances < 0.9)
    assert chances[doubtful].mean() == pytest.approx(truth[doubtful].mean(), abs=0.1)
    assert model.predict(["wordbb worddk wordgm"]).tolist() == [[]]
    shuffled = TextClassifier().fit(rng.permutation(known["text"]).tolist(), known["labels"])
    assert f1_score(truth, marks(shuffled.predict(new["text"])), average="macro") < 0.5


def test_a_matrix_gives_what_lists_give(known, model):
    marks = MultiLabelBinarizer().fit_transform(known["labels"])
    other, texts = TextClassifier().fit(known["text"], marks), known["text"][:50]
    assert np.array_equal(other.predict_proba(texts), model.predict_proba(texts))
    assert other.score(texts, marks[:50]) == model.score(texts, known["labels"][:50])
    assert cross_val_score(other, known["text"], marks, cv=2, scoring="f1_micro").min() > 0.8


def test_slips_with_lists_are_mended_or_named(model):
    split = pd.Series(["a;b", "", "b", "a"]).str.split(";")
    assert TextClassifier().fit(TEXTS, split).classes_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="every document a list"):
        TextClassifier().fit(TEXTS, [None, *LISTS[1:]])
    with pytest.raises(ValueError, match="give it lists"):
        model.score(TEXTS, np.ones((4, 3), int))
    frame = pd.DataFrame({"text": TEXTS[:3] * 3, "labels": [["a"], ["a", "b; c"], []] * 3})
    labels = ppkit.classify(frame, [TEXTS[1], ""])
    assert (labels["label"][0], labels["unfamiliar"][1]) == ('a; "b; c"', False)


def test_a_common_label_gets_its_own_cut_and_a_rare_one_the_common_cut(rng):
    margins = rng.uniform(-1, 0.4, (4000, 3))
    margins[5:, 2] = -2
    cuts, _ = fit_cuts(margins, margins > [-0.6, -0.1, -1])
    assert cuts[:2] == pytest.approx([-0.6, -0.1], abs=0.06)
    assert -0.65 < cuts[2] < -0.1


def test_an_explanation_adds_up_to_its_labels_own_score(model):
    text = "soupbd cookgk cookmm"
    table = model.explain(text, "staff")
    assert table["weight"].sum() == pytest.approx(model.decision_function([text])[0, 2], abs=1e-4)
    assert (table["text"][0][:4], table.attrs["rival"]) == ("cook", None)


def test_evaluate_scores_each_label_and_says_what_it_leaves_out(known):
    result = ppkit.evaluate(known, folds=3)
    assert set(result.ranking["method"]) == {"gmkl-views", "linear-svm"}
    assert "pursuit is left out: it needs one label for each document" in result.notes
    fold = result.predictions.query("method == 'linear-svm' and fold == fold.min()")
    marks = MultiLabelBinarizer(classes=list(SHARES)).fit_transform
    expected = f1_score(marks(fold["label"]), marks(fold["predicted"]), average="micro")
    assert result.scores.query("method == 'linear-svm'")["micro_f1"].iloc[0] == expected
    counts = known["labels"].explode().value_counts().sort_index()
    assert result.per_class()["held_out"][:3].tolist() == counts.tolist()
    with pytest.raises(ValueError, match="need one label"):
        result.confusion()


def test_the_commands_serve_several_labels(known, tmp_path, capsys):
    known.assign(labels=known["labels"].str.join("|")).to_csv("my.csv", index=False)
    new = [
        "soupbd soupkk costgg costbm wordbb worddk wordgm wordkk wordmb",
        "wordbb worddk wordgm wordkk wordmb wordgd",
        "soupbd soupkk egg boil fry",
    ]
    (tmp_path / "new.json").write_text(json.dumps([{"text": text} for text in new]))
    assert main(["train", "my.csv", "m.ppkit"])
    assert "--label-separator" in capsys.readouterr().err
    assert main(["reproduce", "--study", "kernels", "--corpus", "my.csv", "--label-separator", "|"])
    assert "need one label" in capsys.readouterr().err
    assert not main(["train", "my.csv", "m.ppkit", "--label-separator", "|"])
    assert not main(["classify", "m.ppkit", "new.json", "--threshold", "0.5", "--out", "a"])
    labels = pd.read_csv("a/labels.csv", keep_default_na=False)
    assert labels["label"].tolist() == ["food; price", "", ""]
    assert labels["note"].tolist() == ["", "", "unfamiliar (food)"]
    assert labels["probability of price"][0] > 0.5 > labels["probability of staff"][0]
    assert "(unfamiliar): 1" in capsys.readouterr().out
    assert not main(["evaluate", "my.csv", "--label-separator", "|", "--folds", "2", "--out", "b"])
    assert "food; staff" in set(pd.read_csv("b/predictions.csv")["predicted"])


def test_about_a_twentieth_of_new_texts_are_flagged_and_most_foreign_ones(comp):
    posts = comp.sample(2400)
    model = TextClassifier().fit(posts.texts[::2], posts.labels[::2])
    assert 0.025 < model.unfamiliar(posts.texts[1::2]).mean() < 0.09
    messages = load_corpus(SUPPORT)
    model.fit(messages.texts, messages.labels)
    assert model.unfamiliar(posts.texts[:300]).mean() > 0.7
    asked = ["the", "The capital of France is Paris", "I want my money back"]
    assert model.unfamiliar(asked).tolist() == [True, True, False]


def test_with_an_encoder_gibberish_is_unfamiliar(support):
    def vowels(texts):
        return [[text.count(letter) + 0.1 for letter in "aeiou"] for text in texts]

    model = TextClassifier(vowels).fit(support.texts, support.labels)
    labels = ppkit.classify(model, ["qwzx vvkj plorf", "my card was declined"], threshold=0.01)
    assert labels["unfamiliar"].tolist() == [True, False]
    assert labels["label"].tolist() == ["", "payment_failed"]
