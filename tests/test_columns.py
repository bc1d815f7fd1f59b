"""A fitted model reads the columns that it was fitted on, however they reach it."""

import numpy as np
import pandas as pd
import pytest
from conftest import PAGES
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import ppkit
from ppkit import TextClassifier


@pytest.fixture(scope="module")
def table(support):
    halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in support.texts]
    frame = pd.DataFrame(halves, columns=["Subject", "Body"])
    return frame.assign(question=support.texts, text=frame["Body"], label=support.labels)


MODELS = [
    TextClassifier(),
    ppkit.field_classifier(),
    make_pipeline(ppkit.TextVectorizer(min_df=1), LinearSVC()),
    make_pipeline(ppkit.ViewVectorizer(), LinearSVC()),
]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("columns", [["question"], ["text"], ["Subject", "Body"]])
def test_other_columns_are_not_read_and_a_missing_one_is_refused(model, columns, table):
    known, new = table[::2], table[1::2]
    model.fit(known[columns], known["label"])
    expected = model.decision_function(new[columns])
    for given in (new, new[new.columns[::-1]].rename(columns=str.upper), new.to_dict("records")):
        assert np.array_equal(model.decision_function(given), expected)
    assert model.score(new, new[["label"]]) == model.score(new, new["label"]) < 0.9
    with pytest.raises(ValueError, match=f"lack the columns.*{columns[0]}"):
        model.predict(new[[*columns[1:], "label"]])


@pytest.mark.parametrize("columns", [["Body", "Subject"], ["Subject", "text"], ["question"]])
@pytest.mark.parametrize("as_corpus", [False, True])
def test_classify_and_predict_agree(columns, as_corpus, table, tmp_path):
    known, new = table[::2], table[1::2]
    given = ppkit.load_corpus(known, text=columns) if as_corpus else known[columns]
    TextClassifier().fit(given, known["label"]).save(tmp_path / "model")
    model = ppkit.load_model(tmp_path / "model")
    new.to_csv(tmp_path / "new.csv", index=False)
    scores = np.sort(model.decision_function(new))
    labels = ppkit.classify(model, tmp_path / "new.csv").query("note == ''")
    assert list(labels["label"]) == list(model.predict(new)[labels.index]) and len(labels) > 100
    leads = scores[:, -1] - scores[:, -2]
    assert list(labels["score"]) == pytest.approx(leads[labels.index], abs=1e-5)
    if as_corpus:
        assert np.array_equal(model.decision_function(given.frame), model.decision_function(known))


def test_a_grid_search_inside_evaluate_keeps_the_fields(monkeypatch):
    seen, fit = [], ppkit.GMKLClassifier.fit
    monkeypatch.setattr(ppkit.GMKLClassifier, "fit", lambda m, X, y: seen.append(X) or fit(m, X, y))
    search = GridSearchCV(ppkit.field_classifier(), {"gmklclassifier__C": [1, 5]}, cv=2)
    ppkit.evaluate(PAGES, {"tuned": search}, folds=2)
    assert len(seen) == 10 and all("title" in blocks for blocks in seen)


def test_evaluate_scores_the_best_guess():
    frame = pd.DataFrame({"text": list("天地人山水火风云"), "label": list("aaaaaabb")})
    assert set(ppkit.evaluate(frame, "gmkl-views", folds=2).predictions["predicted"]) <= {"a", "b"}


def test_records_rows_and_blank_cells(table):
    model = TextClassifier().fit(table[["Subject", "Body"]], table["label"])
    records = [{"Subject": "my password"}, {"subject": "a refund", "BODY": "please"}]
    alone = np.vstack([model.decision_function([record]) for record in records])
    assert np.array_equal(model.decision_function(records), alone)
    assert model.explain(table.iloc[0]).equals(model.explain(table.iloc[[0]]))
    blank = model.decision_function(pd.Series([None]))
    assert np.array_equal(blank, model.decision_function([""]))
    with pytest.raises(ValueError, match="no label"):
        model.fit(table["Body"], table["label"].where(table.index > 3))
