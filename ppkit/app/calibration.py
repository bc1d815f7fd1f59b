"""What the text classifier learns from held-out documents: its chances and its boundaries."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

from ppkit.app.copies import near_copies

STRENGTHS = (0.5, 1, 1.5)  # of the move of each boundary away from a rare class
_CLEAR_GAIN = 0.01
_FOLDS, _HELD_OUT = 5, 1200  # folds are taken until they hold so many documents
_CUTS, _USUAL_CUT, _DOUBT = np.linspace(-0.9, 0.3, 49), -0.3, 1  # few documents stay near the usual
_RARE = 100  # with so many held-out examples, a label's own cut counts for half
_USUAL_SHARPNESS = 4.0  # and a few held-out documents cannot pull it far from there:
_SPREADS = 0.35, 1.0, 0.3  # prior s.d. of ln sharpness, of the pull of class size, of one class


def held_out(
    texts: list[str], codes: np.ndarray, rng: np.random.Generator, several: bool
) -> list[np.ndarray]:
    """Documents to hold out in turn. Near copies go together, and no class goes whole."""
    _, firsts, groups = np.unique(near_copies(texts), return_index=True, return_inverse=True)
    order = rng.permutation(len(firsts))
    order = order[np.argsort(codes[firsts[order]], kind="stable")]
    enough = _HELD_OUT * (4 if several else 1)  # each label's cut needs its own examples
    count = max(_FOLDS, len(firsts) // (2 * enough))
    fold_of = np.argsort(order)[groups] % count
    folds: list[np.ndarray] = []
    for number in range(count):
        left = np.bincount(codes, fold_of != number)
        fold = np.flatnonzero((fold_of == number) & ~np.isin(groups, groups[left[codes] == 0]))
        if len(fold) and sum(map(len, folds)) < enough:
            folds.append(fold)
    return folds


def chances(
    scores: np.ndarray, sharpness: np.ndarray, offsets: np.ndarray, several: bool
) -> np.ndarray:
    """Several labels get a sigmoid each, with one sharpness below their cuts and another above."""
    logits = np.where(scores < 0, sharpness[0], sharpness[-1]) * scores + offsets
    return expit(logits) if several else softmax(logits, axis=1)


def fit_chances(
    scores: np.ndarray, marks: np.ndarray, prior: np.ndarray, several: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The sharpness and the offsets under which `chances` are true.

    Balanced SVMs treat a rare class as a common one. The offsets undo that: each is a multiple of
    the class's log share, and a little more of its own.
    """
    scores, sizes = scores.astype(float), np.log(prior) - np.log(prior).mean()
    parts = [scores.clip(max=0), scores.clip(min=0)] if several else [scores]
    n, sizes = len(parts), np.ones(len(prior)) if several else sizes
    spreads = np.repeat(_SPREADS, [n, 1, len(prior)]) * (2 if several else 1)

    def unpacked(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _USUAL_SHARPNESS * np.exp(packed[:n]), packed[n] * sizes + packed[n + 1 :]

    def loss(packed: np.ndarray) -> tuple[float, np.ndarray]:
        sharpness, offsets = unpacked(packed)
        p = chances(scores, sharpness, offsets, several)
        of_truth, errors = np.where(marks, p, 1 - p + 1e-15) if several else p[marks], p - marks
        of_sharpness = sharpness * [np.vdot(errors, part) for part in parts]
        slope = np.r_[of_sharpness, errors.sum(axis=0) @ sizes, errors.sum(axis=0)]
        surprise = -np.log(of_truth + 1e-300).sum()
        return surprise + np.sum((packed / spreads) ** 2) / 2, slope + packed / spreads**2

    limits = [(-9, 3)] * n + [(None, None)] * (len(spreads) - n)
    return unpacked(minimize(loss, np.zeros(len(spreads)), jac=True, bounds=limits, tol=1e-6).x)


def fit_shift(margins: np.ndarray, shift: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The multiple of `shift` that gives the best macro-F1; the least, unless another is clear."""

    def merit(strength: float) -> float:
        predicted = for_each_class(margins + strength * shift).argmax(axis=1)
        macro_f1 = f1_score(codes, predicted, average="macro", zero_division=0)
        return macro_f1 - _CLEAR_GAIN * (strength != STRENGTHS[0])

    return (max(STRENGTHS, key=merit) if len(codes) else STRENGTHS[0]) * shift


def fit_cuts(margins: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, float]:
    """For each label, the margin above which it is given; and the F1 that one common cut gains.

    A label's own best cut is shrunk toward that common one, the more so the rarer the label.
    """
    hits = np.array([((margins > cut) & marks).sum(axis=0) for cut in _CUTS])
    totals = np.array([(margins > cut).sum(axis=0) for cut in _CUTS]) + marks.sum(axis=0)
    f1 = gaussian_filter1d(2 * hits / np.maximum(totals, 1), 2, axis=0)
    overall = (f1.mean(axis=1) + 2 * hits.sum(axis=1) / np.maximum(totals.sum(axis=1), 1)) / 2
    overall -= _DOUBT / np.sqrt(marks.sum() + 1) * (_CUTS - _USUAL_CUT) ** 2
    common, trust = _CUTS[overall.argmax()], marks.sum(axis=0) / (marks.sum(axis=0) + _RARE)
    return common + trust * (_CUTS[f1.argmax(axis=0)] - common), float(overall.max())


def for_each_class(margins: np.ndarray) -> np.ndarray:
    """Two classes share one SVM, whose margin is the second's."""
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins
