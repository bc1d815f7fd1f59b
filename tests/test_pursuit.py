import logging

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from ppkit import GMKLClassifier, ProjectionPursuit, PursuitTree, projection_index
from ppkit.pursuit.sharing import sharing_work

X, y = load_iris(return_X_y=True)


@parametrize_with_checks(
    [
        ProjectionPursuit(),
        ProjectionPursuit(n_generations=10),
        PursuitTree(),
        ProjectionPursuit(space="box", index="distance", n_generations=5),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def accuracy(posts, labels=None, **settings):
    train, known, test, truth = posts
    model = make_pipeline(ProjectionPursuit(random_state=0, **settings), SVC())
    return model.fit(train, known if labels is None else labels).score(test, truth)


def test_each_default_stage_helps_on_held_out_posts(posts):
    plain, paired = accuracy(posts, index="distance"), accuracy(posts, refine=False)
    assert 0.55 < plain < paired < accuracy(posts)


def test_shuffled_labels_score_at_chance(posts, rng):
    assert accuracy(posts, rng.permutation(posts[1])) == pytest.approx(0.2, abs=0.08)


def test_output_is_standardised_and_the_same_for_sparse_and_dense(posts):
    train, labels = posts[0][:300], posts[1][:300]
    Z = ProjectionPursuit(random_state=0).fit_transform(train, labels)
    assert np.c_[Z.mean(axis=0), Z.std(axis=0)] == pytest.approx(np.array([[0, 1], [0, 1]]))
    assert ProjectionPursuit(random_state=0).fit_transform(
        train.toarray(), labels
    ) == pytest.approx(Z)


@pytest.mark.parametrize("index", ["pairwise", "distance", lambda Z, y: projection_index(Z, y)])
def test_polish_finishes_what_a_short_search_leaves(index):
    wine, kinds = load_wine(return_X_y=True)
    short = {"index": index, "ridge": 0, "n_particles": 1, "n_generations": 1, "random_state": 0}
    rough = ProjectionPursuit(1, polish=False, **short).fit(wine, kinds)
    polished = ProjectionPursuit(1, polish=True, n_restarts=4, **short).fit(wine, kinds)
    long = ProjectionPursuit(1, index=index, ridge=0, polish=False, random_state=0).fit(wine, kinds)
    assert rough.index_value_ < polished.index_value_ == pytest.approx(long.index_value_, rel=1e-5)


@pytest.mark.parametrize("wide", [False, True])
def test_axes_beyond_the_classes_are_principal_components_of_the_rest(wide, posts):
    table, labels = (posts[0][:, :400], posts[1] == posts[1][0]) if wide else (X, y == 0)
    first, *others = ProjectionPursuit(3, ridge=1, random_state=0).fit(table, labels).components_
    dense = table.toarray() if wide else table
    expected = PCA(2, svd_solver="full").fit(dense - np.outer(dense @ first, first)).components_
    assert np.abs(np.sum(others * expected, axis=1)) == pytest.approx(1, abs=1e-5)


def test_fifty_unbalanced_classes():
    points, labels = make_blobs([2 + 3 * i for i in range(50)], 12, random_state=0)
    model = make_pipeline(ProjectionPursuit(3, n_generations=30, random_state=0), SVC(C=100))
    assert model.fit(points, labels).score(points, labels) > 0.9


def test_units_of_the_columns_do_not_matter_without_a_ridge():
    model = ProjectionPursuit(index="lda", search="exact", ridge=0)
    scaled = X * [1e6, 1, 1e-4, 1] + [0, 1e6, 0, 0]
    assert model.fit_transform(scaled, y) == pytest.approx(model.fit_transform(X, y), abs=1e-4)


def test_k_a_takes_the_best_members_of_the_archive(posts):
    model = ProjectionPursuit(
        3, index="distance", search="mocpso", from_archive=True, random_state=0
    )
    train, labels = posts[:2]
    model.fit(train, labels)
    f1 = [projection_index(train @ axis, labels, "f1") for axis in model.components_]
    best = np.argsort(-model.front_[:, 0] / model.front_[:, 1])[:3]
    assert f1 == pytest.approx(model.front_[best, 0])


@pytest.mark.parametrize("model", [ProjectionPursuit(random_state=0), GMKLClassifier()], ids=repr)
def test_untidy_csr_gives_the_same_result_and_is_left_untouched(model, posts):
    tidy, labels = posts[0][:150].copy(), posts[1][:150].copy()
    tidy.data[: tidy.indptr[3]] = 0  # empty documents
    labels[5] = "alone"
    order = np.concatenate(
        [
            np.arange(a, b)[::-1].repeat(2)
            for a, b in zip(tidy.indptr, tidy.indptr[1:], strict=False)
        ]
    )
    untidy = sparse.csr_matrix(
        (tidy.data[order] / 2, tidy.indices[order], 2 * tidy.indptr), tidy.shape
    )
    before = untidy.data.copy(), untidy.indices.copy()
    use = "transform" if hasattr(model, "transform") else "decision_function"
    expected = getattr(model.fit(tidy, labels), use)(tidy)
    assert getattr(model.fit(untidy, labels), use)(untidy) == pytest.approx(expected, abs=1e-6)
    assert np.array_equal(untidy.data, before[0]) and np.array_equal(untidy.indices, before[1])


@pytest.mark.parametrize(
    ("settings", "table", "labels", "message"),
    [
        ({}, X, y * 0, "one class"),
        ({}, np.where(X.max() == X, np.nan, X), y, "NaN"),
        ({}, X * 0, y, "same centre"),
        ({"n_components": 5}, X, y, "n_components=5 exceeds"),
        ({"ridge": 0}, X[::30], y[::30], "singular"),
        ({"ridge": 0}, np.c_[X, y], y, "singular"),
        ({"ridge": -1}, X, y, "ridge"),
        ({"search": "exact"}, X, y, "exact"),
        ({"search": "exact", "index": "lda", "space": "box"}, X, y, "exact"),
        ({"from_archive": True}, X, y, "from_archive"),
        ({"from_archive": True, "search": "mopso"}, X[:, [0, 0]], y, "archive holds"),
        ({"space": "box", "polish": True}, X, y, "polish"),
        ({"refine": True}, X, y, "refine"),
        ({"search": "bees"}, X, y, "search must be"),
        ({"index": "cavities"}, X, y, "index must be"),
        ({"index": lambda Z, y: np.nan}, X, y, "undefined"),
    ],
)
def test_what_cannot_work_is_refused_by_name(settings, table, labels, message):
    with pytest.raises(ValueError, match=message):
        ProjectionPursuit(n_generations=1, n_particles=1, **settings).fit(table, labels)


def test_a_scattering_swarm_still_gives_finite_directions():
    model = ProjectionPursuit(inertia=5, c1=50, polish=False, random_state=0).fit(X, y)
    assert np.linalg.norm(model.components_, axis=1) == pytest.approx(1)


def test_fitting_touches_no_global_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def state():
        return np.random.get_state()[1].tolist(), list(logging.root.handlers)  # noqa: NPY002

    before = state()
    ProjectionPursuit(n_generations=5).fit(X, y)
    assert state() == before and not list(tmp_path.iterdir())


def test_without_a_word_on_the_swarm_there_is_none_and_each_setting_matters(posts):
    def fit(**settings):
        return ProjectionPursuit(random_state=0, **settings).fit(*posts[:2])

    assert fit().n_evaluations_ < 21 * 500 / 3
    settings = [
        *({"inertia": inertia} for inertia in (0.3, 0.6, (0.9, 0.4))),
        *({"chaos": name} for name in ("logistic", "tent", "chebyshev")),
        *({"c1": 1}, {"c2": 1}, {"n_particles": 5}, {"search_size": 30}, {"chaos_a": 3}),
        *({"search": "pso"}, {"shuffle_chaos": True}),
    ]
    models = [fit(n_generations=15, **setting) for setting in settings]
    assert len({model.index_value_ for model in models}) == len(settings)
    assert all(model.index_value_ == model.history_[-1] for model in models)
    with pytest.warns(match="inertia has no effect"):
        fit(search="ga", inertia=0.3, n_generations=2)


def test_shared_work_never_serves_other_data(posts, rng):
    def optimum(labels):
        return ProjectionPursuit(1, index="distance").begin(posts[0], labels).optimum()

    labellings = posts[1], rng.permutation(posts[1])
    with sharing_work(store := {}):
        together = [optimum(labels) for labels in labellings * 2]
    assert together == [optimum(labels) for labels in labellings * 2] and len(store) == 2


def test_a_tree_holds_more_classes_than_one_map():
    points, labels = make_blobs(1600, 20, centers=40, cluster_std=4, random_state=0)
    known, new = (points[::2], labels[::2]), (points[1::2], labels[1::2])
    tree = PursuitTree(random_state=0).fit(*known)
    one = make_pipeline(ProjectionPursuit(random_state=0), SVC()).fit(*known)
    assert tree.score(*new) > one.score(*new) + 0.2
    assert tree.tree_.max() == 2 and tree.predict_proba(new[0]).sum(axis=1) == pytest.approx(1)
    a, b = tree.planes_[0](points[:2])
    assert tree.planes_[0](points[:2].mean(axis=0)[None])[0] == pytest.approx((a + b) / 2)


def test_with_five_classes_the_tree_is_not_under_one_map(posts, rng):
    tree = PursuitTree(random_state=0)
    assert tree.fit(*posts[:2]).score(*posts[2:]) >= accuracy(posts)
    assert tree.fit(posts[0], rng.permutation(posts[1])).score(*posts[2:]) < 0.28


@pytest.mark.parametrize("name", ["n_components", "n_restarts", "ridge"])
def test_a_setting_without_a_default_cannot_be_none(name):
    with pytest.raises(TypeError, match=name):
        ProjectionPursuit(**{name: None}).fit(X, y)


def test_auto_only_chooses_among_names(posts):
    def components(**settings):
        return ProjectionPursuit(random_state=0, **settings).fit(*posts[:2]).components_

    for name, settings in {"gradient": {}, "exact": {"index": "lda"}, "cpso": {"c1": 1}}.items():
        assert np.array_equal(components(**settings), components(search=name, **settings))


def test_beginning_a_search_leaves_a_fitted_model_as_it_was(posts):
    model = ProjectionPursuit(random_state=0).fit(X, y)
    before = model.transform(X)
    next(iter(model.begin(*posts[:2])))
    assert np.array_equal(model.transform(X), before) and list(model.classes_) == [0, 1, 2]


def test_threaded_fits_leave_the_users_blas_threads(posts):
    with threadpool_limits(2, "blas"), parallel_config("threading"):
        before = threadpool_info()
        for _ in range(3):
            model = make_pipeline(ProjectionPursuit(), SVC())
            cross_val_score(model, *posts[:2], cv=6, n_jobs=3)
            assert threadpool_info() == before
