"""GMKL as a scikit-learn classifier."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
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
from ppkit.mkl.kernels import Custom, Family, Gaussians, KernelFunction, Linear, Precomputed
from ppkit.mkl.tree import decision_tree, one_against_rest, tree_scores, uneven_margins
from ppkit.mkl.weights import (
    FOR_ALL_SVMS,
    FOR_EACH_SVM,
    Descent,
    Svm,
    descent_from,
    sample_of,
    shrunk,
)

SIGMAS = (0.5, 1, 2, 5, 7, 10, 12, 15, 17, 20)
MEMORY_LIMIT = 3.2e9  # bytes of kernel matrices: 20,000 documents under the defaults
_FEW = 30  # a side with fewer documents has the lowest bound under a kernel that memorises them


@dataclass(repr=False, eq=False, kw_only=True)
class GMKLClassifier(ClassifierMixin, OnMatrices):
    """SVMs on Σ θₘKₘ, with θ on the simplex minimising R²‖w‖² (Jiang and Pan, 2013).

    Parameters
    ----------
    sigmas : the widths of the Gaussian kernels; empty for none. By default the paper's ten: as they
        are for rows of unit length, else times the rows' distance from their centre.
    linear : add a linear kernel; False.
    kernels : further kernels, each a function of two matrices.
    blocks : {name: columns}, or a list of columns, by number or by a DataFrame's names. Each
        gets its own kernels. X may instead be {name: matrix}, as `FieldVectorizer` gives it.
    C : the squared hinge's penalty, 100. The paper's protocol takes 10.
    class_weight : None, "balanced" or {class: weight}. It scales C, and moves each boundary away
        from the heavier side, since C alone does nothing to a nearly hard margin.
    multiclass : "ovr" (the default), one against the rest, or "tree", the paper's.
    weights : what chooses θ. "learn" (the default) is the bound, and "uniform" its baseline.
        The rivals are "margin" (eq. 5), "leave-one-out" and "alignment"; those last two find one θ
        for all the SVMs. Or fixed numbers, in a list or by name, which are scaled to add up to 1.
    start : such numbers, from which the descent starts; by default equal ones.
    shrink : how far a learnt θ is then moved toward equal weights, from 0 (the default) to 1.
        "auto" is 1 up to 100 documents, too few to learn from, and falls to a half at 200.
    precomputed : X is {name: kernel matrix}, with a column for each training document; False.
    tol, max_iter : the descent ends when no kernel offers a steeper slope than `tol`; 0.001, 100.

    Attributes
    ----------
    weights_ : θ, a row for each binary SVM and a column for each of `kernel_names_`.
    shares_ : likewise, each kernel's share of the decision. Scaling a kernel moves its learnt θ,
        and hardly moves this.
    block_shares_ : those shares' totals, as {block: one for each SVM}.
    bound_, n_iter_, converged_, seconds_ : one entry for each SVM.
    history_ : for each SVM, the criterion at each step; `weight_history_` holds θ.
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
    weights: str | Sequence[float] | Mapping[str, float] = "learn"
    start: Sequence[float] | Mapping[str, float] | None = None
    shrink: float | str = 0.0
    precomputed: bool = False
    tol: float = TOLERANCE
    max_iter: int = 100

    def fit(self, X: Input, y: Labels) -> Self:
        self._check_settings()
        self._hint: np.ndarray | None = None  # the last SVM's θ, which the next one tries first
        whole, blocks, y = read_blocks(self, X, y)
        self.classes_, codes = class_codes(y)
        self._families = [(n, f) for n in blocks for f in self._families_for(n, blocks[n])]
        self.kernel_names_ = self._names()
        self._check_size(len(y))
        self._shrink = float(
            np.clip(100 / len(y), 0.5, 1) if self.shrink == "auto" else self.shrink
        )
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
        self._width = len(y)
        if self.precomputed:
            self._support = dict.fromkeys(blocks, self.support_)
        owners = np.array([name for name, family in self._families for _ in family.names])
        self.block_shares_ = {name: self.shares_[:, owners == name].sum(axis=1) for name in blocks}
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
        if self.precomputed and {block.shape[1] for block in blocks.values()} != {self._width}:
            raise ValueError(
                f"each kernel needs {self._width} columns, one for each training document"
            )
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
        theta, common = self._common_weights(families, codes)
        svms: list[Svm] = []
        for dual, sides in zip(duals, self.sides_, strict=True):
            rows, began = np.flatnonzero(sides[codes]), time.perf_counter()
            if len(rows) < len(codes):  # below the tree's root
                del mixture  # free its matrices first
                mixture = Mixture([family.subset(rows) for family in families], C[rows])
            signs = sides[codes[rows]].astype(float)
            if theta is None:
                svms.append(Svm.at(*self._learn(mixture, signs), began))
            else:
                svms.append(Svm.at(Step(mixture, signs, theta), common, began))
            dual[rows] = svms[-1].dual
        self.weight_history_ = [svm.descent.thetas for svm in svms]
        self.history_ = [svm.descent.values for svm in svms]
        self.n_iter_ = np.array(list(map(len, self.history_)))
        self.weights_ = np.array([svm.theta for svm in svms])
        self.shares_ = np.array([svm.shares for svm in svms])
        self.bound_ = np.array([svm.bound for svm in svms])
        self.intercept_ = np.array([svm.bias for svm in svms])
        self.converged_ = np.array([svm.solved for svm in svms])
        self.seconds_ = np.array([svm.seconds for svm in svms])
        return duals

    def _common_weights(
        self, families: list[Family], codes: np.ndarray
    ) -> tuple[np.ndarray | None, Descent | None]:
        """The θ of all the SVMs, unless each learns its own; and the descent that found it."""
        if not isinstance(self.weights, str):
            return self._on_simplex("weights"), None
        if self.weights == "uniform" or len(self.kernel_names_) == 1:
            return np.full(len(self.kernel_names_), 1 / len(self.kernel_names_)), None
        if self.weights in FOR_EACH_SVM:
            return None, None
        start = FOR_ALL_SVMS[self.weights](
            sample_of(families, codes, self.C), self._on_simplex("start")
        )
        descent, end = descent_from(start, self.tol, self.max_iter)
        return shrunk(end.theta, self._shrink), descent

    def _learn(self, mixture: Mixture, signs: np.ndarray) -> tuple[Step, Descent | None]:
        if min(np.sum(signs > 0), np.sum(signs < 0)) < min(_FEW, len(signs) / 10):
            smooth = np.concatenate([family.smooth() for _, family in self._families])
            return Step(mixture, signs, smooth / smooth.sum()), None
        start = FOR_EACH_SVM[str(self.weights)](mixture, signs, self._on_simplex("start"))
        descent, end = descent_from(start, self.tol, self.max_iter, self._hint)
        if self.multiclass == "ovr" and self.start is None:
            self._hint = end.theta
        return (end.moved_to(shrunk(end.theta, self._shrink)) if self._shrink else end), descent

    def _on_simplex(self, setting: str) -> np.ndarray:
        given, names = getattr(self, setting), self.kernel_names_
        if hasattr(given, "keys"):  # a dict or a Series
            if unknown := set(given.keys()) - set(names):
                raise ValueError(f"{setting} names {unknown}, but the kernels are {names}")
            given = [given.get(name, 0) for name in names]
        theta = np.ones(len(names)) if given is None else np.asarray(given)
        if theta.shape != (len(names),) or not (theta.min() >= 0 and 0 < theta.sum() < np.inf):
            raise ValueError(f"{setting} must give a weight, none negative, to each of {names}")
        return theta / theta.sum()

    def _families_for(self, name: str, block: Matrix) -> list[Family]:
        if self.precomputed:
            return [Precomputed(name)]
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
        if not (len(sigmas) or self.linear or len(self.kernels) or self.precomputed):
            raise ValueError("there is no kernel: give sigmas, or linear=True")
        check_choice("multiclass", self.multiclass, ("ovr", "tree"))
        if self.shrink != "auto":
            check_scalar(self.shrink, "shrink", Real, min_val=0, max_val=1)
        if isinstance(self.weights, str):
            check_choice("weights", self.weights, (*FOR_EACH_SVM, *FOR_ALL_SVMS, "uniform"))
        if self.precomputed and (self.sigmas or self.linear or self.kernels or self.blocks):
            raise ValueError("precomputed kernels take no sigmas, linear, kernels or blocks")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.precomputed
        return tags
