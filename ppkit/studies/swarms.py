"""Paper 1's experiment (§4): Table 1 and Figures 1–3, as printed and repaired."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ppkit.pursuit.estimator import SEARCH_ONLY, ProjectionPursuit
from ppkit.studies import published
from ppkit.studies.dataset import Dataset, Split, f1_scores, summarise
from ppkit.studies.methods import MapClassifier, predict, seed_of
from ppkit.studies.runner import Runner

SPACES = {"printed": "box", "repaired": "ridge"}
_DIMENSIONS = ("1", "2", "3", "2-a", "3-a")
FIGURES = {"PSO": _DIMENSIONS[:3], "MOPSO": _DIMENSIONS, "MOCPSO": _DIMENSIONS}
TABLE_MODELS = tuple(published.TABLE1["model"])
FIGURE_MODELS = tuple(f"{search}_{k}" for search, sizes in FIGURES.items() for k in sizes)
ALL_MODELS = tuple(dict.fromkeys(TABLE_MODELS + FIGURE_MODELS))
LIBSVM_NOTE = (
    "LIBSVM as printed has γ = 1 / terms, so small that the model rests on its bias: its score "
    "turns on whether the classes are exactly equal in size. Repaired, γ = 1."
)
_LARGEST_MAP = 6_000  # documents; past it a map's kernel is not precomputed
_LARGEST_KERNEL = 20_000  # documents; past it LIBSVM's rows are left out


def settings_of(model: str) -> dict[str, Any]:
    """ProjectionPursuit's arguments for a name such as "GA", "PSO_2" or "MOCPSO-shuffled_2-a"."""
    search, _, dimension = model.lower().partition("_")
    return {
        "search": search.removesuffix("-shuffled"),
        "shuffle_chaos": search.endswith("-shuffled"),
        "n_components": int(dimension[:1] or 1),
        "from_archive": dimension.endswith("-a"),
    }


def libsvm(train: Any, labels: np.ndarray, test: Any, gamma: float) -> np.ndarray:
    """LIBSVM with an RBF kernel. Precomputing it gives the same model several times faster."""

    def kernel(rows: Any) -> np.ndarray:
        values = np.empty((rows.shape[0], train.shape[0]))
        for start in range(0, len(values), 64):
            block = squared_distances(rows[start : start + 64]) * np.float32(-gamma)
            values[start : start + 64] = np.exp(block, out=block)
        return values

    def squared_distances(rows: Any) -> np.ndarray:
        if sparse.issparse(rows):
            products = safe_sparse_dot(rows, columns, dense_output=True)
            return row_norms(rows, squared=True)[:, None] + norms - 2 * products
        # A few coordinates: float32 is what LIBSVM keeps of a kernel anyway.
        pairs = zip(rows.T.astype(np.float32), columns, strict=True)
        return np.add.reduce([np.square(own[:, None] - others) for own, others in pairs])

    columns = train.T.tocsr() if sparse.issparse(train) else np.array(train.T, "f4", order="C")
    norms = row_norms(train, squared=True)
    with config_context(assume_finite=True):
        return SVC(kernel="precomputed").fit(kernel(train), labels).predict(kernel(test))


def classify_points(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Table 1's classifier: LIBSVM's defaults on standardised coordinates."""
    scale = StandardScaler().fit(train).transform
    if len(train) > _LARGEST_MAP:
        return MapClassifier().fit(scale(train), labels).predict(scale(test))
    return libsvm(scale(train), labels, scale(test), 1 / train.shape[1])


def _predictions(
    data: Dataset, split: Split, variant: str, models: Sequence[str], generations: int
) -> Iterator[tuple[str, np.ndarray | None]]:
    if variant == "ppkit":
        yield from ((method, predict(method, data, split).labels) for method in models)
        return
    (train, test, _), y = data.weighted(split), data.labels[split.train]
    if "LIBSVM" in models:
        gamma = 1 / train.shape[1] if variant == "printed" else 1
        yield "LIBSVM", libsvm(train, y, test, gamma) if len(y) <= _LARGEST_KERNEL else None

    def search_of(model: str) -> tuple[str, int]:
        """1, 2-a and 3-a are three readings of one search."""
        settings = settings_of(model)
        return model.partition("_")[0], 1 if settings["from_archive"] else settings["n_components"]

    spaces: dict[tuple, Any] = {}
    for _, readings in groupby(
        sorted(set(models) - {"LIBSVM"}, key=lambda m: (search_of(m), m)), search_of
    ):
        last = None
        for model in readings:
            run = ProjectionPursuit(
                index="distance",
                space=SPACES[variant],
                n_generations=generations,
                random_state=seed_of(split),
                **settings_of(model) | SEARCH_ONLY,
            ).begin(train, y, spaces)
            last = last or deque(run, maxlen=1)[0]
            if run.from_archive and last.archive and len(last.archive.scores) < run.n_components:
                yield model, None
                continue
            components = run.components(run.directions(last)).T
            yield model, classify_points(train @ components, y, test @ components)


def score_models(
    data: Dataset, split: Split, variant: str, models: Sequence[str], generations: int = 500
) -> list[dict[str, Any]]:
    """A row for each model on one fold. One that cannot be fitted has no scores."""
    rows, start, truth = [], time.perf_counter(), data.labels[split.test]
    for model, predicted in _predictions(data, split, variant, models, generations):
        scores = {"macro_f1": np.nan, "micro_f1": np.nan}
        if predicted is not None:
            scores = f1_scores(truth, predicted)
        seconds, start = time.perf_counter() - start, time.perf_counter()
        rows.append(
            {"model": model, "variant": variant, "fold": split.number, **scores, "seconds": seconds}
        )
    return rows


def run_swarms(
    data: Dataset,
    splits: Sequence[Split],
    runner: Runner,
    models: Sequence[str] = ALL_MODELS,
    generations: int = 500,
) -> pd.DataFrame:
    """Each model in both spaces, and ppkit's two baselines, on each split."""
    groups = {**dict.fromkeys(SPACES, tuple(models)), "ppkit": ("pursuit", "linear-svm")}
    tasks = [(split, *group, generations) for group in groups.items() for split in splits]
    return pd.DataFrame([row for rows in runner.map(score_models, data, tasks) for row in rows])


def table1(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model as published, as printed and repaired; then `pursuit` and `linear-svm`."""
    measured = summarise(scores, ["model", "variant"])
    table = pd.concat([published.TABLE1.assign(variant="published"), measured])[measured.columns]
    rank = {model: i for i, model in enumerate([*TABLE_MODELS, "pursuit", "linear-svm"])}
    table = table[table["model"].isin(rank)]
    return table.sort_values("model", key=lambda m: m.map(rank), kind="stable", ignore_index=True)
