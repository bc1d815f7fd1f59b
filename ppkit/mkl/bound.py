"""The radius–margin bound T = R²‖w‖² (eq. 1), and its descent over the kernel weights θ."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ppkit.mkl.kernels import Family, batches
from ppkit.mkl.smo import Solution, maximise

_KKT_TOLERANCE = 2e-4
_LOST_IN_ROUNDING = 1e9  # past this bound, float32 kernels cannot tell the margin from zero
_ARMIJO = 1e-4
_MOST_BACK_OFFS = 8


class Step(NamedTuple):
    """The two duals at one θ."""

    theta: np.ndarray
    margin: Solution  # u = αy, and the value is ‖w‖² = 1 / γ² (eq. 3)
    ball: Solution  # u = β, and the value is R² (eq. 4)
    gap: float = np.nan  # ln T's steepest fall toward one kernel, per unit size; 0 at a minimum

    @property
    def bound(self) -> float:
        return self.ball.value * self.margin.value

    @property
    def solved(self) -> bool:
        return self.margin.converged and self.ball.converged and self.bound < _LOST_IN_ROUNDING


class Mixture:
    """Σ θₘKₘ + I / C. A hard margin on it is the squared-hinge soft margin.

    C may differ between documents.
    """

    def __init__(self, families: Sequence[Family], C: float | np.ndarray):
        self.families, self.C = families, C
        *self._ends, kernels = np.cumsum([len(family.names) for family in families])
        self.uniform = np.full(kernels, 1 / kernels)
        self._K, self._theta = np.empty_like(families[0].matrix), np.empty(0)
        self._balls: dict[bytes, Solution] = {}  # the ball ignores labels, so SVMs share it

    def matrix(self, theta: np.ndarray) -> np.ndarray:
        """The kernel matrix; the next call overwrites it."""
        if not np.array_equal(theta, self._theta):
            self._theta = theta
            for rows in batches(self._K, self._K, 2**20):  # a batch stays in the cache
                self._K[rows] = 0
                for family, weights in zip(self.families, np.split(theta, self._ends), strict=True):
                    if weights.any():
                        family.add_to(self._K, weights, rows)
            self._K[np.diag_indices_from(self._K)] += 1 / self.C
        return self._K

    def solve(self, theta: np.ndarray, signs: np.ndarray, warm: Step | None = None) -> Step:
        K, n = self.matrix(theta), len(signs)
        margin = maximise(K, signs, signs, warm.margin.u if warm else np.zeros(n), _KKT_TOLERANCE)
        if (key := theta.tobytes()) not in self._balls:
            half_diagonal = K.diagonal().astype(float) / 2
            reach = (half_diagonal + half_diagonal[0] - K[0]).max()  # between R²/2 and 2R²
            start = warm.ball.u if warm else np.eye(1, n)[0]
            tol = _KKT_TOLERANCE * reach / 20  # each β is small, so it needs more digits
            self._balls[key] = maximise(K, half_diagonal, np.ones(n), start, tol)
        return Step(theta, margin, self._balls[key])

    def slopes(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        """∂ ln R² / ∂θ and ∂ ln ‖w‖² / ∂θ, whose sum is the gradient of ln T.

        ∂R²/∂θₘ = βᵀdiag(Kₘ) − βᵀKₘβ and ∂‖w‖²/∂θₘ = −(αy)ᵀKₘ(αy).
        """
        beta = step.ball.u
        of_margin, of_ball = np.hstack([f.forms(step.margin.u, beta) for f in self.families])
        diagonals = np.vstack([family.diagonals() for family in self.families])
        return (diagonals @ beta - of_ball) / step.ball.value, -of_margin / step.margin.value

    def descend(
        self, signs: np.ndarray, tol: float = 1e-3, hint: np.ndarray | None = None
    ) -> Iterator[Step]:
        """Projected gradient with a line search, from uniform θ; yield each accepted step.

        Kernels differ a thousandfold in size, so the projection is taken in a metric that follows
        the bound's curvature. It ends at `gap` ≤ tol, or above it if no step lowers the bound.
        `hint`, another SVM's θ, is tried as the first step.
        """
        step = self.solve(self.uniform, signs)
        metric, previous = None, None
        while True:
            of_ball, of_margin = self.slopes(step)
            slope, sizes = of_ball + of_margin, of_ball - of_margin
            falls = (step.theta @ slope - slope) / np.maximum(sizes, 1)
            yield (step := step._replace(gap=float(falls.max())))
            if step.gap <= tol or not step.solved:
                return
            if hint is not None:
                trial, hint = self.solve(hint, signs, step), None
                if trial.solved and trial.bound < step.bound:
                    step = trial
                    continue
            sizes += sizes @ step.theta / 10 + 1e-12
            metrics = [np.diag(sizes**2) * np.ptp(slope / sizes)]
            if metric is not None and previous is not None:  # the plain one is the second try
                metrics.insert(0, _bfgs(metric, step.theta - previous[0], slope - previous[1]))
            for metric in metrics:
                goal = project_on_simplex(step.theta, slope, metric, tol / 1000)
                if found := self._line_search(step, goal, slope, signs):
                    break
            else:
                return
            previous, step = (step.theta, slope), found

    def _line_search(
        self, step: Step, goal: np.ndarray, slope: np.ndarray, signs: np.ndarray
    ) -> Step | None:
        """θ + γD with enough descent (Armijo), backing off to the low point of a parabola."""
        fall, length = slope @ (goal - step.theta), 1.0
        if fall >= 0:
            return None
        for _ in range(_MOST_BACK_OFFS):
            trial = self.solve((1 - length) * step.theta + length * goal, signs, step)
            if not trial.solved:
                return None
            change = np.log(trial.bound / step.bound)
            if change <= _ARMIJO * length * fall:
                return trial
            length *= np.clip(-fall * length / (2 * (change - fall * length)), 0.1, 0.5)
        return None


def project_on_simplex(
    theta: np.ndarray, slope: np.ndarray, metric: np.ndarray, tol: float = 1e-12
) -> np.ndarray:
    """The point of the simplex nearest to θ − metric⁻¹ · slope, as that metric measures."""
    return maximise(metric, metric @ theta - slope, np.ones(len(theta)), theta, tol).u


def _bfgs(metric: np.ndarray, moved: np.ndarray, turned: np.ndarray) -> np.ndarray:
    """The metric after a step, first shrunk if the bound bent less than it foretold."""
    bend, foretold = moved @ turned, moved @ metric @ moved
    if bend <= 0:
        return metric / 10
    pushed = metric @ moved
    rest = (metric - np.outer(pushed, pushed) / foretold) * min(1, bend / foretold)
    return rest + np.outer(turned, turned) / bend
