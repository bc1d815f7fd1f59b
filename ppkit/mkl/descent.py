"""The kit's descent, hurried: a hint for its first step, and a metric that learns the curvature."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ppkit.gmkl import AnyStep, Criterion, Step, descend, size_metric


def hurried_descent(step: AnyStep, tol: float, hint: np.ndarray | None = None) -> Iterator[AnyStep]:
    """`hint` is another SVM's θ. Where the learnt metric misleads, the descent starts afresh."""
    yield step
    if not step.solved and (trial := step.moved_to(_evened(step))).solved:
        step = trial  # one huge kernel can stall the duals
        yield step
    if step.solved and step.gap <= tol:  # or it makes a plateau, so try equal sizes
        hint = step.theta / np.maximum(step.sizes, 1e-12)
        hint /= hint.sum()
    if hint is not None and step.solved:
        trial = step.moved_to(hint)
        if trial.solved and trial.value < step.value:
            step = trial
            yield step
    start = None
    while step is not start:
        start = step
        for step in islice(descend(start, tol, _Curvature()), 1, None):
            yield step


def _evened(step: Criterion) -> np.ndarray:
    """The weights that give each kernel the same trace."""
    if not isinstance(step, Step):  # the others have no duals
        return step.theta
    inverses = 1 / np.maximum(step.mixture.diagonals.mean(axis=1), 1e-12)
    return inverses / inverses.sum()


class _Curvature:
    """BFGS: a metric that starts from the kernels' sizes, and learns from each step."""

    _last: Criterion | None = None

    def __call__(self, step: Criterion) -> np.ndarray:
        if self._last is None:
            self._metric = size_metric(step)
        else:
            moved, turned = step.theta - self._last.theta, step.gradient - self._last.gradient
            self._metric = _bfgs(self._metric, moved, turned)
        self._last = step
        return self._metric


def _bfgs(metric: np.ndarray, moved: np.ndarray, turned: np.ndarray) -> np.ndarray:
    """The metric after a step, first shrunk if the criterion bent less than it foretold."""
    bend, foretold = moved @ turned, moved @ metric @ moved
    if bend <= 0:
        return metric / 10
    pushed = metric @ moved
    rest = (metric - np.outer(pushed, pushed) / foretold) * min(1, bend / foretold)
    return rest + np.outer(turned, turned) / bend
