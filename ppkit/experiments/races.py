"""Racing searches against each other, and against random search, on equal budgets."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import product
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ppkit.base import settings_of
from ppkit.corpus import Source, load_corpus
from ppkit.experiments.dataset import Dataset, Fold, Split, TableDataset
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.runner import Runner, WithOwnCode
from ppkit.experiments.trial import scores_if_possible
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.front import hypervolume_ratio, igd
from ppkit.pursuit.referee import SearchError
from ppkit.pursuit.searches import TimedSwarm
from ppkit.pursuit.settings import resolve
from ppkit.pursuit.sharing import sharing_work
from ppkit.swarms import GENERATIONS, PARTICLES, Generation, OwnBests, non_dominated
from ppkit.text.weights import TextVectorizer

Searches: TypeAlias = Mapping[str, ProjectionPursuit]
Corpora: TypeAlias = Source | tuple | Mapping[str, Source | tuple]

_FOLDS = 5
_PROBLEM = ("n_components", "index", "objectives", "space", "ridge", "search_size")
_CURVE_POINTS = 60


def sweep(model: ProjectionPursuit, **values: Sequence) -> dict[str, ProjectionPursuit]:
    """A named copy of the model for each combination of the values."""
    if {"n_generations", "n_evaluations"} & set(values):
        raise ValueError("a comparison gives all the same budget; its bands show shorter ones")
    grid = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    named = {", ".join(f"{k}={v}" for k, v in cell.items()): cell for cell in grid}
    return {name: clone(model).set_params(**cell) for name, cell in named.items()}


def run_races(
    corpora: Corpora,
    searches: Searches,
    seeds: int | Sequence[int],
    evaluations: int | None = None,
    runner: Runner | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs and the curves of `compare_searches`."""
    models = dict(searches) if isinstance(searches, Mapping) else {}
    if not models or not all(isinstance(model, ProjectionPursuit) for model in models.values()):
        raise ValueError("searches must be {name: ProjectionPursuit}")
    numbers = range(seeds) if isinstance(seeds, int) else list(dict.fromkeys(map(int, seeds)))
    if not numbers:
        raise ValueError("seeds must be at least 1")
    budget = evaluations or min(map(_own_budget, models.values()))
    field = {name: _within(model, budget) for name, model in (models | _controls(models)).items()}
    rows, frozen = [], WithOwnCode(field)
    for name, data in _datasets(corpora):
        folds = {k: data.folds(_FOLDS, k) for k in {seed // _FOLDS for seed in numbers}}
        tasks = [(folds[s // _FOLDS][s % _FOLDS], s, frozen) for s in numbers]
        try:
            results = (runner or Runner()).run(_race, data, tasks)
        except SearchError as error:
            raise error.with_traceback(None) from None
        rows += [row | {"corpus": name} for of_seed in results for row in of_seed]
    runs = pd.DataFrame(rows)
    curves = runs[["name", "seed", "corpus", "curve"]].explode("curve", ignore_index=True)
    curves[["evaluations", "index", "share"]] = curves.pop("curve").tolist()
    return runs.drop(columns="curve"), curves


def _datasets(corpora: Corpora) -> Iterator[tuple[str, Dataset]]:
    for name, given in corpora.items() if isinstance(corpora, Mapping) else [("", corpora)]:
        if isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]) == 2:
            yield name or "the table", TableDataset.of_table(*given)
        else:
            corpus = load_corpus(given)
            data = Dataset.of(corpus)
            data.count_for(TextVectorizer())
            yield name or corpus.name, data


def _race(data: Dataset, split: Split, seed: int, searches: Searches) -> list[dict]:
    rows: list[dict] = []
    fold = data.weighted(split)
    models = {name: _changed(model, random_state=seed) for name, model in searches.items()}
    with sharing_work():
        for name, model in models.items():
            optimum = model.begin(fold.X, fold.y).optimum() or np.nan
            # An archive that is too small for K-a gives no map, but its search still counts.
            macro_f1 = scores_if_possible(make_pipeline(model, Libsvm()), fold)["macro_f1"]
            row = {"name": name, "seed": seed, "index": model.index_value_}
            row |= {"share": model.index_value_ / optimum, "macro_f1": macro_f1}
            rows.append(
                row | {"evaluations": model.n_evaluations_, "curve": _curve(model, optimum)}
            )
        fronts = _judge_fronts(models, fold)
    return [row | fronts.get(row["name"], {"hypervolume": np.nan, "igd": np.nan}) for row in rows]


def _judge_fronts(models: dict, fold: Fold) -> dict[str, dict[str, float]]:
    """Against the exact front; or else the joint front of all the runs with those objectives."""
    with_fronts = {name: model for name, model in models.items() if model.front_ is not None}
    if all(model.search is _random for model in with_fronts.values()):
        return {}
    kinds = {
        name: (model.front_components_.shape[1], model.objectives, model.space, model.ridge)
        for name, model in with_fronts.items()
    }
    measures = {}
    for name, model in with_fronts.items():
        reference = model.begin(fold.X, fold.y).swarm.space.exact_front()
        if reference is None:
            joint = np.vstack(
                [models[other].front_ for other in kinds if kinds[other] == kinds[name]]
            )
            reference = joint[non_dominated(joint)]
        covered = hypervolume_ratio(model.front_, reference)
        measures[name] = {"hypervolume": covered, "igd": igd(model.front_, reference)}
    return measures


def _curve(model: ProjectionPursuit, optimum: float) -> list[tuple[int, float, float]]:
    """Evaluations, index and share at a few of the generations."""
    numbers = np.unique(np.geomspace(1, len(model.history_), _CURVE_POINTS).round().astype(int))
    kept = zip(model.evaluations_[numbers - 1].tolist(), model.history_[numbers - 1], strict=True)
    return [(count, index, index / optimum) for count, index in kept]


def _own_budget(model: ProjectionPursuit) -> int:
    particles = model.n_particles or PARTICLES
    return model.n_evaluations or particles * (model.n_generations or GENERATIONS)


def _within(model: ProjectionPursuit, budget: int) -> ProjectionPursuit:
    """With the search that `fit` would run, on this budget."""
    used = resolve(settings_of(model, ProjectionPursuit))
    if used.search == "exact":
        return _changed(model, search="exact")
    each = max(budget // (1 if used.polish else used.n_restarts), 1)
    return _changed(model, search=used.search, n_evaluations=each, n_generations=None)


def _changed(model: ProjectionPursuit, **settings: object) -> ProjectionPursuit:
    """A copy with other settings. A subclass's `__init__` need not name these settings."""
    changed = copy(model)
    for name, value in settings.items():
        setattr(changed, name, value)
    return changed


def _controls(models: Searches) -> dict[str, ProjectionPursuit]:
    problems: dict[tuple, str] = {}
    for name, model in models.items():
        problems.setdefault(tuple(getattr(model, setting) for setting in _PROBLEM), name)
    controls = {}
    for problem, name in problems.items():
        title = "random" if len(problems) == 1 else f"random, as {name}"
        control = ProjectionPursuit(search=_random, **dict(zip(_PROBLEM, problem, strict=True)))
        if title not in models or models[title].search != "random":
            controls[f"{title} (the control)" if title in models else title] = control
    return controls


def _random(swarm: TimedSwarm) -> Iterator[Generation]:
    """Random search that also looks at the objectives, so that the control has a front."""
    positions = swarm.start()
    own = OwnBests(positions.copy())
    while True:
        yield own.record(positions, swarm.evaluate(positions)[1])
        positions = swarm.start()
