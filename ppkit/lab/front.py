"""A walk along the Pareto front: each member's map, with its training and held-out scores."""

from typing import Any

import numpy as np

from ppkit.corpus import Source, load_corpus
from ppkit.experiments.dataset import TableDataset, one_fold
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.scores import f1_scores
from ppkit.lab.player import Film, Layer, Player, Plot
from ppkit.lab.plots import in_a_plane
from ppkit.lab.style import BLUE, GREY, ORANGE, RED
from ppkit.pursuit.estimator import ProjectionPursuit

_DOCUMENTS, _MEMBERS = 1600, 30


class Front(Player):
    """Of a corpus or a table (X, y). `settings` are `ProjectionPursuit`'s.

    The ridge is small, so that the front can overfit.
    `front` and `scores` have a row for each member: f₁ and f₂; training and held-out macro-F1.
    """

    def __init__(self, corpus: Source | tuple = "comp", **settings: Any):
        if isinstance(corpus, tuple) and np.ndim(corpus[0]) == 2:
            data = TableDataset.of_table(*corpus)
            X, y, X_new, self._labels, _ = data.weighted(data.folds(4, 0)[0])
        else:
            X, y, X_new, self._labels, _ = one_fold(load_corpus(corpus).sample(_DOCUMENTS), folds=4)
        usual: dict = {"index": "distance", "search": "dmopso", "ridge": 0.1, "random_state": 0}
        model = ProjectionPursuit(**usual | settings).fit(X, y)
        if model.front_ is None or model.front_components_ is None:
            raise ValueError("a front needs a search with two objectives")
        shown = np.unique(np.linspace(0, len(model.front_) - 1, _MEMBERS).astype(int))
        self.front, self._maps, scores = model.front_[shown], [], []
        last = X @ model.front_components_[0].T
        for components in model.front_components_[shown]:
            known, new = X @ components.T, X_new @ components.T
            centre = known.mean(axis=0)
            scale = known.std(axis=0) * np.where(np.vecdot((known - centre).T, last.T) < 0, -1, 1)
            last, new = (known - centre) / scale, (new - centre) / scale  # facing as the last did
            svm = Libsvm().fit(last, y)
            pairs = (y, svm.predict(last)), (self._labels, svm.predict(new))
            scores.append([f1_scores(*pair)["macro_f1"] for pair in pairs])
            self._maps.append(in_a_plane(new, self._labels))
        self.scores = np.array(scores)
        super().__init__()

    def make_film(self) -> Film:
        places, members = self.front[:, ::-1], np.arange(1, len(self.front) + 1)
        front = [Layer("points", places, GREY, 4), Layer("star", places[:, None], RED, 15)]
        held_out = [Layer("points", self._maps, size=3.2, alpha=0.75, labels=self._labels)]
        curves = [
            Layer("curve", np.c_[members, scores], colour, 2)
            for scores, colour in zip(self.scores.T, (ORANGE, BLUE), strict=True)
        ]
        plots = [
            Plot("The front", front, "f₂ (minimise)", "f₁ (maximise)"),
            Plot("Held-out documents", held_out, xlim=(-3, 3)),
            Plot("Training (orange), held out (blue)", curves, "member", "macro-F1", ticks=True),
        ]
        captions = [
            f"Member {i}: macro-F1 {known:.3f} in training, {new:.3f} held out."
            for i, (known, new) in enumerate(self.scores, 1)
        ]
        return Film(plots, captions, "Member 1 has the largest f₁, and the last the least f₂.", 1)
