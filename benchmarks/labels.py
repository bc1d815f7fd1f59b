"""Several labels, unfamiliar texts, and the size of a model file.

The corpora with several labels are NAME-train.jsonl.xz and NAME-test.jsonl.xz in the folder
several/ of PPKIT_DATA.
"""

import tempfile
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import ppkit
from benchmarks import peers
from benchmarks.classifier import ENCODER, split, warm_up
from benchmarks.inputs import generated
from benchmarks.measure import call
from ppkit.app.labels import OnLists
from ppkit.corpus.named import cache_folder
from ppkit.experiments.scores import f1_scores
from ppkit.text.inputs import read


def several():
    yield "Corpus", "ppkit", "The peer", "ppkit's cost", "The peer's", "Speed-up"
    union = peers.union()
    peer = OnLists(make_pipeline(union[0], OneVsRestClassifier(union[1])))
    for name in ("goemotions", "nlupp"):
        files = (cache_folder() / f"several/{name}-{part}.jsonl.xz" for part in ("train", "test"))
        known, new = map(ppkit.load_corpus, files)
        ours, theirs = (
            call(
                lambda m=model, k=known, n=new: m.fit(k.texts, k.labels).predict(n.texts),
                lambda p, n=new: "{micro_f1:.3f}, {macro_f1:.3f}".format(**f1_scores(n.labels, p)),
                warm_up=warm_up,
            )
            for model in (ppkit.TextClassifier(), peer)
        )
        yield (
            name,
            ours.result,
            theirs.result,
            ours,
            theirs,
            f"{theirs.seconds / ours.seconds:.1f}×",
        )


def unfamiliar():
    yield (
        "Model",
        "Known classes",
        "Left-out classes",
        "The same, by probability",
        "`trec6`",
        "`sst2`",
    )
    documents = cache(lambda name, part: read(split(name)[part].texts)[0])  # encoded only once
    plain = ("banking77", "banking77-full", "headlines", "trec6")
    for name, encoder in [*((name, None) for name in plain), *((n, ENCODER) for n in plain[:2])]:
        (known, new), shares = split(name), []
        for seed in range(3):
            classes = np.random.default_rng(seed).permutation(np.unique(known.labels))
            left_out = classes[: len(classes) // 4]
            rows, strange = ~np.isin(known.labels, left_out), np.isin(new.labels, left_out)
            model = ppkit.TextClassifier(encoder).fit(documents(name, 0)[rows], known.labels[rows])
            flags = model.unfamiliar(documents(name, 1))
            best = model.predict_proba(documents(name, 1)).max(axis=1)
            control = best[strange] < np.quantile(best[~strange], flags[~strange].mean())
            others = (model.unfamiliar(documents(other, 1)) for other in ("trec6", "sst2"))
            shares.append([f.mean() for f in (flags[~strange], flags[strange], control, *others)])
        title = name + (", with the encoder" if encoder else "")
        yield title, *(f"{share:.0%}" for share in np.mean(shares, axis=0))


def files():
    yield "Corpus", "Unrounded weights", "The file", "Macro-F1 unrounded", "Rounded"
    many = [ppkit.load_corpus(generated(3500, 1000, seed, short=True)) for seed in (0, 1)]
    corpora = {"generated, 1,000 classes": many} | {n: split(n) for n in ("banking77", "thucnews")}
    for name, (known, new) in corpora.items():
        with mock.patch("ppkit.app.storage.rounded", lambda coef: coef):
            exact = ppkit.TextClassifier().fit(known.texts, known.labels)
        with tempfile.TemporaryDirectory() as folder:
            exact.save(path := Path(folder, "model.ppkit"))
            sizes = sum(coef.nbytes for coef in exact.coef_.values()), path.stat().st_size
            models = exact, ppkit.load_model(path)
        scores = (f1_scores(new.labels, model.predict(new.texts))["macro_f1"] for model in models)
        yield name, *(f"{size / 1e6:.1f} MB" for size in sizes), *(f"{s:.4f}" for s in scores)
