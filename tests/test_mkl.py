import itertools
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import PAGES
from libsvm import svmutil
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import sigmoid_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import ppkit
from ppkit import GMKLClassifier
from ppkit.base import UnsuitableError
from ppkit.fast.linear_svms import linear_svms
from ppkit.fast.smo import maximise
from ppkit.gmkl import Mixture, Step, descend, project_on_simplex
from ppkit.mkl.descent import hurried_descent
from ppkit.mkl.kernels import Gaussians, Linear

X, y = make_moons(40, noise=0.2, random_state=0)
SIGNS, SIGMAS, THETA, C = 2.0 * y - 1, (0.2, 1, 4), np.array([0.3, 0.2, 0.1, 0.4]), 10


def kernel(A, B, theta=THETA):
    squares = cdist(A, B, "sqeuclidean")
    return np.tensordot(theta, [*(np.exp(-squares / (2 * s**2)) for s in SIGMAS), A @ B.T], 1)


@pytest.fixture
def mixture():
    return Mixture([Gaussians(SIGMAS).on(X), Linear().on(X)], C)


@parametrize_with_checks([GMKLClassifier(), GMKLClassifier(multiclass="tree", linear=True, C=10)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def slsqp(loss, constraint, n):
    equal = {"type": "eq", "fun": constraint}
    options = {"maxiter": 1000, "ftol": 1e-12}
    return minimize(
        loss, np.ones(n) / n, bounds=[(0, None)] * n, constraints=equal, options=options
    )


def test_both_duals_match_a_general_solver(mixture):
    K, step = kernel(X, X) + np.eye(40) / C, Step(mixture, SIGNS, THETA)
    svm = slsqp(lambda a: (a * SIGNS) @ K @ (a * SIGNS) - 2 * a.sum(), lambda a: a @ SIGNS, 40)
    ball = slsqp(lambda b: b @ K @ b - b @ K.diagonal(), lambda b: b.sum() - 1, 40)
    assert [step.margin.value, step.ball.value] == pytest.approx([-svm.fun, -ball.fun], rel=1e-5)
    assert step.margin.u == pytest.approx(svm.x * SIGNS, abs=5e-3)
    assert step.ball.u == pytest.approx(ball.x, abs=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_decisions_match_libsvm_on_the_same_kernel(form, rng):
    model = GMKLClassifier(sigmas=SIGMAS, linear=True, C=C).fit(form(X), y)
    new, theta = rng.normal(size=(30, 2)), model.weights_[0]
    K = np.c_[np.arange(1, 41), kernel(X, X, theta) + np.eye(40) / C]
    peer = svmutil.svm_train(svmutil.svm_problem(SIGNS, K, isKernel=True), "-t 4 -c 1e9 -e 1e-6 -q")
    values = svmutil.svm_predict([], np.c_[np.arange(30), kernel(new, X, theta)], peer, "-q")[2]
    for given in (new, sparse.csr_matrix(new)):
        assert model.decision_function(given) == pytest.approx(np.ravel(values), abs=2e-3)
    assert len(model.support_) == peer.get_nr_sv()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_the_table_of_gaussians_is_as_exact_as_float32(scale, rng):
    points, K = (
        rng.normal(size=(60, 2)) * scale * np.geomspace(0.01, 10, 60)[:, None],
        np.zeros((60, 60), "f4"),
    )
    Gaussians(SIGMAS).on(points).add_to(K, THETA[:3], slice(None))
    assert pytest.approx(kernel(points, points, [*THETA[:3], 0]), abs=3e-7) == K + 0.6


def test_a_users_kernel_gives_the_model_of_the_same_built_in_one(rng):
    own = GMKLClassifier(sigmas=[0.2], kernels=[lambda A, B: A @ B.T], C=C).fit(X + 3, y)
    built_in, new = (
        GMKLClassifier(sigmas=[0.2], linear=True, C=C).fit(X + 3, y),
        rng.random((9, 2)) + 3,
    )
    assert own.decision_function(new) == pytest.approx(built_in.decision_function(new), abs=0.01)


def test_gradient_matches_finite_differences(mixture):
    def log_bound(theta):
        return np.log(Step(mixture, SIGNS, THETA).moved_to(theta).bound)

    expected = [(log_bound(THETA + h) - log_bound(THETA - h)) / 4e-3 for h in 2e-3 * np.eye(4)]
    assert Step(mixture, SIGNS, THETA).gradient == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("descent", [descend, hurried_descent])
def test_descent_never_rises_and_ends_at_the_minimum_of_a_grid(descent):
    mixture = Mixture([Gaussians(SIGMAS).on(X)], C)
    steps = list(descent(Step(mixture, SIGNS, mixture.uniform), 1e-3))
    bounds = [step.bound for step in steps]
    grid = [np.array([i, j, 25 - i - j]) / 25 for i in range(26) for j in range(26 - i)]
    least = min(Step(mixture, SIGNS, theta).bound for theta in grid)
    assert steps[0].theta == pytest.approx([1 / 3] * 3) and len(steps) > 2
    assert bounds == sorted(bounds, reverse=True)
    assert 0.99 * least < bounds[-1] <= least * (1 + 1e-4)


def test_projection_on_the_simplex_matches_a_general_solver(rng):
    theta, slope = np.full(6, 1 / 6), rng.normal(size=6)
    nearest = slsqp(lambda t: np.sum((t - theta + slope) ** 2), lambda t: t.sum() - 1, 6).x
    step = SimpleNamespace(theta=theta, gradient=slope)
    assert project_on_simplex(step, np.eye(6), 1e-9) == pytest.approx(nearest, abs=1e-6)


def test_two_points_give_a_ball_of_half_their_distance():
    points = np.array([[1.0, 2], [4, 6]])
    K = points @ points.T
    assert maximise(K, K.diagonal() / 2, np.ones(2), np.eye(2)[0], 1e-9).value == pytest.approx(
        2.5**2
    )


def test_the_weight_goes_to_the_informative_block(rng):
    table, labels = rng.normal(size=(200, 12)), np.arange(200) % 2
    table[:, 3:6] += 4 * labels[:, None]
    blocks = {"noise": [0, 1, 2], "signal": slice(3, 6), "more": range(6, 12)}
    model = GMKLClassifier(sigmas=[3], blocks=blocks, C=10).fit(table, labels)
    assert model.kernel_names_ == list(blocks) and model.weights_[0, 1] > 0.85


def test_the_tree_first_parts_the_distant_groups(rng):
    centres, labels = np.array([0, 10, 1, 11.5, 13]), np.arange(100) % 5
    points = (centres[labels] + 0.1 * rng.normal(size=100))[:, None]
    model = GMKLClassifier(multiclass="tree").fit(points, np.array(list("abcde"))[labels])
    assert model.sides_[0].tolist() == [-1, 1, -1, 1, 1]
    assert model.weights_.shape == (4, 10) and model.bound_.shape == (4,)
    assert model.support_vectors_.shape[0] == len(model.support_) < 100
    assert "".join(model.predict(centres[:, None])) == "abcde"


def test_defaults_match_a_linear_svm_and_shuffled_labels_score_at_chance(posts, rng):
    train, labels, test, truth = posts
    model = GMKLClassifier().fit(train, labels)
    assert model.score(test, truth) > LinearSVC().fit(train, labels).score(test, truth) - 0.02
    assert (model.bound_ <= GMKLClassifier(weights="uniform").fit(train, labels).bound_).all()
    assert model.fit(train, rng.permutation(labels)).score(test, truth) < 0.28


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("multiclass", "points"), list(itertools.product(["ovr", "tree"], [X, X * 0]))
)
def test_duplicates_with_conflicting_labels_converge(multiclass, points):
    model = GMKLClassifier(multiclass=multiclass).fit(np.r_[points, points], np.r_[y, y + 1])
    assert model.converged_.all()


def test_failure_to_converge_is_reported():
    with pytest.warns(ConvergenceWarning, match="1 of 1"):
        assert not GMKLClassifier(max_iter=1, tol=1e-9).fit(X, y).converged_[0]


def test_grid_search_and_the_field_pipeline():
    assert (
        GridSearchCV(GMKLClassifier(), {"C": [1, 100]}).fit(*load_iris(return_X_y=True)).best_score_
        > 0.95
    )
    pages = ppkit.load_corpus(PAGES)
    model = ppkit.field_classifier().fit(pages.frame, pages.labels)
    assert model[-1].kernel_names_ == ["text", "title", "headings", "links", "opening"]
    assert model.predict([ppkit.read_page("<title>Orbit</title>A rocket launch")]) == ["space"]


def test_too_many_documents_are_refused_with_an_alternative():
    with pytest.raises(UnsuitableError, match="20,000.*projection pursuit"):
        GMKLClassifier().fit(np.ones((20_001, 1)), np.arange(20_001) % 2)


@pytest.mark.parametrize(
    "bad", [{"C": 0}, {"sigmas": [-1]}, {"sigmas": ()}, {"multiclass": "ovo"}, {"blocks": [[7]]}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        GMKLClassifier(**bad).fit(X, y)


def test_default_widths_follow_the_scale_and_are_the_papers_for_unit_rows(posts):
    table, species = load_iris(return_X_y=True)
    for scale in (1e-3, 1, 1e3):
        model = GMKLClassifier().fit(scale * table[::2], species[::2])
        assert model.score(scale * table[1::2], species[1::2]) > 0.93
    names = GMKLClassifier().fit(posts[0][::9], posts[1][::9]).kernel_names_
    assert names == [f"σ={sigma}" for sigma in (0.5, 1, 2, 5, 7, 10, 12, 15, 17, 20)]


def test_class_weights_find_a_rare_class(posts):
    train, labels, test, truth = posts
    rare = labels == "comp.windows.x"
    rows = np.r_[np.flatnonzero(rare)[:20], np.flatnonzero(~rare)]
    plain, balanced = (
        f1_score(
            truth == "comp.windows.x",
            GMKLClassifier(class_weight=weight).fit(train[rows], rare[rows]).predict(test),
        )
        for weight in (None, "balanced")
    )
    assert balanced > plain + 0.15


def test_tiny_classes_are_not_memorised(support):
    rows = np.arange(len(support)) % 4 > 0
    terms = ppkit.TextVectorizer(min_df=1).fit(support.take(rows).texts).transform(support.texts)
    gmkl, peer = (m.fit(terms[rows], support.labels[rows]) for m in (GMKLClassifier(), LinearSVC()))
    assert not gmkl.weights_[:, 0].any()
    new = terms[~rows], support.labels[~rows]
    assert gmkl.score(*new) > peer.score(*new) - 0.02


def test_an_indefinite_kernel_is_refused_by_name():
    with pytest.raises(ValueError, match="sigmoid_kernel is not positive"):
        GMKLClassifier(kernels=[partial(sigmoid_kernel, gamma=0.01)]).fit(
            *load_iris(return_X_y=True)
        )


def test_a_margin_that_cannot_exist_ends_in_a_warning():
    with pytest.warns(ConvergenceWarning):
        assert GMKLClassifier(C=1e12).fit(np.r_[X, X], np.r_[y, 1 - y]).n_iter_[0] == 1


def test_a_linear_kernels_attributes_are_as_in_svc():
    model = GMKLClassifier(sigmas=(), linear=True).fit(X + 7, y)
    by_hand = (X + 7) @ model.support_vectors_.T @ model.dual_coef_[0] + model.intercept_[0]
    assert by_hand == pytest.approx(model.decision_function(X + 7))
    assert by_hand == pytest.approx(model.fit(X, y).decision_function(X), abs=1e-2)


def test_the_linear_solver_matches_liblinear(posts, rng):
    train, signs = posts[0], np.where(posts[1] == posts[1][0], 1.0, -1.0)
    scales, C = rng.random(train.shape[1]), rng.integers(3, size=len(signs)) * 2.0
    duals = np.zeros((1, len(signs)))
    weights, bias = linear_svms(train.astype("f4"), signs[None], C, scales, duals, 1e-4)
    scaled = train.multiply(np.sqrt(scales)).tocsr()
    peer = LinearSVC(tol=1e-8).fit(scaled[C > 0], signs[C > 0], C[C > 0] / 2)
    assert train @ weights[:, 0] + bias == pytest.approx(peer.decision_function(scaled), abs=2e-3)


@pytest.mark.filterwarnings("error")
def test_many_copies_with_conflicting_labels_converge(rng):
    X = np.vstack([np.eye(300), np.eye(300)[rng.integers(3, size=900)]])
    y = rng.random(len(X)) < 0.4
    model = GMKLClassifier(sigmas=(), linear=True, C=1000).fit(X, y)
    # Under a squared hinge, such copies' margin is the mean of their signs.
    means = [np.mean(2 * y[X[:, i] == 1] - 1) for i in range(3)]
    assert model.decision_function(X[:3]) == pytest.approx(means, abs=1e-3)


def test_the_kits_descent_copes_with_kernels_of_very_different_sizes():
    kernels = [
        size * kernel(X, X, theta) for size, theta in zip([1, 300], np.eye(4)[1::2], strict=True)
    ]
    mixture = Mixture(kernels, C)
    steps = list(itertools.islice(descend(Step(mixture, SIGNS, mixture.uniform)), 40))
    least = min(Step(mixture, SIGNS, [1 - t, t]).bound for t in [0, *np.geomspace(1e-8, 1, 80)])
    assert steps[-1].bound < 1.01 * least and steps[-1].gap < 1e-3
    near_end = Step(mixture, SIGNS, [0.999, 0.001])
    assert near_end.sizes[1] > 20 * near_end.sizes[0]


@pytest.mark.parametrize(("signs", "theta"), [(y, THETA), (SIGNS[1:], THETA), (SIGNS, THETA * 3)])
def test_the_kit_refuses_labels_that_are_not_signs_and_weights_off_the_simplex(
    signs, theta, mixture
):
    with pytest.raises(ValueError, match="must"):
        Step(mixture, signs, theta)
