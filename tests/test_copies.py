import numpy as np
import pandas as pd
import pytest

from ppkit import evaluate


@pytest.mark.parametrize("copy", ["RT @someone: {}", "{} thanks"])
def test_near_copies_share_a_fold_and_do_not_raise_the_score(copy, support):
    texts = support.texts + [copy.format(text) for text in support.texts]
    doubled = pd.DataFrame({"text": texts, "label": np.tile(support.labels, 2)})
    clean, grouped = (evaluate(corpus, "linear-svm") for corpus in (support, doubled))
    leaky = evaluate(doubled, "linear-svm", near_copies=False)
    scores = [result.ranking["micro_f1"][0] for result in (clean, grouped, leaky)]
    assert scores[1] < scores[0] + 0.06 and scores[2] > scores[0] + 0.15
    assert clean.near_copies < 3 and grouped.near_copies > 215


def test_templates_that_chain_whole_classes_are_not_grouped_and_that_is_said():
    rows = [
        (f"{c}1 {c}2 {c}3 {c}4 {c}5 {c}6 {c}7 {c}8 {i}", c) for c in "abcdef" for i in range(10)
    ]
    result = evaluate(pd.DataFrame(rows, columns=["text", "label"]), "gmkl-views")
    assert result.ranking["macro_f1"][0] == 1 and "too many to keep together" in result.notes[0]


def test_groups_share_a_fold(support):
    frame = pd.DataFrame(
        {"text": support.texts, "label": support.labels, "Author": np.arange(240) % 9}
    )
    for groups in ("author", frame["Author"]):
        predictions = evaluate(frame, "linear-svm", groups=groups, folds=3).predictions
        assert predictions.groupby(predictions["row"] % 9)["fold"].nunique().eq(1).all()


def test_a_fold_that_would_train_on_one_class_is_refused_with_the_cause():
    texts = ["red fox", "blue sea", "green hill", "tall tree", "odd one", "odd one"]
    with pytest.raises(ValueError, match="class a alone.*too few"):
        evaluate(pd.DataFrame({"text": texts, "label": list("aaaabb")}), folds=2)
