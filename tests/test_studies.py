import os
import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from libsvm import svmutil
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import ppkit
from ppkit.app.methods import METHODS, ask
from ppkit.experiments import claims, kernels, runner
from ppkit.experiments import table1 as swarms
from ppkit.experiments.dataset import Dataset
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.runner import Runner
from ppkit.experiments.scores import holm, interval
from ppkit.experiments.trial import trial


@pytest.fixture(scope="module")
def twins(comp):
    return Dataset.of(comp.take(np.r_[0:4869:10, 0:4869:70, 0:4869:140]))


def test_folds_are_stratified_cover_everything_and_keep_twins_together(twins):
    folds, rows = twins.folds(10, 0), np.array(twins.documents)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(rows)))
    sizes = np.array([np.unique(twins.labels[f.test], return_counts=True)[1] for f in folds])
    assert np.ptp(sizes, axis=0).max() <= 2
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
        train, test = map(StandardScaler().fit(train @ axes).transform, (train @ axes, test @ axes))
    ours = Libsvm().fit(train, codes).predict(test)
    theirs = svmutil.svm_predict([], test, svmutil.svm_train(codes, train, "-q"), "-q")[0]
    assert np.mean(ours == theirs) >= 0.995


@pytest.mark.parametrize(
    ("model", "settings"),
    {
        "MOCPSO_2-a": {"search": "mocpso", "from_archive": True},
        "MOPSO_2": {"search": "mopso"},
        "MCPSO": {"search": "mcpso", "n_components": 1},
    }.items(),
)
def test_a_table_row_is_what_the_public_estimator_gives(model, settings, data, posts):
    split, (train, labels, test, truth) = data.folds(3, 0)[0], posts
    rows = swarms.score_models(data, split, "repaired", ["MOCPSO_1", model], 30)
    settings = settings | {"n_generations": 30, "random_state": [0, 0]}
    pipeline = make_pipeline(ppkit.ProjectionPursuit(index="distance", **settings), SVC())
    expected = f1_score(truth, pipeline.fit(train, labels).predict(test), average="macro")
    assert {r["model"]: r["macro_f1"] for r in rows}[model] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("method", METHODS)
def test_held_out_documents_and_labels_never_reach_a_method(method, support):
    data = Dataset.of(support)
    split = data.folds(3, 0)[0]
    alone = METHODS[method](0).fit(support.take(split.train).texts, support.labels[split.train])
    expected = ask(alone, support.take(split.test).texts)
    answers = trial(METHODS[method](0), data.texts(split), ask).answers
    assert answers["score"].to_numpy() == pytest.approx(expected["score"], abs=0.02, nan_ok=True)


def test_tuning_never_sees_the_held_out_documents(data, monkeypatch):
    split, sizes, fit = data.folds(3, 0)[0], [], ppkit.GMKLClassifier.fit
    monkeypatch.setattr(
        ppkit.GMKLClassifier, "fit", lambda m, X, y: sizes.append(len(y)) or fit(m, X, y)
    )
    kernels.score_method(data, split, "uniform-tuned")
    assert sizes == [2 * len(split.train) // 3] * 5 + [len(split.train)]


def test_paper_2s_protocol_has_its_weighting_its_tree_and_its_c(data):
    split = data.splits(1, 300, 0)[0]
    X, y = data.weighted(split, "tfidf")[:2]
    expected = ppkit.GMKLClassifier(C=10, multiclass="tree").fit(X, y).bound_
    svms = kernels.score_method(data, split, "paper")["svms"]
    assert [svm["bounds"][-1] for svm in svms] == pytest.approx(expected, rel=1e-6)


def test_each_repaired_search_beats_its_starting_generation(data):
    models = ["PSO_1", "GA", "SA", "MCPSO", "no search"]
    rows = pd.DataFrame(swarms.score_models(data, data.folds(3, 0)[0], "repaired", models, 100))
    assert (
        rows["first_index"].nunique() == 1 and rows["last_index"].iloc[-1] == rows["first_index"][0]
    )
    assert rows["macro_f1"][:-1].min() > rows["macro_f1"].iloc[-1] + 0.05


@pytest.mark.parametrize("leaks", [True, False])
def test_claim_7_finds_headers_that_leak_and_only_those(leaks, comp, monkeypatch):
    corpus = comp.sample(200)
    tags = [f"group{'x' * len(c)}{c[-1]} " * 5 if leaks else "" for c in corpus.labels]
    headed = replace(corpus, texts=[t + text for t, text in zip(tags, corpus.texts, strict=True)])
    monkeypatch.setattr(claims, "_RACES", 1)
    monkeypatch.setattr(claims, "ALL_MODELS", ["MOCPSO_2-a"])
    table = claims.judge(claims.run_claims(corpus, range(1), 4, Runner(1), headed, 3), 4)
    verdicts = table.query("claim == 7 and space == 'none'")["verdict"].tolist()
    assert verdicts == ["supported" if leaks else "no clear difference"] * 2


def test_holms_correction():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_an_interrupted_run_resumes_and_other_runs_start_afresh(tmp_path, monkeypatch):
    calls, run = [], Runner(1, cache=tmp_path).run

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
    run = Runner(1, cache=tmp_path).run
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
        run = Runner(scheduler=cluster.scheduler_address).run
        assert os.getpid() not in run(task, tmp_path / "died", [(0,), (1,), (2,)])
    assert (tmp_path / "died").exists()


def test_the_interval_is_students_widened_for_overlap(rng):
    differences = rng.normal(size=10)
    plain = stats.ttest_1samp(differences, 0).confidence_interval()
    _, low, high = interval(differences, overlap=1 / 4).values()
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


def test_a_verdict_over_folds_is_widened_as_nadeau_and_bengio_say(rng):
    gains = rng.normal(0.02, 0.02, 10)
    sides = [
        pd.DataFrame({"model": m, "macro_f1": s})
        for m, s in [("paper", gains), ("uniform", gains * 0)]
    ]
    scores = pd.concat(sides).assign(variant="kernels").reset_index(names="fold")
    margin = stats.t.ppf(0.975, 9) * gains.std(ddof=1) * np.sqrt(1 / 10 + 1 / 4)
    assert claims.judge(scores, 5)["high"].item() == pytest.approx(gains.mean() + margin)
