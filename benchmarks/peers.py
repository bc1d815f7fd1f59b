"""The other programs, each given the same work as ppkit."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import rjieba
from nltk.stem.porter import PorterStemmer
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from ppkit.text.words import STOP_WORDS


def union():
    """What a practised user of scikit-learn writes."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True, min_df=2)
    return make_pipeline(make_union(words, runs), LinearSVC(class_weight="balanced"))


def fast_text(known, new):
    """Word pairs and 50 epochs. Punctuation and letters of scripts without spaces are set apart."""
    import fasttext

    def line(text):
        return " ".join(
            re.sub(r"([^\w\s]|[\u0e00-\u0e7f\u4e00-\u9fff])", r" \1 ", text.lower()).split()
        )

    classes, codes = np.unique(known.labels, return_inverse=True)
    lines = [
        f"__label__{code} {line(text)}\n" for code, text in zip(codes, known.texts, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "train")).write_text(
            "".join(np.random.default_rng(0).permutation(np.array(lines, object)))
        )
        model = fasttext.train_supervised(
            str(path), lr=0.5, epoch=50, wordNgrams=2, thread=2, verbose=0
        )
    return classes[[int(labels[0][9:]) for labels in model.predict(list(map(line, new.texts)))[0]]]


def svd_lda(X, y):
    svd = TruncatedSVD(min(500, len(y) // 2), random_state=0)
    lda = LinearDiscriminantAnalysis(n_components=min(2, len(set(y)) - 1))
    return make_pipeline(svd, lda).fit(X, y)


def umap(X, y):
    from umap import UMAP

    return UMAP(metric="cosine").fit(X, np.unique(y, return_inverse=True)[1])


def tfidf(texts, chinese=False):
    """With the same stop words, stemmer and segmenter, and stemming each distinct word once."""
    stem = cache(PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem)
    stop, letters = STOP_WORDS, re.compile(r"[^\W\d_]+").findall

    def analyzer(text):
        words = letters(text.lower())
        if chinese:
            return [
                stem(w) if w.isascii() else w
                for run in words
                for w in rjieba.cut(run)
                if w not in stop
            ]
        return [stem(word) for word in words if word not in stop]

    return TfidfVectorizer(analyzer=analyzer, min_df=3, sublinear_tf=True).fit_transform(texts)


def _objectives(X, y):
    """f₁ and f₂ of a whole swarm, from one sparse product in float32."""
    X, members = X.astype(np.float32), (y == np.unique(y)[:, None]).astype(float)
    sizes = members.sum(axis=1)

    def objectives(positions):
        Z = (X @ np.ascontiguousarray(positions.T, np.float32)).astype(float)
        centres = members @ Z / sizes[:, None]
        between = ((centres - sizes @ centres / len(Z)) ** 2).sum(axis=0)
        return np.sqrt(between), np.sqrt(np.einsum("np,np->p", Z, Z) - sizes @ centres**2)

    return objectives


def pyswarms(X, y):
    objectives, d = _objectives(X, y), X.shape[1]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # it writes a log
        from pyswarms.single import GlobalBestPSO

        limits = {"bounds": (np.zeros(d), np.ones(d)), "velocity_clamp": (0, 1)}
        swarm = GlobalBestPSO(
            21, d, {"c1": 1.7, "c2": 1.7, "w": 0.6}, bh_strategy="nearest", **limits
        )
        return swarm.optimize(lambda p: -np.divide(*objectives(p)), 500, verbose=False)


def pymoo(X, y):
    from pymoo.algorithms.moo.mopso_cd import MOPSO_CD
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    objectives = _objectives(X, y)

    class Pursuit(Problem):
        def _evaluate(self, positions, out, *_, **__):
            out["F"] = np.column_stack(objectives(positions)) * (-1, 1)

    search = MOPSO_CD(pop_size=21, w=0.6, c1=1.7, c2=1.7, archive_size=100)
    return minimize(Pursuit(X.shape[1], 2, xl=0.0, xu=1.0), search, ("n_gen", 500), seed=0)


def gram(squares, signs, sigmas, C, algorithm="GRAM"):
    """MKLpy is GPL and needs torch, so it runs in the Python that GRAM_PYTHON names."""
    if not (python := os.environ.get("GRAM_PYTHON")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savez(
            problem := Path(folder, "problem.npz"), squares=squares, signs=signs, sigmas=sigmas, C=C
        )
        script = Path(__file__).with_name("gram.py")
        output = subprocess.check_output([python, script, problem, algorithm])
    return json.loads(output.splitlines()[-1])
