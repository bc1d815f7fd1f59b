"""The library beside its peers, on real corpora."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC, LinearSVC

import ppkit
from benchmarks import peers
from benchmarks.inputs import fold, macro_f1
from benchmarks.measure import call, elsewhere
from ppkit.experiments.published import THUCNEWS_CLASSES
from ppkit.gmkl import Mixture, Step
from ppkit.mkl.estimator import SIGMAS
from ppkit.mkl.kernels import Gaussians
from ppkit.text.words import analyze


def _ratio(ours, theirs):
    return f"{theirs.seconds / ours.seconds:.3g}×"


def pursuit():
    X, y, X_new, y_new = fold("comp-full")
    yield "Work", "ppkit", "Peer", "Peer's cost", "Speed-up", "ppkit's lead in macro-F1"

    def mapped(model):
        points = model.embedding_ if hasattr(model, "embedding_") else model.transform(X)
        return macro_f1(y_new, SVC().fit(points, y).predict(model.transform(X_new)))

    def ours(score=lambda _: None, **settings):
        model = ppkit.ProjectionPursuit(random_state=0, **settings)
        return call(lambda: model.fit(X, y), score, 5, lambda: model.fit(X, y))

    default = ours(mapped)
    rivals = {
        "`TruncatedSVD(500)` + LDA": call(lambda: peers.svd_lda(X, y), mapped, 3),
        "supervised UMAP": call(lambda: peers.umap(X, y), mapped, 1, lambda: peers.umap(X, y)),
        "`LinearSVC`, which gives no map": call(
            lambda: LinearSVC().fit(X, y), lambda model: macro_f1(y_new, model.predict(X_new)), 5
        ),
    }
    for name, cost in rivals.items():
        lead = float(default.result) - float(cost.result)
        yield "default fit", default, name, cost, _ratio(default, cost), f"{lead:+.3f}"
    for search, name, peer in [
        ("pso", "pyswarms `GlobalBestPSO`", peers.pyswarms),
        ("mocpso", "pymoo `MOPSO_CD`", peers.pymoo),
    ]:
        own = ours(n_components=1, index="distance", space="box", search=search)
        cost = call(lambda peer=peer: peer(X, y), repeats=2)
        yield f"{search.upper()} as printed, 1-D", own, name, cost, _ratio(own, cost), ""


def kernels():
    X, y, *_ = fold("thucnews", 1405, "tfidf", THUCNEWS_CLASSES)
    signs, model = np.where(y == THUCNEWS_CLASSES[0], 1.0, -1.0), ppkit.GMKLClassifier(C=10)
    yield "Work", "ppkit", "Ten iterations of `GRAM`", "Speed-up", "Bound, ppkit and `GRAM`"

    def fit(X, y, repeats=5):
        return call(
            lambda: model.fit(X, y),
            lambda m: m.bound_[0],
            repeats,
            lambda: model.fit(X[::9], y[::9]),
        )

    own, rival = fit(X, signs), ["GRAM_PYTHON is not set", "", ""]
    if gram := peers.gram(euclidean_distances(X, squared=True), signs, SIGMAS, 10):
        bound = Step(Mixture([Gaussians(SIGMAS).on(X)], 10), signs, np.array(gram["theta"])).bound
        speed = f"{gram['seconds'] / own.seconds:.3g}×"
        rival = [f"{gram['seconds']:.3g} s", speed, f"{own.result:.1f}, {bound:.1f}"]
    yield "two classes, 1,405 documents, to convergence", own, *rival
    model.set_params(multiclass="tree")
    yield "five classes, 1,405 documents, the tree", fit(X, y), "", "", ""
    X, y, *_ = fold("newsgroups", 14_000)
    model = ppkit.GMKLClassifier()
    yield "two classes, 14,000 posts, defaults", fit(X, y < "rec.sport.hockey", 1), "", "", ""


def criteria():
    X, y, *_ = fold("thucnews", 1405, "tfidf", THUCNEWS_CLASSES)
    signs = np.where(y == THUCNEWS_CLASSES[0], 1.0, -1.0)
    nearest = {"learn": "GRAM", "margin": "EasyMKL", "leave-one-out": "GRAM", "alignment": "CKA"}
    squares = euclidean_distances(X, squared=True)
    theirs = {name: peers.gram(squares, signs, SIGMAS, 10, name) for name in set(nearest.values())}
    yield "`weights`", "ppkit", "MKLpy's nearest", "Its time", "Speed-up"
    for weights, name in nearest.items():
        model = ppkit.GMKLClassifier(C=10, weights=weights)
        own = call(
            lambda m=model: m.fit(X, signs),
            warm_up=lambda m=model: m.fit(X[::9], signs[::9]),
            repeats=3,
        )
        seconds = theirs[name]["seconds"] if theirs[name] else np.nan
        yield f"`{weights}`", own, name, f"{seconds:.3g} s", f"{seconds / own.seconds:.3g}×"


def text():
    yield "Corpus", "`TextVectorizer`", "`TfidfVectorizer`", "Speed-up"
    for name in ("comp-full", "webkb", "newsgroups", "thucnews"):
        texts = elsewhere(lambda name=name: ppkit.load_corpus(name).texts)
        yield name, *vectorizers(texts, name == "thucnews", 3)


def vectorizers(texts, chinese=False, repeats=1):
    """Each run is a new process, so neither side has stemmed a word before."""
    works = (
        lambda: ppkit.TextVectorizer().fit_transform(texts),
        lambda: peers.tfidf(texts, chinese),
    )
    own, peer = (
        sorted(call(work, warm_up=lambda: analyze("中文 words")) for _ in range(repeats))[
            repeats // 2
        ]
        for work in works
    )
    return own, peer, _ratio(own, peer)
