"""Paper 2's case against the margin alone (§2.1): a large kernel fools it, and so may its start."""

import numpy as np

from ppkit.experiments.dataset import Dataset, Fold, Split
from ppkit.experiments.trial import trial
from ppkit.mkl.estimator import GMKLClassifier

_TRAINING = 1405  # documents, as in the paper
_NOISE = 200  # dimensions
_CRITERIA = {"bound": "learn", "margin": "margin", "uniform": "uniform"}
_STARTS = {"text": (0.99, 0.01), "noise": (0.01, 0.99)}


def with_noise(fold: Fold, scale: float, seed: int = 0) -> Fold:
    """Beside the text, a block of random rows whose linear kernel is `scale` times as large."""
    noise = np.random.default_rng(seed).normal(size=(len(fold.y) + len(fold.y_new), _NOISE))
    noise *= np.sqrt(scale) / np.linalg.norm(noise, axis=1, keepdims=True)
    known, new = np.split(noise, [len(fold.y)])
    blocks = {"text": fold.X, "noise": known}, {"text": fold.X_new, "noise": new}
    return fold._replace(X=blocks[0], X_new=blocks[1])  # type: ignore[arg-type]


def linear_gmkl(criterion: str, start: tuple | None = None) -> GMKLClassifier:
    return GMKLClassifier(sigmas=(), linear=True, C=10, weights=_CRITERIA[criterion], start=start)


def score_scaling(data: Dataset, split: Split) -> list[dict]:
    rows = np.sort(np.random.default_rng(split.seed).permutation(split.train)[:_TRAINING])
    fold, results = data.weighted(split._replace(train=rows), "tfidf"), []
    cases = {f"{c}, noise × {s}": (linear_gmkl(c), s) for c in _CRITERIA for s in (1, 100)}
    for criterion in ("bound", "margin"):
        cases |= {f"{criterion} from {s}": (linear_gmkl(criterion, _STARTS[s]), 1) for s in _STARTS}
    for name, (model, scale) in cases.items():
        scores = trial(model, with_noise(fold, scale, split.number)).scores
        results.append({"model": name, "variant": "scaling", "fold": split.number} | scores)
    return results
