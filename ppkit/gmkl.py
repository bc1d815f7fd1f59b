"""Paper 2's method (§2.1): mix kernels with the weights θ that minimise the radius–margin bound.

    >>> telling, noise = np.array([0.0, 1, 2, 5, 6, 7]), np.array([9.0, -7, 1, 8, -9, 2])
    >>> mixture = Mixture([np.outer(x, x) for x in (telling, noise)], C=10)
    >>> signs = np.array([-1.0, -1, -1, 1, 1, 1])
    >>> *_, last = descend(Step(mixture, signs, mixture.uniform))
    >>> last.theta.round(1)
    array([1., 0.])

A new point's score is Σ θₘKₘ(new, training) @ last.margin.u + last.margin.offset.

Notebook 08 explains it, with the same duals and slopes. Its descent takes steps of a fixed size;
the one here is the paper's, which projects on the allowed weights and searches for each length.
Both duals have the form "maximise 2tᵀu − uᵀKu", so one solver serves them.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from ppkit.fast.products import KernelSum, add_scaled, quadratic_forms
from ppkit.fast.smo import Solution, maximise

TOLERANCE = 1e-3  # the descent ends when no kernel offers a steeper fall of ln T
_DUAL_TOLERANCE = 2e-4
_LOST_IN_ROUNDING = 1e9  # past this bound, float32 kernels cannot tell the margin from zero
_ARMIJO = 1e-4  # the share of the foretold fall that a step must really gain
_MOST_BACK_OFFS = 8


# The two duals


def widest_margin(K: np.ndarray, signs: np.ndarray, start: Solution | None = None) -> Solution:
    """The SVM (eq. 3): ‖w‖² = 1 / γ² = max 2Σαᵢ − (αy)ᵀK(αy), with α ≥ 0 and Σαᵢyᵢ = 0.

    The solution's u is αy, and its offset is the SVM's bias.
    """
    first = start.u if start else np.zeros(len(K))
    return maximise(K, target=signs, signs=signs, start=first, tol=_DUAL_TOLERANCE)


def smallest_ball(K: np.ndarray, start: Solution | None = None) -> Solution:
    """The ball (eq. 2, 4): R² = max Σβᵢ Kᵢᵢ − βᵀKβ, with β ≥ 0 and Σβᵢ = 1. Its u is β."""
    half_diagonal = K.diagonal().astype(float) / 2
    reach = (half_diagonal + half_diagonal[0] - K[0]).max()  # between R²/2 and 2R²
    tol = _DUAL_TOLERANCE * reach / 20  # each β is small, so it needs more digits
    first = start.u if start else np.eye(1, len(K))[0]
    return maximise(K, target=half_diagonal, signs=np.ones(len(K)), start=first, tol=tol)


# The kernels


class Kernel:
    """A base kernel Kₘ, as its matrix on the training documents.

    A subclass may stand for several: the paper's ten Gaussians share one matrix (mkl/kernels.py).
    """

    def __init__(self, matrix: np.ndarray):
        self.matrix = np.ascontiguousarray(matrix, np.float32)

    def add_to(self, K: np.ndarray, theta: np.ndarray, rows: slice) -> None:
        """K += θₘKₘ, in these rows."""
        add_scaled(K[rows], self.matrix[rows], theta[0])

    def diagonals(self) -> np.ndarray:
        """diag(Kₘ), as a row."""
        return self.matrix.diagonal()[None]

    def forms(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """uᵀKₘu above vᵀKₘv, as a column."""
        return np.array(quadratic_forms(self.matrix, u, v))[:, None]


class Mixture:
    """K = Σ θₘKₘ + I / C. The last term lets a few points stand inside the margin.

    C is a number, or one for each document.
    """

    def __init__(self, kernels: Sequence[Kernel | np.ndarray], C: float | np.ndarray):
        self.kernels = [k if isinstance(k, Kernel) else Kernel(k) for k in kernels]
        self.diagonals = np.vstack([kernel.diagonals() for kernel in self.kernels])
        self.uniform = np.full(len(self.diagonals), 1 / len(self.diagonals))
        self.matrix = KernelSum(self.kernels, diagonal=1 / C)  # matrix(θ) is K, until the next call
        self._balls: dict[bytes, Solution] = {}

    def ball(self, theta: np.ndarray, start: Solution | None = None) -> Solution:
        """The ball ignores the labels, so all the SVMs on this mixture share it."""
        key = theta.tobytes()
        if key not in self._balls:
            self._balls[key] = smallest_ball(self.matrix(theta), start)
        return self._balls[key]

    def forms(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return np.hstack([kernel.forms(u, v) for kernel in self.kernels])


# The bound


class Criterion:
    """What the descent minimises, at one θ. mkl/criteria.py has two more than the paper's two."""

    theta: np.ndarray
    value: Any  # positive
    gradient: Any  # of its logarithm
    sizes: Any  # how strongly each kernel acts; kernels differ a thousandfold in that
    solved: Any = True

    def moved_to(self, theta: np.ndarray) -> Self:
        raise NotImplementedError

    @property
    def gap(self) -> float:
        """The steepest fall toward one kernel, for each unit of size; 0 at a minimum."""
        falls = self.theta @ self.gradient - self.gradient
        return float(np.max(falls / np.maximum(self.sizes, 1)))


