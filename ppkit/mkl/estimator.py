"""GMKL as a scikit-learn classifier."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from ppkit.compiled import one_thread
from ppkit.mkl.bound import Mixture, Step
from ppkit.mkl.kernels import Custom, Gaussians, Linear
from ppkit.mkl.tree import decision_tree, one_against_rest, tree_scores

SIGMAS = (0.5, 1, 2, 5, 7, 10, 12, 15, 17, 20)
MEMORY_LIMIT = 3.2e9  # bytes of kernel matrices: 20,000 documents under the defaults


class TooLargeError(ValueError):
    """The kernel matrices would pass the memory limit."""


class GMKLClassifier(ClassifierMixin, BaseEstimator):
    """SVMs on Σ θₘKₘ, with θ on the simplex minimising R²‖w‖² (Jiang and Pan, 2013).

    Parameters
    ----------
    sigmas : the widths of the Gaussian kernels; empty for none.
    linear : add a linear kernel.
    kernels : further kernels, each a function of two matrices.
    blocks : {name: columns}, or a list of columns, each getting its own kernels. X may instead
        be {name: matrix}, as `FieldVectorizer` gives it.
    C : the squared hinge's penalty; the paper's protocol takes 10.
    multiclass : "ovr", one against the rest, or "tree", the paper's.
    weights : "learn", or "uniform", the paper's baseline.
    tol, max_iter : the descent ends when no kernel offers a slope of ln T above `tol`.

    Attributes
    ----------
    weights_ : θ, a row for each binary SVM and a column for each of `kernel_names_`.
    bound_, n_iter_, converged_, seconds_ : one entry for each SVM.
    history_ : for each SVM, the bound at each step; `weight_history_` holds θ.
    sides_ : for each SVM and class, +1 or −1, or 0 if the class does not reach that SVM.
    support_, support_vectors_, dual_coef_, intercept_ : as in scikit-learn's `SVC`.
    """

    def __init__(
        self,
        *,
        sigmas: Sequence[float] = SIGMAS,
        linear: bool = False,
        kernels: Sequence[Callable[[Any, Any], np.ndarray]] = (),
        blocks: Mapping[str, Any] | Sequence[Any] | None = None,
        C: float = 100.0,
        multiclass: str = "ovr",
        weights: str = "learn",
        tol: float = 1e-3,
        max_iter: int = 100,
    ):
        self.sigmas = sigmas
        self.linear = linear
        self.kernels = kernels
        self.blocks = blocks
        self.C = C
        self.multiclass = multiclass
        self.weights = weights
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        joined, y = validate_data(
            self, _joined(X), y, accept_sparse="csr", dtype=float, ensure_min_samples=2
        )
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs at least two classes; got one class")
        self._columns = self._find_blocks(X)
        self._check_size(len(y))
        # Centring saves a dense table's digits, and changes neither dual of the built-in kernels.
        as_given = sparse.issparse(joined) or len(self.kernels)
        self._centre = np.zeros(joined.shape[1]) if as_given else joined.mean(axis=0)
        with one_thread():
            duals = self._train(self._families(joined), codes)
        self.support_ = np.flatnonzero(duals.any(axis=0))
        self.support_vectors_, self.dual_coef_ = joined[self.support_], duals[:, self.support_]
        if not self.converged_.all():
            warnings.warn(
                f"{np.sum(~self.converged_)} of {len(duals)} SVMs did not converge (see "
                "converged_); scale the features, lower C, or raise max_iter",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class; with two classes, the second's margin."""
        check_is_fitted(self, "support_")
        if _in_blocks(X):
            if set(X) != set(self._columns):
                raise ValueError(f"X has the blocks {list(X)}, not {list(self._columns)}")
            X = {name: X[name] for name in self._columns}
        X = validate_data(self, _joined(X), accept_sparse="csr", dtype=float, reset=False)
        margins = np.tile(self.intercept_, (X.shape[0], 1))
        columns = iter(self.weights_.T)
        for new, support in zip(self._split(X), self._split(self.support_vectors_), strict=True):
            for family, count, *settings in self._kinds():
                theta = np.column_stack(list(islice(columns, count)))
                margins += family.expand(new, support, theta, self.dual_coef_, *settings)
        if len(self.classes_) == 2:
            return margins[:, 0]
        return tree_scores(margins, self.sides_) if self.multiclass == "tree" else margins

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    def _train(self, families: list[Linear], codes: np.ndarray) -> np.ndarray:
        mixture, g = Mixture(families, self.C), len(self.classes_)
        uniform = np.full(mixture.size, 1 / mixture.size)
        if self.multiclass == "tree":
            self.sides_ = decision_tree(mixture.matrix(uniform), codes)
        else:
            self.sides_ = one_against_rest(g)
        duals, seconds = np.zeros((len(self.sides_), len(codes))), []
        descents: list[list[Step]] = []
        for dual, sides in zip(duals, self.sides_, strict=True):
            start, rows = time.perf_counter(), np.flatnonzero(sides[codes])
            if len(rows) < len(codes):  # below the tree's root
                del mixture  # free its matrices first
                mixture = Mixture([family.subset(rows) for family in families], self.C)
            signs = sides[codes[rows]].astype(float)
            if self.weights == "uniform" or mixture.size == 1:
                descents.append([mixture.solve(uniform, signs)._replace(gap=0)])
            else:
                hint = descents[-1][-1].theta if descents and self.multiclass == "ovr" else None
                steps = mixture.descend(signs, self.tol, hint)
                descents.append(list(islice(steps, self.max_iter + 1)))
            dual[rows] = descents[-1][-1].margin.u
            seconds.append(time.perf_counter() - start)
        ends = [steps[-1] for steps in descents]
        self.weights_ = np.array([end.theta for end in ends])
        self.bound_ = np.array([end.bound for end in ends])
        self.intercept_ = np.array([end.margin.offset for end in ends])
        self.converged_ = np.array(
            [end.gap <= self.tol and end.margin.converged and end.ball.converged for end in ends]
        )
        self.history_ = [np.array([step.bound for step in steps]) for steps in descents]
        self.weight_history_ = [np.array([step.theta for step in steps]) for steps in descents]
        self.n_iter_, self.seconds_ = np.array(list(map(len, descents))), np.array(seconds)
        return duals

    def _families(self, X: Any) -> list[Linear]:
        families: list[Linear] = []
        self.kernel_names_: list[str] = []
        for name, block in zip(self._columns, self._split(X), strict=True):
            own = [family(block, *settings) for family, _, *settings in self._kinds()]
            kinds = [kind for family in own for kind in family.names]
            named = [name] if len(kinds) == 1 else [f"{name}: {kind}" for kind in kinds]
            self.kernel_names_ += named if name else kinds
            families += own
        return families

    def _kinds(self) -> list[tuple]:
        """The families that each block gets: the class, its number of kernels, its settings."""
        kinds: list[tuple] = [(Gaussians, len(self.sigmas), self.sigmas)] * bool(len(self.sigmas))
        return kinds + [(Linear, 1)] * bool(self.linear) + [(Custom, 1, f) for f in self.kernels]

    def _split(self, X: Any) -> list[Any]:
        if self._centre.any() or not sparse.issparse(X):
            X = np.asarray(X - self._centre)
        else:
            X = sparse.csr_matrix(X, copy=True)
            X.sum_duplicates()
        return [X[:, columns] for columns in self._columns.values()]

    def _find_blocks(self, X: Any) -> dict[str, np.ndarray]:
        every = np.arange(self.n_features_in_)
        if _in_blocks(X):
            if self.blocks is not None:
                raise ValueError("X is already in blocks, so blocks must be None")
            ends = np.cumsum([np.shape(block)[1] for block in X.values()])
            return dict(zip(X, np.split(every, ends[:-1]), strict=True))
        blocks = {"": slice(None)} if self.blocks is None else self.blocks
        if not isinstance(blocks, Mapping):
            blocks = {f"block {i}": columns for i, columns in enumerate(blocks)}
        try:
            found = {name: np.atleast_1d(every[_index(c)]) for name, c in blocks.items()}
        except IndexError:
            found = {}
        if not found or not all(map(len, found.values())):
            raise ValueError(f"each of blocks must number some of the {len(every)} columns")
        return found

    def _check_size(self, n: int) -> None:
        stored = len(self._columns) * len(self._kinds())
        below_root = self.multiclass == "tree" and len(self.classes_) > 2
        limit = int(np.sqrt(MEMORY_LIMIT / 4 / (stored * (1 + below_root) + 1)))
        if n > limit:
            raise TooLargeError(
                f"GMKL with these kernels takes at most {limit:,} training documents, not {n:,}; "
                "use projection pursuit (ProjectionPursuit) or a linear SVM, which have no limit"
            )

    def _check_settings(self) -> None:
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        for name in ("C", "tol"):
            if not 0 < check_scalar(getattr(self, name), name, Real) < np.inf:
                raise ValueError(f"{name} must be positive and finite")
        sigmas = np.asarray(self.sigmas, dtype=float)
        if sigmas.ndim != 1 or not ((sigmas > 1e-15) & (sigmas < 1e15)).all():
            raise ValueError(f"sigmas must be a list of positive widths, not {self.sigmas!r}")
        if not all(map(callable, self.kernels)):
            raise ValueError("kernels must be a list of functions; see also sigmas and linear")
        if not self._kinds():
            raise ValueError("there is no kernel: give sigmas, or linear=True")
        for name, allowed in {
            "multiclass": ("ovr", "tree"),
            "weights": ("learn", "uniform"),
        }.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _index(columns: Any) -> Any:
    return columns if isinstance(columns, slice) else np.asarray(columns)


def _in_blocks(X: Any) -> bool:
    return isinstance(X, Mapping) and not sparse.issparse(X)  # the DOK format is a dict too


def _joined(X: Any) -> Any:
    if not _in_blocks(X):
        return X
    blocks = list(X.values())
    return sparse.hstack(blocks, "csr") if any(map(sparse.issparse, blocks)) else np.hstack(blocks)
