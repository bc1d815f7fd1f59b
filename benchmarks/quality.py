"""How near the searches come to the exact answers, and what each stage adds to the map."""

from collections import deque

import numpy as np

import ppkit
from benchmarks.inputs import fold
from ppkit.experiments.dataset import Dataset
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.scores import f1_scores
from ppkit.pursuit.front import hypervolume_ratio
from ppkit.pursuit.searches import MULTI_OBJECTIVE, SEARCHES
from ppkit.pursuit.sharing import sharing_work

CORPORA = ("comp", "comp-full", "webkb", "thucnews", "newsgroups")


def searches():
    names = [name for name in SEARCHES if name not in ("dmopso", "gradient", "exact")]
    yield "Corpus", *names, *(f"{name} front" for name in names if name in MULTI_OBJECTIVE)
    for name in CORPORA:
        (X, y, *_), store, shares, volumes = fold(name), {}, [], []
        for search in names:
            model = ppkit.ProjectionPursuit(1, index="distance", search=search)
            with sharing_work(store):
                runs = [model.set_params(random_state=seed).begin(X, y) for seed in range(10)]
            ends = [deque(run, maxlen=1)[0] for run in runs]
            shares.append(np.median([end.score for end in ends]) / runs[0].optimum())
            if search in MULTI_OBJECTIVE:
                exact = runs[0].swarm.space.exact_front()
                volumes.append(
                    np.median([hypervolume_ratio(e.archive.objectives, exact) for e in ends])
                )
        yield name, *(f"{value:.3f}" for value in shares + volumes)


def map_stages():
    stages = {
        "distance index": {"index": "distance"},
        "pairwise, one swarm": {"polish": False},
        "32 starts by gradient": {"refine": False},
        "refined (the default)": {},
    }
    yield "Corpus", *stages
    for name in CORPORA:
        data, scores = Dataset.of(ppkit.load_corpus(name)), []
        for split in data.folds(10, 0)[:3]:
            X, y, X_new, *_ = data.weighted(split)
            for settings in stages.values():
                model = ppkit.ProjectionPursuit(random_state=0, **settings).fit(X, y)
                predicted = Libsvm().fit(model.transform(X), y).predict(model.transform(X_new))
                scores.append(f1_scores(data.labels[split.test], predicted)["macro_f1"])
        means = np.reshape(scores, (3, -1)).mean(axis=0).round(3)
        yield name, f"{means[0]:.3f}", *(f"{gain:+.3f}" for gain in np.diff(means))
