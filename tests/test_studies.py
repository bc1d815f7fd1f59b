import os
import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import PAGES
from libsvm import svmutil
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import ppkit
from ppkit.mkl import estimator
from ppkit.studies import claims, runner, swarms
from ppkit.studies.dataset import Dataset
from ppkit.studies.methods import predict, seed_of
from ppkit.studies.runner import Runner


@pytest.fixture(scope="module")
def twins(comp):
    return Dataset.of(comp.take(np.r_[0:4869:10, 0:4869:70, 0:4869:140]))


def test_folds_are_stratified_cover_everything_and_keep_twins_together(twins):
    folds, rows = twins.folds(10, 0), twins.counts["text"].matrix.toarray()
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(rows)))
    sizes = np.array([np.unique(twins.labels[f.test], return_counts=True)[1] for f in folds])
    assert np.ptp(sizes, axis=0).max() <= 1
    for split in [*folds, *twins.splits(3, 301, 0)]:
        assert not {r.tobytes() for r in rows[split.train]} & {
            r.tobytes() for r in rows[split.test]
        }
    assert not np.array_equal(folds[0].test, twins.folds(10, 1)[0].test)


def test_random_splits_have_the_asked_size_and_the_classes_shares(twins):
    first, second = twins.splits(2, 301, 0)
    assert len(first.train) == 301 and not np.array_equal(first.train, second.train)
    shares = [
        np.mean(twins.labels[first.train] == c) - np.mean(twins.labels == c)
        for c in set(twins.labels)
    ]
    assert np.abs(shares).max() < 0.015


@pytest.mark.parametrize("projected", [False, True])
@pytest.mark.parametrize("balanced", [False, True])
def test_table_1s_classifier_is_libsvm_with_its_defaults(projected, balanced, posts):
    train, labels, test, _ = posts
    codes = np.unique(labels, return_inverse=True)[1]
    rows = np.concatenate(
        [np.flatnonzero(codes == c)[: 100 if balanced else None] for c in range(5)]
    )
    train, codes = train[rows], codes[rows]
    if projected:
        axes = ppkit.ProjectionPursuit(random_state=0).fit(train, codes).components_.T
        ours = swarms.classify_points(train @ axes, codes, test @ axes)
        train, test = map(StandardScaler().fit(train @ axes).transform, (train @ axes, test @ axes))
    else:
        ours = swarms.libsvm(train, codes, test, 1 / train.shape[1])
    theirs = svmutil.svm_predict([], test, svmutil.svm_train(codes, train, "-q"), "-q")[0]
    assert np.mean(ours == theirs) >= 0.995


@pytest.mark.parametrize("model", ["MOCPSO_2-a", "MOPSO_2", "GA"])
def test_a_table_row_is_what_the_public_estimator_gives(model, data, posts):
    split, (train, labels, test, truth) = data.folds(3, 0)[0], posts
    rows = swarms.score_models(data, split, "repaired", ["MOCPSO_1", model], 30)
    settings = swarms.settings_of(model) | {"n_generations": 30, "random_state": seed_of(split)}
    pipeline = make_pipeline(ppkit.ProjectionPursuit(index="distance", **settings), SVC())
    expected = f1_score(truth, pipeline.fit(train, labels).predict(test), average="macro")
    assert {r["model"]: r["macro_f1"] for r in rows}[model] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("method", ["pursuit", "gmkl-fields"])
def test_held_out_labels_never_reach_a_method(method, data, rng):
    split, labels = data.folds(3, 0)[0], data.labels.copy()
    labels[split.test] = rng.permutation(labels[split.test])
    blind = predict(method, replace(data, labels=labels), split)
    assert np.array_equal(blind.scores, predict(method, data, split).scores)


