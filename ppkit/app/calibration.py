"""What the text classifier learns from held-out documents: its temperature and its boundaries."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import f1_score

STRENGTHS = (0.5, 1, 1.5)  # of the move of each boundary away from a rare class
_CLEAR_GAIN = 0.01
_FOLDS, _HELD_OUT = 5, 1200  # folds are taken until they hold so many documents


def held_out(texts: list[str], codes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Documents to hold out in turn. Copies go together, and no class goes whole."""
    copies = pd.factorize(np.array(texts, dtype=object))[0]
    firsts = rng.permutation(np.unique(copies, return_index=True)[1])
    firsts = firsts[np.argsort(codes[firsts], kind="stable")]
    count = max(_FOLDS, len(firsts) // (2 * _HELD_OUT))
    fold_of = np.empty(len(firsts), int)
    fold_of[copies[firsts]] = np.arange(len(firsts)) % count
    spared = np.bincount(codes[firsts], minlength=codes.max() + 1)[codes] < 2
    folds: list[np.ndarray] = []
    for number in range(count):
        fold = np.flatnonzero((fold_of[copies] == number) & ~spared)
        if len(fold) and sum(map(len, folds)) < _HELD_OUT:
            folds.append(fold)
    return folds


def fit_sharpness(margins: np.ndarray, codes: np.ndarray) -> float:
    """The factor on the scores under which the best class's chance foretells that it is right.

    As in Platt's method the targets fall just short of certainty, so a few documents that are
    all right do not make it infinite.
    """
    scores, doubt = for_each_class(margins), 1 / (len(codes) + 2)
    right = np.where(scores.argmax(axis=1) == codes, 1 - doubt, doubt)

    def log_loss(log_factor: float) -> float:
        chances = softmax(scores.astype(float) * np.exp(log_factor), axis=1)
        chance = chances.max(axis=1).clip(max=1 - 1e-12)
        return -np.mean(right * np.log(chance) + (1 - right) * np.log1p(-chance))

    return float(np.exp(minimize_scalar(log_loss, bounds=(-5, 4), options={"xatol": 1e-3}).x))


def fit_shift(margins: np.ndarray, shift: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The multiple of `shift` that gives the best macro-F1; the least, unless another is clear."""

    def merit(strength: float) -> float:
        predicted = for_each_class(margins + strength * shift).argmax(axis=1)
        macro_f1 = f1_score(codes, predicted, average="macro", zero_division=0)
        return macro_f1 - _CLEAR_GAIN * (strength != STRENGTHS[0])

    return max(STRENGTHS, key=merit) * shift


def for_each_class(margins: np.ndarray) -> np.ndarray:
    """Two classes share one SVM, whose margin is the second's."""
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins
