"""Paper 1's experiment (§4): Table 1 and Figures 1–3, as printed and repaired."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from ppkit.corpus import Source, load_corpus
from ppkit.experiments import published
from ppkit.experiments.dataset import Dataset, Split
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.pipelines import default_map, linear_svm
from ppkit.experiments.runner import Runner
from ppkit.experiments.scores import summarise, with_spread
from ppkit.experiments.trial import scores_if_possible
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.sharing import sharing_work

SPACES = {"printed": "box", "repaired": "ridge"}
_MODES: dict[str, dict] = {
    "1": {"n_components": 1},
    "2": {"n_components": 2},
    "3": {"n_components": 3},
    "2-a": {"n_components": 2, "from_archive": True},
    "3-a": {"n_components": 3, "from_archive": True},
}
FIGURES = {"PSO": ("1", "2", "3"), "MOPSO": tuple(_MODES), "MOCPSO": tuple(_MODES)}
# Each model's arguments for ProjectionPursuit. All searches start alike, so the two controls are
# the first generation of every 1-D and every 2-a row.
MODELS = {
    **{f"{s}_{m}": {"search": s.lower(), **_MODES[m]} for s in FIGURES for m in FIGURES[s]},
    **{search: {"search": search.lower(), **_MODES["1"]} for search in ("GA", "SA", "MCPSO")},
    "no search": {"search": "pso", "n_generations": 1, **_MODES["1"]},
    "no search, 2-a": {"search": "mopso", "n_generations": 1, **_MODES["2-a"]},
}
TABLE_MODELS = (*published.TABLE1["model"], "no search", "no search, 2-a")
ALL_MODELS = ("LIBSVM", *MODELS)
BASELINES = {"pursuit": default_map, "linear-svm": linear_svm}
LIBSVM_NOTE = (
    "LIBSVM as printed has γ = 1 / terms, so small that the model rests on its bias: its score "
    "turns on whether the classes are exactly equal in size. Repaired, γ = 1."
)


def pursuit_of(model: str, **settings: Any) -> ProjectionPursuit:
    return ProjectionPursuit(index="distance", **settings | MODELS[model])


def row_estimator(model: str, variant: str, split: Split, generations: int) -> BaseEstimator:
    """A row of Table 1, from term weights to labels."""
    if variant == "ppkit":
        return BASELINES[model](split.seed)[1:]
    if model == "LIBSVM":
        return Libsvm(None if variant == "printed" else 1)
    seed = [split.seed, split.number]
    pursuit = pursuit_of(model, space=SPACES[variant], n_generations=generations, random_state=seed)
    return make_pipeline(pursuit, Libsvm())


def score_models(
    data: Dataset, split: Split, variant: str, models: Sequence[str], generations: int = 500
) -> list[dict]:
    """A row for each model on one fold. One that cannot be fitted has no scores."""
    rows, fold = [], data.weighted(split)
    with sharing_work():
        for model in models:
            estimator = row_estimator(model, variant, split, generations)
            row = {"model": model, "variant": variant, "fold": split.number}
            row |= {"terms": len(fold.words)} | scores_if_possible(estimator, fold)
            if model in MODELS and hasattr(pursuit := estimator[0], "history_"):
                row |= {"first_index": pursuit.history_[0], "last_index": pursuit.history_[-1]}
            rows.append(row)
    return rows


def run_swarms(
    data: Dataset,
    splits: Sequence[Split],
    runner: Runner,
    models: Sequence[str] = ALL_MODELS,
    generations: int = 500,
) -> pd.DataFrame:
    """Each model in both spaces, and ppkit's two baselines, on each split."""
    data.count_for(default_map(0))
    groups = {**dict.fromkeys(SPACES, tuple(models)), "ppkit": tuple(BASELINES)}
    tasks = [(split, *group, generations) for group in groups.items() for split in splits]
    return pd.DataFrame([row for rows in runner.run(score_models, data, tasks) for row in rows])


def table1(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model as published, as printed and repaired; the controls; then ppkit's baselines."""
    measured = summarise(scores, ["model", "variant"])
    table = pd.concat([published.TABLE1.assign(variant="published"), measured])[measured.columns]
    rank = {model: i for i, model in enumerate([*TABLE_MODELS, *BASELINES])}
    table = table[table["model"].isin(rank)]
    return table.sort_values("model", key=lambda m: m.map(rank), kind="stable", ignore_index=True)


def paper_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 1 to read: the paper's rows, then the controls, with three versions side by side."""
    long = table1(scores).replace({"variant": {"printed": "as printed", "ppkit": "repaired"}})
    cells = with_spread(long).rename(columns={"macro_f1": "macro-F1", "micro_f1": "micro-F1"})
    table = cells.pivot(index="model", columns="variant", values=["macro-F1", "micro-F1"])
    versions = ["published", "as printed", "repaired"]
    table = table.swaplevel(axis=1).loc[long["model"].unique(), versions].fillna("")
    folds = scores.groupby(["model", "variant"])["macro_f1"].count().groupby("model").min()
    fewer = {model: f"{model} ({n} folds)" for model, n in folds[folds < folds.max()].items()}
    names = fewer | {"pursuit": "ppkit's default map", "linear-svm": "a linear SVM"}
    return table.rename(names).rename_axis(index=None, columns=[None, None])


def paper_scores(corpus: Source, folds: int = 10, table_only: bool = False) -> pd.DataFrame:
    """Paper 1's models on the first few of ten folds: all of them, or only Table 1's."""
    data = Dataset.of(load_corpus(corpus))
    models = TABLE_MODELS if table_only else ALL_MODELS
    return run_swarms(data, data.folds(10, 0)[:folds], Runner(), models)
