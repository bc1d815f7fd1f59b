"""GMKL as a scikit-learn classifier."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, check_scalar

from ppkit.base import (
    ClassWeight,
    Labels,
    Matrix,
    OnMatrices,
    UnsuitableError,
    check_choice,
    class_codes,
)
from ppkit.fast import one_thread
from ppkit.gmkl import TOLERANCE, Mixture, Step
from ppkit.mkl.blocks import Columns, Input, read_blocks, scale_of, take_rows
from ppkit.mkl.descent import hurried_descent
from ppkit.mkl.kernels import Custom, Family, Gaussians, KernelFunction, Linear
from ppkit.mkl.tree import decision_tree, one_against_rest, tree_scores, uneven_margins

SIGMAS = (0.5, 1, 2, 5, 7, 10, 12, 15, 17, 20)
MEMORY_LIMIT = 3.2e9  # bytes of kernel matrices: 20,000 documents under the defaults
_FEW = 30  # a side with fewer documents has the lowest bound under a kernel that memorises them


class _Svm(NamedTuple):
    """One binary SVM, without the kernel matrices that made it."""

    thetas: np.ndarray  # at each step of the descent
    bounds: np.ndarray
    dual: np.ndarray
    bias: float
    learnt: bool
    converged: bool
    seconds: float


@dataclass(repr=False, eq=False, kw_only=True)
class GMKLClassifier(ClassifierMixin, OnMatrices):
    """SVMs on Σ θₘKₘ, with θ on the simplex minimising R²‖w‖² (Jiang and Pan, 2013).

    Parameters
    ----------
    sigmas : the widths of the Gaussian kernels; empty for none. By default the paper's ten: as they
        are for rows of unit length, else times the rows' distance from their centre.
    linear : add a linear kernel; False.
    kernels : further kernels, each a function of two matrices.
    blocks : {name: columns}, or a list of columns, each getting its own kernels. X may instead
        be {name: matrix}, as `FieldVectorizer` gives it.
    C : the squared hinge's penalty, 100. The paper's protocol takes 10.
    class_weight : None, "balanced" or {class: weight}. It scales C, and moves each boundary away
        from the heavier side, since C alone does nothing to a nearly hard margin.
    multiclass : "ovr" (the default), one against the rest, or "tree", the paper's.
    weights : "learn" (the default), or "uniform", the paper's baseline.
    tol, max_iter : the descent ends when no kernel offers a slope of ln T above `tol`; 0.001, 100.

    Attributes
    ----------
    weights_ : θ, a row for each binary SVM and a column for each of `kernel_names_`.
    bound_, n_iter_, converged_, seconds_ : one entry for each SVM.
    history_ : for each SVM, the bound at each step; `weight_history_` holds θ.
    sides_ : for each SVM and class, +1 or −1, or 0 if the class does not reach that SVM.
    support_, support_vectors_, dual_coef_, intercept_ : as in scikit-learn's `SVC`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> model = GMKLClassifier(sigmas=[0.01, 0.5]).fit(*make_moons(random_state=0))
    >>> model.kernel_names_[model.weights_[0].argmax()]
    'σ=0.5'
    """

    sigmas: Sequence[float] | None = None
    linear: bool = False
    kernels: Sequence[KernelFunction] = ()
    blocks: Mapping[str, Columns] | Sequence[Columns] | None = None
    C: float = 100.0
    class_weight: ClassWeight = None
    multiclass: str = "ovr"
    weights: str = "learn"
    tol: float = TOLERANCE
    max_iter: int = 100

    def fit(self, X: Input, y: Labels) -> Self:
        self._check_settings()
        whole, blocks, y = read_blocks(self, X, y)
        self.classes_, codes = class_codes(y)
        self._families = [(n, f) for n, block in blocks.items() for f in self._families_for(block)]
        self.kernel_names_ = self._names()
        self._check_size(len(y))
        class_weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        with one_thread():
            families = [family.on(blocks[name]) for name, family in self._families]
            duals = self._train(families, codes, self.C * class_weights[codes].clip(1e-9))
        self.intercept_ += uneven_margins(self.sides_, codes, class_weights)
        for name, family, theta in self._weighted_families():
            self.intercept_ += family.bias(blocks[name], theta, duals)
        self.support_ = np.flatnonzero(duals.any(axis=0))
        self.support_vectors_ = take_rows(whole, self.support_)
        self.dual_coef_, self._support = duals[:, self.support_], take_rows(blocks, self.support_)
        if not self.converged_.all():
            warnings.warn(
                f"{np.sum(~self.converged_)} of {len(duals)} SVMs did not converge (see "
                "converged_); scale the features, lower C, or raise max_iter",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Input) -> np.ndarray:
        """A score for each class; with two classes, the second's margin."""
        check_is_fitted(self, "support_")
        blocks = read_blocks(self, X, names=list(self._support))[1]
        margins = self.intercept_ + sum(
            family.expand(blocks[name], self._support[name], theta, self.dual_coef_)
            for name, family, theta in self._weighted_families()
        )
        if len(self.classes_) == 2:
            return margins[:, 0]
        return tree_scores(margins, self.sides_) if self.multiclass == "tree" else margins

    def predict(self, X: Input) -> np.ndarray:
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[best]

    def _train(self, families: list[Family], codes: np.ndarray, C: np.ndarray) -> np.ndarray:
        mixture = Mixture(families, C)
        if self.multiclass == "tree":
            self.sides_ = decision_tree(mixture.matrix(mixture.uniform), codes)
        else:
            self.sides_ = one_against_rest(len(self.classes_))
        duals = np.zeros((len(self.sides_), len(codes)))
        svms: list[_Svm] = []
        for dual, sides in zip(duals, self.sides_, strict=True):
            rows = np.flatnonzero(sides[codes])
            if len(rows) < len(codes):  # below the tree's root
                del mixture  # free its matrices first
                mixture = Mixture([family.subset(rows) for family in families], C[rows])
            learnt = [svm.thetas[-1] for svm in svms if svm.learnt]
            hint = learnt[-1] if learnt and self.multiclass == "ovr" else None
            svms.append(self._fit_svm(mixture, sides[codes[rows]].astype(float), hint))
            dual[rows] = svms[-1].dual
        self.weight_history_ = [svm.thetas for svm in svms]
        self.history_ = [svm.bounds for svm in svms]
        self.weights_ = np.array([svm.thetas[-1] for svm in svms])
        self.bound_ = np.array([svm.bounds[-1] for svm in svms])
        self.n_iter_ = np.array([len(svm.bounds) for svm in svms])
        self.intercept_ = np.array([svm.bias for svm in svms])
        self.converged_ = np.array([svm.converged for svm in svms])
        self.seconds_ = np.array([svm.seconds for svm in svms])
        return duals

    def _fit_svm(self, mixture: Mixture, signs: np.ndarray, hint: np.ndarray | None) -> _Svm:
        start, fixed = time.perf_counter(), self._fixed_weights(mixture, signs)
        steps = [Step(mixture, signs, mixture.uniform if fixed is None else fixed)]
        if fixed is None:
            steps = list(islice(hurried_descent(steps[0], self.tol, hint), self.max_iter + 1))
        end = steps[-1]
        return _Svm(
            thetas=np.array([step.theta for step in steps]),
            bounds=np.array([step.bound for step in steps]),
            dual=end.margin.u,
            bias=end.margin.offset,
            learnt=fixed is None,
            converged=end.solved and (fixed is not None or end.gap <= self.tol),
            seconds=time.perf_counter() - start,
        )

    def _fixed_weights(self, mixture: Mixture, signs: np.ndarray) -> np.ndarray | None:
        """θ, where it is not to be learnt."""
        if self.weights == "uniform" or len(mixture.uniform) == 1:
            return mixture.uniform
        if min(np.sum(signs > 0), np.sum(signs < 0)) < min(_FEW, len(signs) / 10):
            smooth = np.concatenate([family.smooth() for _, family in self._families])
            return smooth / smooth.sum()
        return None

    def _families_for(self, block: Matrix) -> list[Family]:
        sigmas = np.multiply(SIGMAS, scale_of(block)) if self.sigmas is None else self.sigmas
        families: list[Family] = [Gaussians(list(sigmas))] if len(sigmas) else []
        if self.linear:
            families.append(Linear())
        return families + [Custom(function) for function in self.kernels]

    def _weighted_families(self) -> list[tuple[str, Family, np.ndarray]]:
        """Each block's name, a family on it, and that family's columns of θ."""
        ends = np.cumsum([len(family.names) for _, family in self._families])
        thetas = np.split(self.weights_, ends[:-1], axis=1)
        return [(*pair, theta) for pair, theta in zip(self._families, thetas, strict=True)]

    def _names(self) -> list[str]:
        pairs = [(block, kind) for block, family in self._families for kind in family.names]
        if len(pairs) == len({block for block, _ in pairs}):  # one kernel on each block
            return [block or kind for block, kind in pairs]
        return [f"{block}: {kind}" if block else kind for block, kind in pairs]

    def _check_size(self, n: int) -> None:
        copies = 2 if self.multiclass == "tree" and len(self.classes_) > 2 else 1
        limit = int(np.sqrt(MEMORY_LIMIT / 4 / (len(self._families) * copies + 1)))
        if n > limit:
            raise UnsuitableError(
                f"GMKL with these kernels takes at most {limit:,} training documents, not {n:,}; "
                "TextClassifier, projection pursuit and a linear SVM have no limit"
            )

    def _check_settings(self) -> None:
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        for name in ("C", "tol"):
            if not 0 < check_scalar(getattr(self, name), name, Real) < np.inf:
                raise ValueError(f"{name} must be positive and finite")
        sigmas = np.asarray(SIGMAS if self.sigmas is None else self.sigmas, dtype=float)
        if sigmas.ndim != 1 or not ((sigmas > 1e-15) & (sigmas < 1e15)).all():
            raise ValueError(f"sigmas must be a list of positive widths, not {self.sigmas!r}")
        if not all(map(callable, self.kernels)):
            raise ValueError("kernels must be a list of functions; see also sigmas and linear")
        if not (len(sigmas) or self.linear or len(self.kernels)):
            raise ValueError("there is no kernel: give sigmas, or linear=True")
        check_choice("multiclass", self.multiclass, ("ovr", "tree"))
        check_choice("weights", self.weights, ("learn", "uniform"))