def test_an_interrupted_run_resumes_and_other_runs_start_afresh(tmp_path, monkeypatch):
    calls, run = [], Runner(1, cache=tmp_path).map

    def task(data, number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return data + number

    tasks = [(number,) for number in range(4)]
    with pytest.raises(KeyboardInterrupt):
        run(task, 10, tasks)
    assert run(task, 10, tasks) == [10, 11, 12, 13] and calls == [0, 1, 2, 2, 3]
    assert run(task, 20, tasks[:1]) == [20] and run(task, 10, [(7,)]) == [17]
    monkeypatch.setattr(runner, "code_digest", lambda: "edited")
    assert run(task, 10, tasks[:1]) == [10] and calls[5:] == [0, 7, 0]


def test_an_empty_finished_file_is_computed_again(tmp_path):
    run = Runner(1, cache=tmp_path).map
    assert run(pow, 2, [(3,)]) == [8]
    next(tmp_path.iterdir()).write_bytes(b"")
    assert run(pow, 2, [(3,)]) == [8]


def small_study(data, runner):
    scores = swarms.run_swarms(data, data.folds(4, 0), runner, ["MOCPSO_2-a", "SA"], 60)
    return scores.drop(columns="seconds")


def test_scores_do_not_depend_on_the_number_of_jobs(data):
    pd.testing.assert_frame_equal(
        small_study(data, Runner(1)), small_study(data, Runner(2)), check_exact=True
    )


def test_a_cluster_gives_the_local_scores_though_a_worker_dies_midway(data, tmp_path):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victim, finished = next(iter(client.run(os.getpid).values())), []

        def stop_a_worker():
            deadline = time.monotonic() + 120
            while not list(tmp_path.glob("*.json")) and time.monotonic() < deadline:
                time.sleep(0.01)
            os.kill(victim, 9)
            finished.append(len(list(tmp_path.glob("*.json"))))

        (killer := threading.Thread(target=stop_a_worker)).start()
        scores = small_study(data, Runner(scheduler=cluster.scheduler_address, cache=tmp_path))
        killer.join()
    assert 0 < finished[0] < 12
    pd.testing.assert_frame_equal(scores, small_study(data, Runner(1)), check_exact=True)


def test_a_cluster_of_one_thread_does_the_work_though_its_only_worker_dies(tmp_path):
    from distributed import LocalCluster

    def task(marker, number):
        if number == 1 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), 9)
        return os.getpid()

    with LocalCluster(1, host="127.0.0.1", threads_per_worker=1, dashboard_address=None) as cluster:
        run = Runner(scheduler=cluster.scheduler_address).map
        assert os.getpid() not in run(task, tmp_path / "died", [(0,), (1,), (2,)])
    assert (tmp_path / "died").exists()


def test_the_interval_is_students_widened_for_overlap(rng):
    differences = rng.normal(size=10)
    plain = stats.ttest_1samp(differences, 0).confidence_interval()
    _, low, high = claims.interval(differences, folds=5)
    assert high - low == pytest.approx((plain.high - plain.low) * np.sqrt(1 + 10 / 4))


@pytest.mark.parametrize(
    ("shift", "verdict"), [(0.1, "supported"), (-0.1, "reversed"), (0, "no clear difference")]
)
def test_verdicts_follow_the_paired_differences(shift, verdict, rng):
    folds = rng.random(10)  # far noisier than the effect, but shared
    first = {"model": "paper", "macro_f1": folds + shift + np.resize([0.01, -0.01], 10)}
    sides = [pd.DataFrame(side) for side in (first, {"model": "uniform", "macro_f1": folds})]
    scores = pd.concat(sides).assign(variant="kernels").reset_index(names="fold")
    assert claims.judge(scores, 5)[["claim", "verdict"]].values.tolist() == [[6, verdict]]


def test_evaluate_names_rare_classes_and_methods_that_do_not_fit(comp, monkeypatch):
    monkeypatch.setattr(estimator, "MEMORY_LIMIT", 8 * 100**2)
    corpus = comp.sample(300)
    corpus.labels[:3] = ["rare", "rare", "alone"]
    result = ppkit.evaluate(corpus, ["gmkl", "linear-svm", "pursuit"], folds=3)
    assert set(result.ranking["method"]) == {"linear-svm", "pursuit"}
    assert "gmkl is left out" in result.notes[0] and "alone (1), rare (2)" in result.notes[1]
    assert result.confusion().to_numpy().sum() == 300
    wrong = result.mistakes()
    assert (
        len(wrong) == 300 - np.trace(result.confusion()) and wrong["score"].is_monotonic_decreasing
    )
    assert list(corpus.labels[result.map_rows]) == list(result.map.labels)
    assert "mac" in result.terms.set_index("name")["terms"]["comp.sys.mac.hardware"].split()
    assert set(ppkit.classify(corpus, comp.sample(5))["method"]) == {"linear-svm"}


@pytest.mark.parametrize("method", [None, "pursuit", "gmkl", "linear-svm"])
def test_classify_keeps_the_order_and_explains_missing_labels(method):
    new = pd.DataFrame(
        {"id": list("zyxw"), "text": ["rocket orbit launch", "zebra", "", "锅里加入鸡蛋和盐"]}
    )
    labels = ppkit.classify(ppkit.load_corpus(PAGES), ppkit.load_documents(new), method)
    assert labels[["id", "label", "note"]].values.tolist() == [
        ["z", "space", ""],
        ["y", "", "no known term"],
        ["x", "", "empty document"],
        ["w", "cooking", ""],
    ]
    assert (labels["score"] > 0).tolist() == [True, False, False, True]
