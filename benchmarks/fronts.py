"""The front: ppkit's swarms beside pymoo's, on equal evaluations; and maps of plain tables."""

from time import perf_counter

import numpy as np
from pymoo.algorithms.moo.cmopso import CMOPSO
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import ppkit
from ppkit import lab
from ppkit.fast import one_thread

PEERS = {"NSGA-II": NSGA2, "SMS-EMOA": SMSEMOA, "CMOPSO": CMOPSO}
PROBLEMS = [
    ("comp-full", 16),
    ("thucnews", 36),
    ("newsgroups", 76),
    ("comp-full", 100),
    ("webkb", 100),
]
SEEDS = 3


def _pymoo(kind, space, seed):
    """pymoo alone, with the same objectives for a whole population. It keeps all that it saw."""
    seen = []

    class Pursuit(Problem):
        def _evaluate(self, x, out, **_):
            positions = space.confine(x[:, None])
            seen.append(space.objectives(positions, space.moments(positions)))
            out["F"] = seen[-1] * (-1, 1)

    problem = Pursuit(n_var=space.size, n_obj=2, xl=-1, xu=1)
    minimize(problem, kind(pop_size=21), ("n_eval", 10_500), seed=seed)
    return np.vstack(seen)[:10_500]


def _race(X, y, size, seed):
    """Each search's uncovered share of the hypervolume, and its seconds."""
    for name in ["dmopso", "mopso", *PEERS]:
        search = "mopso" if name in PEERS else name
        model = ppkit.ProjectionPursuit(1, index="distance", search=search, search_size=size)
        run = model.set_params(random_state=seed).begin(X, y)
        start = perf_counter()
        if name in PEERS:
            front = _pymoo(PEERS[name], run.swarm.space, seed)
        else:
            front = run.finish().last.archive.objectives
        seconds = perf_counter() - start
        yield 1 - lab.hypervolume_ratio(front, run.swarm.space.exact_front()), seconds


def fronts():
    yield "Corpus", "Dimensions", "`dmopso`", "`mopso`", *PEERS
    ppkit.ProjectionPursuit(1, search="dmopso").fit(*datasets.load_wine(return_X_y=True))  # compile
    means = []
    for name, size in PROBLEMS:
        corpus = ppkit.load_corpus(name)
        X, y, *_ = lab.one_fold(corpus.sample(4000) if name == "newsgroups" else corpus)
        with one_thread(), lab.sharing_work():
            means.append(np.mean([list(_race(X, y, size, seed)) for seed in range(SEEDS)], axis=0))
        yield name, size, *(f"{left:.3f}" for left in means[-1][:, 0])
    uncovered, seconds = np.mean(means, axis=0).T
    yield "mean", "", *(f"{left:.3f}" for left in uncovered)
    yield "seconds for a run", "", *(f"{value:.2f}" for value in seconds)


def tables():
    yield "Table", "The default map", "LDA", "`NeighborhoodComponentsAnalysis`"
    folds = StratifiedKFold(shuffle=True, random_state=0)
    for name in ("wine", "digits", "breast_cancer"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        maps = [
            [ppkit.ProjectionPursuit(random_state=0)],
            [LinearDiscriminantAnalysis(n_components=min(2, y.max()))],
            [StandardScaler(), NeighborhoodComponentsAnalysis(2, random_state=0)],
        ]
        models = (make_pipeline(*steps, StandardScaler(), SVC()) for steps in maps)
        yield name, *(f"{cross_val_score(m, X, y, cv=folds).mean():.3f}" for m in models)
