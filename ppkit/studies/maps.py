"""A map of held-out documents, and the terms that explain it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ppkit.pursuit import ProjectionPursuit
from ppkit.pursuit.indices import class_sums
from ppkit.pursuit.linear import Centred
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.methods import seed_of


class Map(NamedTuple):
    points: np.ndarray
    labels: np.ndarray
    poles: list[tuple[list[str], list[str]]]  # for each axis, the terms that pull down and up


def poles(
    components: np.ndarray, X: Any, terms: np.ndarray, n: int = 10
) -> list[tuple[list, list]]:
    """A term's pull is its weight times its spread, so that rare terms do not crowd the list."""
    pulls = components * np.sqrt(Centred(X).column_scatter())
    return [(_top(terms, -pull, n), _top(terms, pull, n)) for pull in pulls]


def held_out_map(data: Dataset, split: Split) -> Map:
    """Training documents always look better separated than new ones, so they are not shown."""
    train, test, terms = data.weighted(split)
    model = ProjectionPursuit(random_state=seed_of(split)).fit(train, data.labels[split.train])
    return Map(
        model.transform(test), data.labels[split.test], poles(model.components_, train, terms)
    )


def class_terms(data: Dataset, split: Split, n: int = 10) -> dict[str, list[str]]:
    """The terms whose mean weight in a class most exceeds that in the other classes."""
    train, _, terms = data.weighted(split)
    classes, codes = np.unique(data.labels[split.train], return_inverse=True)
    means = class_sums(train, codes) / np.bincount(codes)[:, None]
    excess = means - means.mean(axis=0)
    return {str(name): _top(terms, row, n) for name, row in zip(classes, excess, strict=True)}


def term_table(by_class: dict[str, list[str]], picture: Map | None) -> pd.DataFrame:
    rows = [("class", name, terms) for name, terms in by_class.items()]
    for axis, (down, up) in enumerate(picture.poles if picture else [], 1):
        rows += [("direction", f"axis {axis} low", down), ("direction", f"axis {axis} high", up)]
    return pd.DataFrame(
        [(*row[:2], " ".join(row[2])) for row in rows], columns=["kind", "name", "terms"]
    )


def _top(terms: np.ndarray, values: np.ndarray, n: int) -> list[str]:
    return [terms[i] for i in np.argsort(-values, kind="stable")[:n] if values[i] > 0]
