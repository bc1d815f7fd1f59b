"""Racing searches against each other, and against random search, on equal budgets."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ppkit.corpus import Source, load_corpus
from ppkit.experiments.dataset import Dataset, Split
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.runner import Runner
from ppkit.experiments.trial import scores_if_possible
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.sharing import sharing_work
from ppkit.swarms import GENERATIONS, PARTICLES
from ppkit.text.weights import TextVectorizer

_FOLDS = 5
_PROBLEM = ("n_components", "index", "space", "ridge", "search_size")
_CURVE_POINTS = 60


def sweep(model: ProjectionPursuit, **values: Sequence) -> dict[str, ProjectionPursuit]:
    """A named copy of the model for each combination of the values."""
    if {"n_generations", "n_evaluations"} & set(values):
        raise ValueError("a comparison gives all the same budget; its bands show shorter ones")
    grid = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    named = {", ".join(f"{k}={v}" for k, v in cell.items()): cell for cell in grid}
    return {name: clone(model).set_params(**cell) for name, cell in named.items()}


def run_races(
    corpus: Source,
    searches: Mapping[str, ProjectionPursuit],
    seeds: int | Sequence[int],
    evaluations: int | None = None,
    runner: Runner | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs and the curves of `compare_searches`."""
    models = dict(searches) if isinstance(searches, Mapping) else {}
    if not models or not all(isinstance(model, ProjectionPursuit) for model in models.values()):
        raise ValueError("searches must be {name: ProjectionPursuit}")
    if not (numbers := range(seeds) if isinstance(seeds, int) else list(dict.fromkeys(seeds))):
        raise ValueError("seeds must be at least 1")
    budget = evaluations or min(map(_own_budget, models.values()))
    field = {name: _within(model, budget) for name, model in (models | _controls(models)).items()}
    data = Dataset.of(load_corpus(corpus))
    data.count_for(TextVectorizer())
    folds = {k: data.folds(_FOLDS, k) for k in {seed // _FOLDS for seed in numbers}}
    sources = _sources(models)
    tasks = [(folds[s // _FOLDS][s % _FOLDS], int(s), field, sources) for s in numbers]
    runs = pd.DataFrame(sum((runner or Runner()).run(_race, data, tasks), []))
    curves = pd.DataFrame(point for curve in runs.pop("curve") for point in curve)
    return runs, curves


def _race(
    data: Dataset,
    split: Split,
    seed: int,
    models: dict[str, ProjectionPursuit],
    _sources: list[str],
) -> list[dict]:
    rows, fold = [], data.weighted(split)
    with sharing_work():
        for name, given in models.items():
            model, run = _changed(given, random_state=seed), {"name": name, "seed": seed}
            optimum = model.begin(fold.X, fold.y).optimum() or np.nan
            # An archive that is too small for K-a gives no map, but its search still counts.
            macro_f1 = scores_if_possible(make_pipeline(model, Libsvm()), fold)["macro_f1"]
            curve = [
                run | {"evaluations": count, "index": index, "share": index / optimum}
                for count, index in _thinned_history(model)
            ]
            run |= {"index": model.index_value_, "share": model.index_value_ / optimum}
            run |= {"macro_f1": macro_f1, "evaluations": model.n_evaluations_}
            rows.append(run | {"curve": curve})
    return rows


def _thinned_history(model: ProjectionPursuit) -> list[tuple[int, float]]:
    numbers = np.unique(np.geomspace(1, len(model.history_), _CURVE_POINTS).round().astype(int))
    return [(int(model.evaluations_[n - 1]), model.history_[n - 1]) for n in numbers]


def _own_budget(model: ProjectionPursuit) -> int:
    particles = model.n_particles or PARTICLES
    return model.n_evaluations or particles * (model.n_generations or GENERATIONS)


def _within(model: ProjectionPursuit, budget: int) -> ProjectionPursuit:
    if model.search == "exact":
        return model
    at_once = model.n_restarts == "auto" or model.polish is True or model.search == "gradient"
    starts = 1 if at_once else int(model.n_restarts)
    return _changed(model, n_evaluations=max(budget // starts, 1), n_generations=None)


def _changed(model: ProjectionPursuit, **settings: object) -> ProjectionPursuit:
    """A copy with other settings. A subclass's `__init__` need not name these settings."""
    changed = copy(model)
    for name, value in settings.items():
        setattr(changed, name, value)
    return changed


def _controls(models: dict[str, ProjectionPursuit]) -> dict[str, ProjectionPursuit]:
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


def _sources(models: dict[str, ProjectionPursuit]) -> list[str]:
    """The files of the users' own functions, so that a finished run never outlives an edit."""
    texts = []
    for value in (value for model in models.values() for value in model.get_params().values()):
        with suppress(OSError, TypeError):
            if callable(value) and getattr(value, "__module__", "__main__") != "__main__":
                texts.append(inspect.getsource(sys.modules[value.__module__]))
    return texts
