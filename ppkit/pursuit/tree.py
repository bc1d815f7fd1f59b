"""A tree of maps, for more classes than one plane can hold."""

from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from ppkit.base import (
    ClassWeight,
    Labels,
    Matrix,
    OnMatrices,
    Seed,
    UnsuitableError,
    class_codes,
    class_means,
)
from ppkit.fast import one_thread
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.linear import holds_terms, in_own_units
from ppkit.trees import along_paths, double_centred, grow, squared_gaps


class Plane(NamedTuple):
    """A linear map of the columns that a node's training documents use."""

    columns: np.ndarray
    components: np.ndarray
    offset: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        return X[:, self.columns] @ self.components.T + self.offset


def group_classes(X: Matrix, codes: np.ndarray, n_groups: int) -> np.ndarray:
    """The tree: at each node, Ward's linkage on the classes' centred means at unit length."""
    means = class_means(X, codes)
    products = sparse.csr_matrix(means @ means.T).toarray()

    def divide(classes: np.ndarray) -> np.ndarray:
        if len(classes) <= n_groups:
            return np.arange(len(classes))
        centred = double_centred(products[np.ix_(classes, classes)])
        lengths = np.sqrt(np.maximum(centred.diagonal(), 1e-300))
        gaps = np.sqrt(squared_gaps(centred / lengths / lengths[:, None]))
        return cut_tree(linkage(squareform(gaps, checks=False), "ward"), n_groups)[:, 0]

    return grow(len(products), divide)


def fit_plane(
    X: sparse.csr_matrix,
    groups: np.ndarray,
    axes: int = 2,
    ridge: float = 1,
    random_state: Seed = 0,
) -> Plane:
    """The default map of these groups. Where nothing parts them, it sends all to the origin."""
    columns = np.flatnonzero(X.getnnz(axis=0) if sparse.issparse(X) else X.any(axis=0))
    X, components = X[:, columns], np.zeros((axes, len(columns)))
    if len(columns) and len(set(groups)) > 1:
        with suppress(UnsuitableError):
            pursuit = ProjectionPursuit(
                min(axes, len(columns)), ridge=ridge, random_state=random_state
            )
            components[: len(columns)] = pursuit.fit(X, groups).components_
    points = X @ components.T
    spread = np.where(points.std(axis=0) > 1e-12, points.std(axis=0), np.inf)
    return Plane(columns, components / spread[:, None], -points.mean(axis=0) / spread)


@dataclass(repr=False, eq=False)
class PursuitTree(ClassifierMixin, OnMatrices):
    """Group the classes, map the groups, and give each group its own map.

    A logistic regression on each map gives the chance of each branch, and a class's chance is the
    product along its path. These come from training documents, so they are too sure.

    Parameters
    ----------
    n_groups : the most groups on one map, 3: a plane holds three centres without loss.
    ridge : ρ of each map; "auto", as in `ProjectionPursuit`.
    class_weight : None (the default), "balanced" or {class: weight}, for the regressions.

    Attributes
    ----------
    tree_ : a row for each node, root first: each class's branch there, or −1.
    planes_ : for each node, its linear map: `planes_[0](X)` places documents on the root's.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> PursuitTree(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    n_groups: int = 3
    _: KW_ONLY
    ridge: float | str = "auto"
    class_weight: ClassWeight = None
    random_state: Seed = None

    def fit(self, X: Matrix, y: Labels) -> Self:
        check_scalar(self.n_groups, "n_groups", Integral, min_val=2)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float, ensure_min_samples=2)
        X, scales, ridge = in_own_units(X, self.ridge, not holds_terms(X))
        self.classes_, codes = class_codes(y)
        weights = compute_sample_weight(self.class_weight, y)
        self.planes_, self._heads = [], []
        with one_thread():
            self.tree_ = group_classes(X, codes, self.n_groups)
            for branches in self.tree_:
                rows = np.flatnonzero(branches[codes] >= 0)
                part, groups = X[rows], branches[codes[rows]]
                plane = fit_plane(part, groups, ridge=ridge, random_state=self.random_state)
                self._heads.append(LogisticRegression().fit(plane(part), groups, weights[rows]))
                units = np.broadcast_to(scales, X.shape[1])[plane.columns]
                self.planes_.append(plane._replace(components=plane.components / units))
        return self

    def predict_log_proba(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csc", dtype=float, reset=False)
        nodes = zip(self.planes_, self._heads, strict=True)
        chances = [head.predict_proba(plane(X)) for plane, head in nodes]
        return along_paths(self.tree_, [np.log(p + 1e-300) for p in chances], np.add, 0)

    def predict_proba(self, X: Matrix) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: Matrix) -> np.ndarray:
        """Each class's log chance; with two classes, the second's log odds."""
        scores = self.predict_log_proba(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Matrix) -> np.ndarray:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]
