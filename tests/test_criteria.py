"""The bound's rivals, precomputed kernels, and weights that can be read."""

import numpy as np
import pandas as pd
import pytest
from conftest import PAGES
from scipy.optimize import minimize, nnls
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut as EachInTurn
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.preprocessing import KernelCenterer, scale
from sklearn.svm import SVC

import ppkit
from ppkit import GMKLClassifier, lab
from ppkit.experiments.scaling import linear_gmkl, with_noise
from ppkit.gmkl import MarginAlone, Mixture, Step
from ppkit.mkl.criteria import Alignment, LeaveOneOut, Sample

WINE, KINDS = load_wine(return_X_y=True, as_frame=True)
X, y, C = scale(WINE)[::3], KINDS.to_numpy()[::3], 4
PARTS = [X[:, :3] + 1, X[:, 3:9] / 2, X[:, 9:]]
KERNELS, THETA = [part @ part.T for part in PARTS], np.array([0.5, 0.2, 0.3])
SIGNS = np.where(y == 1, 1.0, -1.0)


def at(criterion, theta):
    if criterion is MarginAlone:
        return MarginAlone(Mixture(KERNELS, C), SIGNS, THETA).moved_to(theta)
    return criterion(Sample(Mixture(KERNELS, np.inf), y, C), theta)


@pytest.mark.parametrize("criterion", [MarginAlone, LeaveOneOut, Alignment])
def test_each_gradient_matches_finite_differences(criterion):
    rises = [
        at(criterion, THETA + h).value / at(criterion, THETA - h).value for h in np.eye(3) / 200
    ]
    assert at(criterion, THETA).gradient == pytest.approx(100 * np.log(rises), rel=0.02, abs=2e-3)


def test_leave_one_out_is_ridge_regression_without_each_document_in_turn():
    features, marks = (
        np.hstack([np.sqrt(t) * p for t, p in zip(THETA, PARTS, strict=True)]),
        np.eye(3)[y],
    )
    misses = marks - cross_val_predict(Ridge(1 / C), features, marks, cv=EachInTurn())
    assert at(LeaveOneOut, THETA).value == pytest.approx(np.sum(misses**2), rel=1e-3)


def test_the_widest_margin_matches_libsvm_under_a_general_solver():
    def norm(theta):
        K = np.tensordot(theta, KERNELS, 1) + np.eye(len(y)) / C
        return np.abs(SVC(kernel="precomputed", C=1e9, tol=1e-7).fit(K, SIGNS).dual_coef_).sum()

    total = {"type": "eq", "fun": lambda theta: theta.sum() - 1}
    best = minimize(norm, THETA, bounds=[(0, 1)] * 3, constraints=total, options={"eps": 1e-4})
    model = GMKLClassifier(weights="margin", precomputed=True, C=C).fit(
        dict(enumerate(KERNELS)), SIGNS
    )
    assert model.history_[0][-1] == pytest.approx(best.fun, rel=1e-3)
    assert model.weights_[0] == pytest.approx(best.x, abs=0.03)


def test_alignment_ends_at_its_least_squares_solution():
    columns = np.column_stack([KernelCenterer().fit_transform(K).ravel() for K in KERNELS])
    best = nnls(columns, KernelCenterer().fit_transform(1.0 * (y[:, None] == y)).ravel())[0]
    model = GMKLClassifier(weights="alignment", precomputed=True, tol=1e-6)
    model.fit(dict(enumerate(KERNELS)), y)
    assert model.weights_ == pytest.approx(np.tile(best / best.sum(), (3, 1)), abs=2e-3)


@pytest.mark.parametrize("weights", ["learn", "margin", "leave-one-out", "alignment", [1, 3]])
@pytest.mark.parametrize("multiclass", ["ovr", "tree"])
def test_precomputed_kernels_give_the_model_of_the_same_built_in_ones(weights, multiclass):
    settings, new = {"weights": weights, "multiclass": multiclass, "C": C}, scale(WINE)[1::9]
    built_in = GMKLClassifier(sigmas=[2, 6], **settings).fit(X, y)

    def kernels(A):
        return {f"σ={s}": rbf_kernel(A, X, 1 / (2 * s**2)) for s in (2, 6)}

    given = GMKLClassifier(precomputed=True, **settings).fit(kernels(X), y)
    assert given.kernel_names_ == built_in.kernel_names_
    expected = built_in.decision_function(new)
    assert given.decision_function(kernels(new)) == pytest.approx(expected, abs=0.02)
    with pytest.raises(ValueError, match="60 columns"):
        given.predict({name: K[:, 1:] for name, K in kernels(new).items()})


