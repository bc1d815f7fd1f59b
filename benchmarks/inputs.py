"""The benchmark's corpora and measures."""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import ppkit
from benchmarks.measure import elsewhere
from ppkit.experiments.dataset import Dataset


def generated(documents, classes, seed=0, short=False):
    """Made-up words by Zipf's law, one in eight from the class's own ranking; if short, half."""
    fixed, rng = np.random.default_rng(1), np.random.default_rng(seed + 2)
    syllables = np.array([c + v for c in "bdfgklmnprstvz" for v in "aeiou"], dtype=object)
    endings = np.array(["", "n", "s", "ing", "ed", "t", "ation", "k"], dtype=object)
    words = fixed.choice(syllables, (300_000, 3)).sum(axis=1) + fixed.choice(endings, 300_000)
    topics = np.array([100 + fixed.permutation(3000) for _ in range(classes)])
    labels = np.arange(documents) % classes
    lengths = (
        4 + rng.lognormal(2, 0.5, documents) if short else 10 + rng.lognormal(4.4, 0.8, documents)
    ).astype(int)
    ranks = (rng.zipf(1.2, lengths.sum()) - 1) % len(words)
    own = (rng.random(len(ranks)) < (0.5 if short else 0.125)) & (ranks > 3)
    ranks[own] = topics[labels.repeat(lengths)[own], ranks[own] % 3000]
    texts = [" ".join(part) for part in np.split(words[ranks], lengths.cumsum()[:-1])]
    return pd.DataFrame({"label": [f"class {label}" for label in labels], "text": texts})


def fold(name, train_size=None, weighting="ltc", classes=None):
    """X, y, X_new, y_new: the first of ten folds, or a split of this size."""

    def make():
        data = Dataset.of(ppkit.load_corpus(name, classes=classes))
        split = data.splits(1, train_size, 0)[0] if train_size else data.folds(10, 0)[0]
        return data.weighted(split, weighting)[:4]

    return elsewhere(make)


def macro_f1(truth, predicted):
    return f"{f1_score(truth, predicted, average='macro'):.3f}"


def calibration_error(probabilities, right, bins=10):
    """The mean gap between confidence and accuracy, over bins of confidence."""
    places = np.minimum(probabilities * bins, bins - 1).astype(int)
    return np.abs(np.bincount(places, probabilities - right)).sum() / len(right)
