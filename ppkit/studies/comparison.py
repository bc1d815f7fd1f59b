"""Racing searches against each other, and against random search, on equal budgets."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ppkit.base import UnsuitableError
from ppkit.corpus import Source, load_corpus
from ppkit.models.methods import on_terms
from ppkit.models.svm import Libsvm
from ppkit.pursuit import ProjectionPursuit, sharing_work
from ppkit.pursuit.settings import PAPER
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.runner import Runner
from ppkit.studies.scores import f1_scores, holm, interval

_FOLDS = 5
_PROBLEM = ("n_components", "index", "space", "ridge", "search_size")
_CURVE_POINTS = 60


@dataclass(repr=False)
class Comparison:
    runs: pd.DataFrame  # for each name and seed
    curves: pd.DataFrame  # the index and share of each run, as its evaluations mount
    models: dict[str, ProjectionPursuit]  # as they were given, without the controls

    @property
    def measure(self) -> str:
        """The share of the optimum where that is known for all, else the held-out score."""
        return "share" if self.runs["share"].notna().all() else "macro_f1"

    @property
    def ranking(self) -> pd.DataFrame:
        """Means and spreads over the seeds, the best first."""
        ranks = self.runs.groupby("seed")[self.measure].rank(ascending=False)
        groups = self.runs.assign(rank=ranks).groupby("name", as_index=False, sort=False)
        table = groups.agg(
            share=("share", "mean"),
            share_sd=("share", "std"),
            macro_f1=("macro_f1", "mean"),
            macro_sd=("macro_f1", "std"),
            mean_rank=("rank", "mean"),
            evaluations=("evaluations", "max"),
        )
        return table.sort_values(self.measure, ascending=False, kind="stable", ignore_index=True)

    @property
    def tests(self) -> pd.DataFrame:
        """For each measure: Friedman's test of all; Wilcoxon's of each pair, corrected by Holm."""
        rows, names = [], list(self.ranking["name"])
        for measure in dict.fromkeys([self.measure, "macro_f1"]):
            values = self.runs.pivot(index="seed", columns="name", values=measure)[names].dropna()
            if len(names) > 2 and len(values):
                p = stats.friedmanchisquare(*values.to_numpy().T).pvalue
                rows.append({"measure": measure, "test": "Friedman", "p": p, "p_holm": p})
            pairs = {(a, b): values[a] - values[b] for a, b in combinations(names, 2)}
            ps = np.array([stats.wilcoxon(d).pvalue if d.any() else 1 for d in pairs.values()])
            for (first, second), p, corrected in zip(pairs, ps, holm(ps), strict=True):
                row = {"measure": measure, "test": "Wilcoxon", "first": first, "second": second}
                rows.append(row | interval(pairs[first, second]) | {"p": p, "p_holm": corrected})
        columns = ["measure", "test", "first", "second", "effect", "low", "high", "p", "p_holm"]
        return pd.DataFrame(rows, columns=columns)

    def plot(self, *settings: str, measure: str | None = None, ax: Any = None) -> Any:
        """Convergence bands; or, against one or two settings, a curve or a heat map."""
        from ppkit.display import races

        if not settings:
            return races.plot_bands(self.curves, ax)
        given = [model.get_params() for model in self.models.values()]
        grid = pd.DataFrame(given, list(self.models), dtype=object)[list(settings)]
        return races.plot_sweep(self.runs, grid, measure or self.measure, ax)

    def __repr__(self) -> str:
        return self.ranking.round(3).to_string(index=False)

    def _repr_html_(self) -> str:
        return self.ranking.round(3).to_html(index=False)


def sweep(model: ProjectionPursuit, **values: Sequence[Any]) -> dict[str, ProjectionPursuit]:
    """A named copy of the model for each combination of the values."""
    if {"n_generations", "n_evaluations"} & set(values):
        raise ValueError("a comparison gives all the same budget; its bands show shorter ones")
    grid = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    named = {", ".join(f"{k}={v}" for k, v in cell.items()): cell for cell in grid}
    return {name: clone(model).set_params(**cell) for name, cell in named.items()}


def compare_searches(
    corpus: Source,
    searches: Mapping[str, ProjectionPursuit],
    *,
    seeds: int | Sequence[int] = 10,
    evaluations: int | None = None,
    runner: Runner | None = None,
) -> Comparison:
    """Run each search once for each seed. A seed picks one of five folds, and the search's numbers.

    Each gets the same number of `evaluations`: by default, the smallest of their own budgets.
    Random search joins them, once for each distinct problem.
    """
    models = dict(searches) if isinstance(searches, Mapping) else {}
    if not models or not all(isinstance(model, ProjectionPursuit) for model in models.values()):
        raise ValueError("searches must be {name: ProjectionPursuit}")
    if not (numbers := range(seeds) if isinstance(seeds, int) else list(dict.fromkeys(seeds))):
        raise ValueError("seeds must be at least 1")
    budget = evaluations or min(map(_own_budget, models.values()))
    field = {name: _within(model, budget) for name, model in (models | _controls(models)).items()}
    data = Dataset.of(load_corpus(corpus))
    data.count_for(on_terms(Libsvm()))
    folds = {k: data.folds(_FOLDS, k) for k in {seed // _FOLDS for seed in numbers}}
    sources = _sources(models)
    tasks = [(folds[s // _FOLDS][s % _FOLDS], int(s), field, sources) for s in numbers]
    runs = pd.DataFrame(sum((runner or Runner()).map(_race, data, tasks), []))
    curves = pd.DataFrame(point for curve in runs.pop("curve") for point in curve)
    return Comparison(runs, curves, models)


def _race(
    data: Dataset, split: Split, seed: int, models: dict[str, Any], _sources: list[str]
) -> list[dict[str, Any]]:
    rows, (X, y, X_new, y_new, _) = [], data.weighted(split)
    with sharing_work():
        for name, given in models.items():
            model, macro_f1 = clone(given).set_params(random_state=seed), np.nan
            try:
                predicted = make_pipeline(model, Libsvm()).fit(X, y).predict(X_new)
                macro_f1 = f1_scores(y_new, predicted)["macro_f1"]
            except UnsuitableError:
                if not hasattr(model, "history_"):  # else only the archive was too small for K-a
                    raise
            optimum, run = model.begin(X, y).optimum() or np.nan, {"name": name, "seed": seed}
            curve = [
                run | {"evaluations": count, "index": index, "share": index / optimum}
                for count, index in _thinned_history(model)
            ]
            run |= {"index": model.index_value_, "share": model.index_value_ / optimum}
            run |= {"macro_f1": macro_f1, "evaluations": model.n_evaluations_}
            rows.append(run | {"curve": curve})
    return rows


def _thinned_history(model: Any) -> list[tuple[int, float]]:
    numbers = np.unique(np.geomspace(1, len(model.history_), _CURVE_POINTS).round().astype(int))
    return [(int(model.evaluations_[n - 1]), model.history_[n - 1]) for n in numbers]


def _own_budget(model: Any) -> int:
    particles = model.n_particles or PAPER["n_particles"]
    return model.n_evaluations or particles * (model.n_generations or PAPER["n_generations"])


def _within(model: Any, budget: int) -> ProjectionPursuit:
    if model.search == "exact":
        return model
    starts = 1 if model.n_restarts == "auto" or model.polish is True else model.n_restarts
    return clone(model).set_params(n_evaluations=max(budget // starts, 1), n_generations=None)


def _controls(models: dict[str, Any]) -> dict[str, ProjectionPursuit]:
    problems: dict[tuple, str] = {}
    for name, model in models.items():
        problems.setdefault(tuple(getattr(model, setting) for setting in _PROBLEM), name)
    controls = {}
    for problem, name in problems.items():
        title = "random" if len(problems) == 1 else f"random, as {name}"
        control = ProjectionPursuit(search="random", **dict(zip(_PROBLEM, problem, strict=True)))
        if title not in models or models[title].search != "random":
            controls[f"{title} (the control)" if title in models else title] = control
    return controls


def _sources(models: dict[str, Any]) -> list[str]:
    """The files of the users' own functions, so that a finished run never outlives an edit."""
    texts = []
    for value in (value for model in models.values() for value in model.get_params().values()):
        with suppress(OSError, TypeError):
            if callable(value) and getattr(value, "__module__", "__main__") != "__main__":
                texts.append(inspect.getsource(sys.modules[value.__module__]))
    return texts