def test_kernels_are_never_taken_for_features_and_one_can_be_cross_validated():
    with pytest.raises(ValueError, match="precomputed=True"):
        GMKLClassifier().fit({"mine": KERNELS[0]}, y)
    assert cross_val_score(GMKLClassifier(precomputed=True), X @ X.T, y).mean() > 0.9


def test_fixed_weights_by_name_and_blocks_by_column_name():
    blocks = {"colour": ["hue", "color_intensity"], "strength": "alcohol"}
    model = GMKLClassifier(sigmas=[1], blocks=blocks, weights={"colour": 3, "strength": 1})
    by_number = GMKLClassifier(sigmas=[1], blocks=[[10, 9], [0]], weights=[0.75, 0.25])
    expected = by_number.fit(WINE.to_numpy(), KINDS).decision_function(WINE.to_numpy())
    assert model.fit(WINE, KINDS).decision_function(WINE) == pytest.approx(expected)
    with pytest.raises(ValueError, match="each of .'colour', 'strength'"):
        model.set_params(weights=[1]).fit(WINE, KINDS)


def test_shares_ignore_scale_and_give_noise_next_to_nothing(rng):
    table = scale(WINE)
    parts = {"colour": table[:, 9:11], "rest": table[:, :9], "noise": rng.normal(size=(178, 9))}
    kernels = {name: rbf_kernel(part) for name, part in parts.items()}
    plain, scaled = (
        GMKLClassifier(precomputed=True).fit(kernels | {"rest": size * kernels["rest"]}, KINDS)
        for size in (1, 100)
    )
    assert np.abs(plain.weights_ - scaled.weights_).max() > 0.4
    assert plain.shares_ == pytest.approx(scaled.shares_, abs=0.06)
    assert plain.block_shares_["noise"].max() < 0.03 and plain.shares_.sum(axis=1) == pytest.approx(
        1
    )


def test_a_large_noise_kernel_fools_the_margin_and_not_the_bound(data):
    fold = data.weighted(data.folds(3, 0)[0], "tfidf")

    def loss(criterion):
        folds = (with_noise(fold, size) for size in (1, 100))
        small, large = (linear_gmkl(criterion).fit(*f[:2]).score(*f[2:4]) for f in folds)
        return small - large

    assert loss("bound") < 0.02 and loss("margin") > 0.08


def test_a_pages_text_always_counts():
    pages = ppkit.load_corpus(PAGES)
    model = ppkit.field_classifier().fit(pages.frame, pages.labels)
    new = [
        "<p>A rocket reaches orbit",
        "<p>Add salt and butter to the soup",
        "<p>The team scored a goal",
    ]
    assert list(model.predict(list(map(ppkit.read_page, new)))) == ["space", "cooking", "sport"]


def test_the_papers_table_gives_each_class_its_own_svms_time():
    model = GMKLClassifier(multiclass="tree").fit(X, y)
    table = lab.kernel_table(model, y, y, model.predict(X))
    assert table["training"].tolist() == np.bincount(y).tolist()
    assert sorted(table["seconds"]) == sorted(model.seconds_[[0, 1, 1]])


@pytest.mark.parametrize(("weights", "size"), [("alignment", 1e4), ("learn", 1e5)])
def test_one_huge_kernel_does_not_end_the_descent_at_its_start(weights, size, rng):
    noise = rng.normal(size=(len(y), 300)) / np.sqrt(300)
    kernels = {"wine": X @ X.T / 13, "noise": size * noise @ noise.T}
    model = GMKLClassifier(precomputed=True, weights=weights, C=C).fit(kernels, y)
    assert model.block_shares_["wine"].min() > 0.9
    assert model.set_params(weights="uniform").fit(kernels, y).block_shares_["wine"].max() < 0.1


def test_a_kernel_so_large_that_the_duals_stall_is_still_weighed(rng):
    signs, noise = np.where(np.arange(500) < 200, 1.0, -1.0), rng.normal(size=(500, 100))
    telling = signs + rng.normal(size=500)
    kernels = {"telling": np.outer(telling, telling), "noise": 3 * noise @ noise.T}
    mixture = Mixture(list(kernels.values()), C=10)
    assert not Step(mixture, signs, mixture.uniform).solved
    model = GMKLClassifier(precomputed=True, C=10).fit(kernels, signs)
    assert model.converged_.all() and model.block_shares_["telling"].min() > 0.5


def test_a_series_of_weights_is_read_by_name():
    model = GMKLClassifier(precomputed=True, weights=pd.Series({"b": 3, "a": 1}))
    assert model.fit({"a": KERNELS[0], "b": KERNELS[1]}, y).weights_[0].tolist() == [0.25, 0.75]
