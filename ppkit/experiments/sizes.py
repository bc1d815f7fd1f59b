"""The held-out score against the size of the search space: why the printed method fails."""

from functools import partial

import pandas as pd

from ppkit.corpus import Corpus
from ppkit.experiments.dataset import Dataset
from ppkit.experiments.races import run_races
from ppkit.experiments.runner import Runner
from ppkit.experiments.table1 import pursuit_of

_MODELS = ("PSO_1", "MOCPSO_2-a")
_SIZES = (16, 40, 100, 200, 400, 1000)


def run_sizes(corpus: Corpus, seeds: range, runner: Runner, generations: int = 500) -> pd.DataFrame:
    """A row for each model, space, size and seed, with random search as the control."""
    data = Dataset.of(corpus)
    documents, terms = data.weighted(data.folds(5, 0)[0]).X.shape
    least = len(set(data.labels)) - 1
    sizes = [least, *(size for size in _SIZES if least < size < 0.8 * min(documents, terms))]
    models, cases, build = {}, [], partial(pursuit_of, n_generations=generations)
    for model in _MODELS:
        for size in [*sizes, None]:
            name, space = f"{model} in {size}", "ridge" if size else "box"
            models[name] = build(model, space=space, search_size=size)
            cases.append((name, model, space, size or terms))
            if model == _MODELS[0]:
                cases.append((f"random, as {name}", "random, 1-D", space, size or terms))
    runs, _ = run_races(corpus, models, seeds, runner=runner)
    table = pd.DataFrame(cases, columns=["name", "model", "space", "size"])
    return table.merge(runs).drop(columns=["name", "corpus", "hypervolume", "igd"])
