"""The text classifier and the tree of maps, beside their peers and controls.

The short corpora are NAME-train.csv and NAME-test.csv in the folder everyday/ of PPKIT_DATA.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import ppkit
from benchmarks import peers
from benchmarks.inputs import calibration_error, generated
from benchmarks.measure import call, elsewhere
from ppkit.app.encoder import encode
from ppkit.app.methods import METHODS, ask
from ppkit.corpus.named import cache_folder
from ppkit.experiments.dataset import Dataset
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.scores import f1_scores
from ppkit.text.inputs import read

SHORT = ("banking77", "trec6", "sst2", "waimai", "headlines", "wisesight", "nsmc")
LONG = ("comp-full", "thucnews", "webkb")
ENCODER = "Xenova/all-MiniLM-L6-v2"


def split(name, share=0.6):
    """Training and held-out corpora."""

    def make():
        if name not in ppkit.corpus.NAMES:
            files = (cache_folder() / f"everyday/{name}-{part}.csv" for part in ("train", "test"))
            return tuple(map(ppkit.load_corpus, files))
        corpus = ppkit.load_corpus(name)
        (parts,) = Dataset.of(corpus).splits(1, round(share * len(corpus)), 0)
        return corpus.take(parts.train), corpus.take(parts.test)

    return elsewhere(make)


def warm_up():
    texts, labels = ["warm soup 好", "cold day", "hot soup", "dark day"] * 9, [0, 1] * 18
    ppkit.TextClassifier().fit(texts, labels).predict(texts)
    ppkit.PursuitTree().fit(np.eye(36), labels)


def _macro(new, predicted):
    return f1_scores(new.labels, predicted)["macro_f1"]


def _median(work, score, runs=3):
    """Each run is a new process, so no stem is remembered."""
    return sorted((call(work, score, 1, warm_up) for _ in range(runs)), key=lambda c: c.seconds)[
        runs // 2
    ]


def _row(name):
    known, new = split(name)

    def scored(answers):
        judged = answers[answers["known"]]
        right = judged["label"] == new.labels[judged.index]
        return _macro(new, answers["label"]), calibration_error(judged["probability"], right)

    ours = _median(
        lambda: ask(ppkit.TextClassifier().fit(known.texts, known.labels), read(new.texts)[0]),
        scored,
    )
    peer = _median(
        lambda: peers.union().fit(known.texts, known.labels).predict(new.texts),
        lambda p: _macro(new, p),
    )
    fast = call(lambda: peers.fast_text(known, new), lambda p: _macro(new, p))
    return ours, peer, fast


def classifier():
    yield (
        "Corpus",
        "ppkit",
        "The peer",
        "fastText",
        "Calibration error",
        "ppkit's cost",
        "The peer's",
        "fastText's",
        "Speed-up on the peer",
    )
    scores = []
    for name in SHORT + LONG:
        ours, peer, fast = _row(name)
        scores.append([ours.result[0], peer.result, fast.result])
        figures = (f"{value:.3f}" for value in (*scores[-1], ours.result[1]))
        yield name, *figures, ours, peer, fast, f"{peer.seconds / ours.seconds:.1f}×"
        if name == SHORT[-1]:
            yield "mean of the seven", *(f"{v:.3f}" for v in np.mean(scores, axis=0)), *[""] * 5


def few():
    """Long texts, with only 600 to train on."""
    yield "Corpus", "ppkit", "The peer"
    for name in LONG:
        corpus = ppkit.load_corpus(name).sample(2000)
        (parts,) = Dataset.of(corpus).splits(1, 600, 0)
        known, new = corpus.take(parts.train), corpus.take(parts.test)
        models = (m.fit(known.texts, known.labels) for m in (ppkit.TextClassifier(), peers.union()))
        yield name, *(f"{_macro(new, model.predict(new.texts)):.3f}" for model in models)


def encoder():
    yield (
        "Corpus",
        "Measure",
        "The peer",
        "Encoder alone",
        "Views and encoder",
        "Fewer errors than the peer",
        "Cost",
    )
    for name in ("banking77", "trec6", "sst2", "banking77-full"):
        (known, new), measure = split(name), "micro_f1" if name.endswith("full") else "macro_f1"

        def alone(known=known, new=new):
            X, X_new = (encode(read(part)[0], ENCODER) for part in (known, new))
            return LinearSVC(class_weight="balanced").fit(X, known.labels).predict(X_new)

        def run(model, known=known, new=new):
            return lambda: model.fit(known.texts, known.labels).predict(new.texts)

        works = run(peers.union()), alone, run(ppkit.TextClassifier(ENCODER))
        costs = [
            call(work, lambda p, new=new, m=measure: f1_scores(new.labels, p)[m]) for work in works
        ]
        fewer = 1 - (1 - costs[2].result) / (1 - costs[0].result)
        kind = "accuracy" if measure == "micro_f1" else "macro-F1"
        yield name, kind, *(f"{cost.result:.4f}" for cost in costs), f"{fewer:.0%}", costs[2]


def views():
    """Also stored, for notebook 13."""
    single, rows = ["terms", "words", "characters"], []
    settings = {view: {"views": [view]} for view in single}
    settings |= {"uniform": {"weights": "uniform"}, "learnt": {}}
    yield "Corpus", *settings, *(f"θ {view}" for view in [*single, "opening"])
    for name in SHORT + LONG:
        (known, new), row = split(name), {"corpus": name}
        X, X_new = read(known.texts)[0], read(new.texts)[0]
        for title, chosen in settings.items():
            model = ppkit.TextClassifier(**chosen).fit(X, known.labels)
            row[title] = _macro(new, model.predict(X_new))
        learnt = {f"θ {view}": model.learnt_weights_.get(view, 0) for view in [*single, "opening"]}
        rows.append(row | learnt)
        yield name, *(f"{value:.3f}" for value in list(rows[-1].values())[1:])
    means = pd.DataFrame(rows)[list(settings)].mean()
    yield "mean", *(f"{mean:.4f}" for mean in means), *[""] * 4
    (folder := Path(__file__).parents[1] / "data/results/views").mkdir(exist_ok=True)
    pd.DataFrame(rows).round(3).to_csv(folder / "views.csv", index=False)
    (folder / "run.json").write_text(json.dumps({"command": "python -m benchmarks views"}) + "\n")


def trees():
    yield (
        "Corpus",
        "Classes",
        "One map",
        "`pursuit-tree`",
        "`linear-svm`",
        "Tree's fit on its views",
        "On terms",
    )
    one_map = make_pipeline(
        ppkit.ViewVectorizer(lean=True),
        ppkit.ProjectionPursuit(random_state=0),
        Libsvm(class_weight="balanced"),
    )
    corpora = {
        name: split(name, 0.75) for name in ("newsgroups", "banking77", "trec6", "comp-full")
    }
    corpora["generated, 3,000 short"] = [
        ppkit.load_corpus(generated(3000, 150, seed, short=True)) for seed in (0, 1)
    ]
    for name, (known, new) in corpora.items():
        models = one_map, METHODS["pursuit-tree"](0), METHODS["linear-svm"](0)
        scores = [
            elsewhere(lambda m=m, k=known, n=new: _macro(n, clone(m).fit(k, k.labels).predict(n)))
            for m in models
        ]
        costs = []
        for vectorizer in (ppkit.ViewVectorizer(lean=True), ppkit.TextVectorizer()):
            X = elsewhere(lambda v=vectorizer, k=known: v.fit_transform(k))
            costs.append(
                call(lambda X=X, k=known: ppkit.PursuitTree().fit(X, k.labels), warm_up=warm_up)
            )
        yield name, len(set(known.labels)), *(f"{score:.3f}" for score in scores), *costs
