"""How each SVM gets its kernel weights, and what each kernel then adds to its decisions."""

import time
from collections.abc import Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple

import numpy as np

from ppkit.gmkl import AnyStep, MarginAlone, Mixture, Step
from ppkit.mkl.criteria import Alignment, LeaveOneOut, Sample
from ppkit.mkl.descent import hurried_descent
from ppkit.mkl.kernels import Family

FOR_EACH_SVM = {"learn": Step, "margin": MarginAlone}
FOR_ALL_SVMS = {"leave-one-out": LeaveOneOut, "alignment": Alignment}
_SAMPLE, _SAMPLE_VALUES = 2000, 1e8  # the most documents, and kernel values, that those two see
_SCORED = 200  # documents on which the shares are taken


class Descent(NamedTuple):
    thetas: np.ndarray  # at each step
    values: np.ndarray  # of the criterion
    converged: bool = True


class Svm(NamedTuple):
    """One binary SVM, without the kernel matrices that made it."""

    descent: Descent
    theta: np.ndarray
    bound: float
    dual: np.ndarray
    bias: float
    shares: np.ndarray
    solved: bool
    seconds: float

    @classmethod
    def at(cls, step: Step, descent: Descent | None, began: float) -> "Svm":
        descent = descent or Descent(step.theta[None], np.array([step.bound]))
        solved, margin = step.solved and descent.converged, step.margin
        shares, seconds = decision_shares(step), time.perf_counter() - began
        return cls(
            descent, step.theta, step.bound, margin.u, margin.offset, shares, solved, seconds
        )


def descent_from(
    start: AnyStep, tol: float, max_iter: int, hint: np.ndarray | None = None
) -> tuple[Descent, AnyStep]:
    thetas, values = [], []
    for step in islice(hurried_descent(start, tol, hint), max_iter + 1):
        thetas.append(step.theta)
        values.append(step.value)
    return Descent(np.array(thetas), np.array(values), step.solved and step.gap <= tol), step


def sample_of(families: Sequence[Family], codes: np.ndarray, C: float) -> Sample:
    kernels = sum(len(family.names) for family in families)
    most = min(_SAMPLE, int(np.sqrt(_SAMPLE_VALUES / kernels)))
    if len(codes) > most:
        rows = np.sort(np.random.default_rng(0).permutation(len(codes))[:most])
        families, codes = [family.subset(rows) for family in families], codes[rows]
    return Sample(Mixture(families, np.inf), codes, C)


def shrunk(theta: np.ndarray, shrink: float) -> np.ndarray:
    return (1 - shrink) * theta + shrink / len(theta)


def decision_shares(step: Step) -> np.ndarray:
    """Each kernel's part of the variance of the scores, on a sample of the training documents.

    A document's pull on its own score is left out, so a kernel that only memorises gets nothing.
    """
    u, thetas, parts = step.margin.u, iter(step.theta), []
    rows = np.random.default_rng(0).permutation(len(u))[:_SCORED]
    for kernel in step.mixture.kernels:
        some = copy(kernel)
        some.matrix = kernel.matrix[rows]
        for alone, theta in zip(np.eye(len(kernel.diagonals())), thetas, strict=False):
            K = np.zeros_like(some.matrix)
            if theta:
                some.add_to(K, theta * alone, slice(None))
            parts.append(
                K @ np.float32(u) - (K[np.arange(len(rows)), rows] - K.mean(axis=1)) * u[rows]
            )
    centred = parts - np.mean(parts, axis=1, keepdims=True)
    shares = (centred @ centred.sum(axis=0)).clip(0)
    return shares / shares.sum() if shares.any() else step.theta
