"""Each stage of the library at three sizes, on generated documents."""

import itertools
import tempfile
from pathlib import Path

from sklearn.svm import LinearSVC

import ppkit
from benchmarks import peers
from benchmarks.inputs import generated, macro_f1
from benchmarks.measure import call, elsewhere
from benchmarks.targets import vectorizers
from ppkit.experiments.libsvm import Libsvm

SIZES, CLASSES = (200, 5_000, 50_000), (2, 5, 20)
GMKL_LIMIT = 20_000


def library():
    stages = (
        "Read",
        "Vectorise",
        "`TfidfVectorizer`",
        "Pursuit",
        "SVD + LDA",
        "GMKL",
        "`LinearSVC`",
    )
    yield "Documents", "Classes", *stages
    for n, classes in itertools.product(SIZES, CLASSES):
        with tempfile.TemporaryDirectory() as folder:
            yield f"{n:,}", classes, *_stages(Path(folder, "corpus.csv"), n, classes)


def _stages(path, n, classes):
    call(lambda: generated(n, classes).to_csv(path, index=False))
    yield call(lambda: ppkit.load_corpus(path))
    yield from vectorizers(elsewhere(lambda: ppkit.load_corpus(path).texts))[:2]

    def matrices():
        corpus, new, words = (
            ppkit.load_corpus(path),
            generated(1000, classes, 1),
            ppkit.TextVectorizer(),
        )
        X = words.fit_transform(corpus.texts)
        return X, corpus.labels, words.transform(new["text"]), new["label"].to_numpy(str)

    X, y, X_new, y_new = elsewhere(matrices)

    def score(model):
        if not hasattr(model, "transform"):
            return macro_f1(y_new, model.predict(X_new))
        classifier = Libsvm().fit(model.transform(X), y)
        return macro_f1(y_new, classifier.predict(model.transform(X_new)))

    for fit in (
        ppkit.ProjectionPursuit(random_state=0).fit,
        peers.svd_lda,
        lambda X, y: ppkit.GMKLClassifier().fit(X[:GMKL_LIMIT], y[:GMKL_LIMIT]),
        LinearSVC().fit,
    ):
        cost = call(lambda fit=fit: fit(X, y), score, warm_up=lambda fit=fit: fit(X[:100], y[:100]))
        yield f"{cost}; {cost.result}"
