"""What the text classifier learns from held-out documents: its chances and its boundaries."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import f1_score

from ppkit.app.copies import near_copies

STRENGTHS = (0.5, 1, 1.5)  # of the move of each boundary away from a rare class
_CLEAR_GAIN = 0.01
_FOLDS, _HELD_OUT = 5, 1200  # folds are taken until they hold so many documents
_USUAL_SHARPNESS = 4.0  # and a few held-out documents cannot pull it far from there:
_SPREADS = 0.35, 1.0, 0.3  # prior s.d. of ln sharpness, of the pull of class size, of one class


def held_out(texts: list[str], codes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Documents to hold out in turn. Near copies go together, and no class goes whole."""
    _, firsts, groups = np.unique(near_copies(texts), return_index=True, return_inverse=True)
    order = rng.permutation(len(firsts))
    order = order[np.argsort(codes[firsts[order]], kind="stable")]
    count = max(_FOLDS, len(firsts) // (2 * _HELD_OUT))
    fold_of = np.argsort(order)[groups] % count
    folds: list[np.ndarray] = []
    for number in range(count):
        left = np.bincount(codes, fold_of != number)
        fold = np.flatnonzero((fold_of == number) & ~np.isin(groups, groups[left[codes] == 0]))
        if len(fold) and sum(map(len, folds)) < _HELD_OUT:
            folds.append(fold)
    return folds


def fit_chances(
    scores: np.ndarray, codes: np.ndarray, prior: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sharpness and the offsets under which softmax(sharpness · scores + offsets) is true.

    Balanced SVMs treat a rare class as a common one. The offsets undo that: each is a multiple of
    the class's log share, and a little more of its own.
    """
    scores, sizes = scores.astype(float), np.log(prior) - np.log(prior).mean()
    own = np.arange(len(codes)), codes
    spreads = np.r_[_SPREADS[:2], np.full(len(prior), _SPREADS[2])]

    def unpacked(packed: np.ndarray) -> tuple[float, np.ndarray]:
        return _USUAL_SHARPNESS * float(np.exp(packed[0])), packed[1] * sizes + packed[2:]

    def loss(packed: np.ndarray) -> tuple[float, np.ndarray]:
        sharpness, offsets = unpacked(packed)
        logs = log_softmax(sharpness * scores + offsets, axis=1)
        errors = np.exp(logs)
        errors[own] -= 1
        of_offsets = errors.sum(axis=0)
        slope = np.r_[sharpness * np.vdot(errors, scores), of_offsets @ sizes, of_offsets]
        return -logs[own].sum() + np.sum((packed / spreads) ** 2) / 2, slope + packed / spreads**2

    limits = [(-9, 3)] + [(None, None)] * (len(spreads) - 1)
    return unpacked(minimize(loss, np.zeros(len(spreads)), jac=True, bounds=limits, tol=1e-6).x)


def fit_shift(margins: np.ndarray, shift: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The multiple of `shift` that gives the best macro-F1; the least, unless another is clear."""

    def merit(strength: float) -> float:
        predicted = for_each_class(margins + strength * shift).argmax(axis=1)
        macro_f1 = f1_score(codes, predicted, average="macro", zero_division=0)
        return macro_f1 - _CLEAR_GAIN * (strength != STRENGTHS[0])

    return (max(STRENGTHS, key=merit) if len(codes) else STRENGTHS[0]) * shift


def for_each_class(margins: np.ndarray) -> np.ndarray:
    """Two classes share one SVM, whose margin is the second's."""
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins
