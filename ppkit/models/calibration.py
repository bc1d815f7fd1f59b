"""Margins → probabilities, by one temperature fitted to held-out documents."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import f1_score


def fit_sharpness(scores: np.ndarray, codes: np.ndarray) -> float:
    """The factor on the scores under which the best class's chance foretells that it is right.

    As in Platt's method the targets fall just short of certainty, so a few documents that are
    all right do not make it infinite.
    """
    doubt = 1 / (len(codes) + 2)
    right = np.where(scores.argmax(axis=1) == codes, 1 - doubt, doubt)

    def log_loss(log_factor: float) -> float:
        chance = (
            softmax(scores.astype(float) * np.exp(log_factor), axis=1)
            .max(axis=1)
            .clip(max=1 - 1e-12)
        )
        return -np.mean(right * np.log(chance) + (1 - right) * np.log1p(-chance))

    return float(np.exp(minimize_scalar(log_loss, bounds=(-5, 4), options={"xatol": 1e-3}).x))


def calibration_error(probabilities: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    places = np.minimum(probabilities * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(places, probabilities - right)).sum() / len(right))


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    return f1_score(truth, predicted, average="macro", zero_division=0)
