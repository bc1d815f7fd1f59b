"""The text classifier's SVMs: fitted without each fold, for calibration, and then on all."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from ppkit.app.labels import Targets
from ppkit.app.views import MEANING
from ppkit.fast.linear_svms import linear_svms
from ppkit.gmkl import TOLERANCE
from ppkit.mkl.criteria import LeaveOneOut
from ppkit.mkl.kernels import Linear
from ppkit.mkl.tree import one_against_rest
from ppkit.mkl.weights import descent_from, sample_of
from ppkit.pursuit.refine import term_freedom
from ppkit.text.fields import Blocks, side_by_side

_SAMPLE, _STEPS = 1000, 8  # θ is learnt on so many documents, in so many steps
_SAMPLE_C = 10  # sets the least ridge
_ROUGH, _FINE = 0.1, 0.04  # the solver's tolerance for held-out folds, and for the final fit


def learn_weights(blocks: Blocks, marks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """θ by the leave-one-out error. The ridge is one more kernel, or a view would act as one."""
    theta, rows = np.full(len(blocks), 1 / len(blocks)), rng.permutation(len(marks))[:_SAMPLE]
    if len(blocks) == 1 or not np.ptp(marks[rows] * 1, axis=0).any():
        return theta
    parts = [*(block[rows] for block in blocks.values()), sparse.identity(len(rows), "f4", "csr")]
    sample = sample_of([Linear().on(part) for part in parts], marks[rows], _SAMPLE_C)
    learnt = descent_from(LeaveOneOut(sample, np.r_[theta, 1] / 2), TOLERANCE, _STEPS)[1].theta[:-1]
    return learnt / learnt.sum() if learnt.any() else theta


class Svms:
    """One for each class or label. Each fit starts from the last."""

    def __init__(self, blocks: Blocks, theta: dict[str, float], y: Targets, weights: np.ndarray):
        self.blocks, self.theta, self.y, self.weights = blocks, theta, y, weights
        self.X, self.signs = side_by_side(blocks), np.ascontiguousarray(2.0 * y.marks.T - 1)
        if y.form == "one":
            self.signs = np.ascontiguousarray(one_against_rest(len(y.classes))[:, y.codes], float)
        self.duals = np.zeros_like(self.signs)
        self._holders = {name: block.getnnz(axis=0) for name, block in blocks.items()}

    def fit(self, C: float, without: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        codes, tol = self.y.codes.copy(), _FINE if without is None else _ROUGH
        codes[[] if without is None else without] = -1
        # A piece's part in the kernel is its view's θ, and more if the classes share it unevenly.
        scales = [
            self.theta[name] * (np.ones(X.shape[1]) if name == MEANING else term_freedom(X, codes))
            for name, X in self.blocks.items()
        ]
        costs = C * self.weights * (codes >= 0)
        return linear_svms(self.X, self.signs, costs, np.concatenate(scales), self.duals, tol)

    def held_out(self, folds: list[np.ndarray], C: float) -> np.ndarray:
        """The margins of each fold's documents in turn, under SVMs that did not see them."""
        margins = [np.empty((0, len(self.signs)))]
        for fold in folds:
            coef, biases = self.fit(C, without=fold)
            margins.append(side_by_side(self.as_new(fold)) @ coef + biases)
        return np.vstack(margins)

    def as_new(self, fold: np.ndarray) -> Blocks:
        """A fold's rows as new documents' would be: without the pieces that only it holds."""
        blocks = {name: block[fold] for name, block in self.blocks.items()}
        for name, block in blocks.items():
            block.data *= (self._holders[name] > block.getnnz(axis=0))[block.indices]
            block.eliminate_zeros()
            normalize(block, copy=False)
        return blocks
