import os

import numpy as np
import pandas as pd
import pytest
import sklearn
from conftest import PAGES, SUPPORT
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import ppkit
from ppkit import ProjectionPursuit, classify, compare_searches, evaluate
from ppkit.app.methods import METHODS, ask
from ppkit.experiments import races
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.runner import Runner
from ppkit.mkl import estimator


def failing(fault):
    class Failing(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            fault()

    return Failing()


def test_anyones_estimator_is_evaluated_on_a_path_or_a_frame():
    mine = make_pipeline(TfidfVectorizer(), MultinomialNB())
    result = evaluate(SUPPORT, {"mine": mine, "ours": "gmkl-views"}, folds=3)
    again = evaluate(pd.read_csv(SUPPORT), {"mine": mine}, folds=3)
    own = result.predictions.query("method == 'mine'")
    assert own["predicted"].tolist() == again.predictions["predicted"].tolist()
    known, new = own.query("fold > 0"), own.query("fold == 0")
    assert list(mine.fit(known["text"], known["label"]).predict(new["text"])) == list(
        new["predicted"]
    )
    assert result.best == "ours" and "ours leads mine by" in result._repr_html_()
    assert (
        result.lead()["low"]
        < result.lead()["effect"]
        == pytest.approx(-np.diff(result.ranking["macro_f1"])[0])
    )
    gains = result.scores.pivot(index="fold", columns="method", values="macro_f1").eval(
        "ours - mine"
    )
    margin = stats.t.ppf(0.975, 2) * gains.std() * np.sqrt(1 / 3 + 1 / 2)  # Nadeau and Bengio's
    assert result.lead()["high"] == pytest.approx(gains.mean() + margin, rel=0.01)
    accuracy = result.coverage().set_index("share")["accuracy"]
    assert accuracy[0.25] > accuracy[1] == pytest.approx(1 - len(result.mistakes()) / 420)


def test_the_field_classifier_is_the_method_of_its_name():
    pages = ppkit.load_corpus(PAGES)
    result = evaluate(pages, {"named": "gmkl-fields", "built": ppkit.field_classifier()}, folds=3)
    named, built = (part["score"].tolist() for _, part in result.predictions.groupby("method"))
    assert named == built


def test_a_bug_is_raised_and_want_of_memory_costs_only_its_method(support):
    with pytest.raises(ValueError, match="invalid literal"):
        evaluate(support, {"bug": failing(lambda: int("x")), "svm": "linear-svm"})
    faults = {
        "greedy": failing(lambda: np.empty(10**15)),
        "killed": failing(lambda: os.kill(os.getpid(), 9)),
    }
    result = evaluate(support, faults | {"svm": "linear-svm"}, folds=2, runner=Runner(2))
    assert list(result.ranking["method"]) == ["svm"]
    assert result.notes[:2] == [f"{name} is left out: it ran out of memory" for name in faults]


def test_rare_classes_and_methods_that_do_not_fit_are_named(comp, monkeypatch):
    monkeypatch.setattr(estimator, "MEMORY_LIMIT", 8 * 100**2)
    corpus = comp.sample(300)
    corpus.labels[:3] = ["rare", "rare", "alone"]
    result = evaluate(corpus, ["gmkl", "linear-svm", "pursuit"], folds=3)
    monkeypatch.undo()
    assert set(result.ranking["method"]) == {"linear-svm", "pursuit"}
    assert "gmkl is left out" in result.notes[0] and "alone (1), rare (2)" in result.notes[1]
    wrong = result.mistakes()
    assert (
        len(wrong) == 300 - np.trace(result.confusion()) and wrong["score"].is_monotonic_decreasing
    )
    assert list(wrong["text"]) == [corpus.texts[i] for i in wrong["row"]]
    assert list(result.map.labels) == list(corpus.labels)
    assert "apple" in result.terms.set_index("name")["terms"]["comp.sys.mac.hardware"].split()


def test_the_default_methods_suit_many_small_classes_and_a_wrong_label_is_refused(support):
    frame = pd.DataFrame({"text": support.texts, "kind": np.arange(240) // 2})
    result = evaluate(ppkit.load_corpus(frame, label="kind"), folds=3)
    assert set(result.ranking["method"]) == {"gmkl-views", "pursuit-tree", "linear-svm"}
    assert "one plane cannot hold 120 classes" in result.notes[0]
    with pytest.raises(ValueError, match="170 classes in 240 documents, from the column kind"):
        evaluate(ppkit.load_corpus(frame.assign(kind=np.arange(240) % 170), label="kind"))


def test_the_maps_hold_documents_out_so_shuffled_labels_do_not_part(support, rng):
    def parting(labels):
        frame = pd.DataFrame({"text": support.texts, "label": labels})
        root = evaluate(frame, "linear-svm", folds=3).map
        branch = {name: i for i, group in enumerate(root.groups) for name in group}
        return ppkit.projection_index(root.points, [branch[name] for name in root.labels], "lda")

    assert parting(support.labels) > 0.6 and parting(rng.permutation(support.labels)) < 0.25


@pytest.mark.parametrize("method", [None, *METHODS])
def test_classify_keeps_the_order_and_explains_missing_labels(method):
    new = ["rocket orbit launch", "zzqx", "", "锅里加入鸡蛋和盐"]
    with sklearn.config_context(transform_output="pandas"):
        labels = classify(PAGES, new, method)
    assert labels[["id", "label", "note"]].values.tolist() == [
        ["1", "space", ""],
        ["2", "", "no known term"],
        ["3", "", "empty document"],
        ["4", "cooking", ""],
    ]
    assert (labels["score"] > 0).tolist() == [True, False, False, True] and list(
        labels["text"]
    ) == new


def test_a_maps_score_is_the_winners_smallest_margin():
    X, y = make_blobs(300, centers=[(-3, 0), (3, 0), (0, 9)], random_state=0)
    line = np.c_[np.linspace(-3, 3, 201), np.zeros(201)]
    scores = ask(Libsvm().fit(X, y), line)["score"]
    margins = SVC(gamma="auto", decision_function_shape="ovo").fit(X, y).decision_function(line)
    assert scores.min() < 0.03 and scores[0] == pytest.approx(margins[0, :2].min(), abs=0.01)


@pytest.fixture(scope="module")
def racers():
    wide = {"index": "distance", "search_size": 40}
    return {
        "pso": ProjectionPursuit(search="pso", n_generations=60, **wide),
        "many": ProjectionPursuit(search="pso", n_particles=60, **wide),
        "stuck": ProjectionPursuit(search="pso", c2=0, **wide),
    }


def test_a_race_has_equal_budgets_a_control_and_tests_that_see_a_loser(comp, racers):
    race = compare_searches(comp.sample(400), racers, seeds=10, runner=Runner(1))
    assert list(race.runs)[:6] == ["name", "seed", "index", "share", "macro_f1", "evaluations"]
    assert set(race.runs["evaluations"]) == {1260} and len(race.runs) == 40
    assert list(race.ranking["name"])[2:] == ["random", "stuck"]
    tests = race.tests.query("measure == 'share'")
    shares = race.runs.pivot(index="seed", columns="name", values="share")
    assert tests["p"].iloc[0] == pytest.approx(stats.friedmanchisquare(*shares.to_numpy().T).pvalue)
    assert tests.query("first == 'pso' and second == 'stuck'")["p_holm"].item() < 0.05
    assert [line.get_ydata()[-1] for line in race.plot().lines] == pytest.approx(
        shares.median()[[*racers, "random"]].tolist()
    )


def test_a_sweep_draws_a_heat_map_and_a_race_resumes(comp, racers, tmp_path):
    cells, corpus = (
        races.sweep(racers["pso"], inertia=[0.2, 0.6], c2=[0, 1, 2]),
        comp.sample(300),
    )
    runner = Runner(1, cache=tmp_path)
    compare_searches(corpus, cells, seeds=1, runner=runner)
    (first,) = tmp_path.iterdir()
    written = first.stat().st_mtime_ns
    race = compare_searches(corpus, cells, seeds=2, runner=runner)
    assert len(list(tmp_path.iterdir())) == 2 and first.stat().st_mtime_ns == written
    means = race.runs.groupby("name")["share"].mean()
    assert race.plot("inertia", "c2").images[0].get_array()[2, 1] == pytest.approx(
        means["inertia=0.6, c2=2"]
    )
    assert list(race.plot("c2").lines[0].get_xdata()) == [0, 1, 2]


def test_explaining_at_once_gives_the_same_report_with_no_second_fit(monkeypatch, tmp_path):
    runner = Runner(jobs=1, cache=tmp_path)
    later = evaluate(SUPPORT, "gmkl-views", folds=3, runner=runner).atlas
    at_once = evaluate(SUPPORT, "gmkl-views", folds=3, runner=runner, explain=True)
    monkeypatch.delattr(ppkit.TextClassifier, "fit")
    pd.testing.assert_frame_equal(at_once.atlas.answers, later.answers)
    assert at_once.atlas.view_weights == later.view_weights and later.answers["reasons"].all()