class Step(Criterion):
    """The bound at one θ, for classes with the signs ±1. Its duals start from those `before`."""

    margin: Solution
    ball: Solution

    def __init__(
        self, mixture: Mixture, signs: np.ndarray, theta: np.ndarray, before: "Step | None" = None
    ):
        theta, signs = np.asarray(theta, float), np.asarray(signs, float)
        if not before and (set(signs) != {-1, 1} or len(signs) != mixture.diagonals.shape[1]):
            raise ValueError("signs must hold −1 or +1 for each document, and both must occur")
        if not before and (theta.min() < 0 or abs(theta.sum() - 1) > 1e-6):
            raise ValueError("the weights θ must not be negative, and must add up to 1")
        self.mixture, self.signs, self.theta = mixture, signs, theta
        self.margin = widest_margin(mixture.matrix(theta), signs, before.margin if before else None)
        self.ball = mixture.ball(theta, before.ball if before else None)

    def moved_to(self, theta: np.ndarray) -> Self:
        return type(self)(self.mixture, self.signs, theta, self)

    @property
    def bound(self) -> float:
        """T = R² / γ² = R²‖w‖² (eq. 1)."""
        return self.ball.value * self.margin.value

    value = bound

    @property
    def solved(self) -> bool:
        return self.margin.converged and self.ball.converged and self.bound < _LOST_IN_ROUNDING

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradients of ln R² and of ln ‖w‖². Each dual's own solution may be held fixed:

        ∂R²/∂θₘ = βᵀdiag(Kₘ) − βᵀKₘβ  and  ∂‖w‖²/∂θₘ = −(αy)ᵀKₘ(αy).
        """
        beta = self.ball.u
        margin_forms, ball_forms = self.mixture.forms(self.margin.u, beta)
        of_ball = (self.mixture.diagonals @ beta - ball_forms) / self.ball.value
        return of_ball, -margin_forms / self.margin.value

    @property
    def gradient(self) -> np.ndarray:
        """Of ln T."""
        of_ball, of_margin = self.slopes
        return of_ball + of_margin

    @property
    def sizes(self) -> np.ndarray:
        of_ball, of_margin = self.slopes
        return of_ball - of_margin


class MarginAlone(Step):
    """The rival that the paper rejects (eq. 5): the widest margin, whatever the ball's size."""

    @property
    def value(self) -> float:
        return self.margin.value

    @property
    def gradient(self) -> np.ndarray:
        return self.slopes[1]


# The descent

AnyStep = TypeVar("AnyStep", bound=Criterion)


def project_on_simplex(step: Criterion, metric: np.ndarray, tol: float = TOLERANCE) -> np.ndarray:
    """The weights, θ ≥ 0 with Σθₘ = 1, that lie nearest to θ − metric⁻¹ · gradient."""
    target = metric @ step.theta - step.gradient
    return maximise(metric, target, np.ones(len(target)), step.theta, tol / 1000).u


def size_metric(step: Criterion) -> np.ndarray:
    """A measure of steps in θ under which all the kernels have about the same size."""
    sizes = step.sizes + (step.sizes @ step.theta / 10 + 1e-12)
    return np.diag(sizes**2) * np.ptp(step.gradient / sizes)


def line_search(step: AnyStep, goal: np.ndarray) -> AnyStep | None:
    """A step toward the goal that gains enough (Armijo's rule); None if there is none."""
    fall, length = step.gradient @ (goal - step.theta), 1.0
    if fall >= 0:
        return None
    for _ in range(_MOST_BACK_OFFS):
        trial = step.moved_to((1 - length) * step.theta + length * goal)
        if not trial.solved:
            return None
        change = np.log(trial.value / step.value)
        if change <= _ARMIJO * length * fall:
            return trial
        lowest_of_parabola = -fall * length / (2 * (change - fall * length))
        length *= np.clip(lowest_of_parabola, 0.1, 0.5)
    return None


def descend(
    step: AnyStep, tol: float = TOLERANCE, metric: Callable[[Criterion], np.ndarray] = size_metric
) -> Iterator[AnyStep]:
    """Projected gradient descent, θ ← θ + length · D. It yields each step, the given one first."""
    while True:
        yield step
        if not step.solved or step.gap <= tol:  # 1. the gradient: is this a minimum?
            return
        goal = project_on_simplex(step, metric(step), tol)  # 2. the direction, D = goal − θ
        better = line_search(step, goal)  # 3. the length
        if better is None:
            return
        step = better  # 4. the update
