"""The scaling problem on a slider: a useless kernel grows."""

import numpy as np

from ppkit.corpus import Source, load_corpus
from ppkit.experiments.dataset import one_fold
from ppkit.experiments.scaling import linear_gmkl, with_noise
from ppkit.lab.player import Film, Layer, Player, Plot
from ppkit.lab.style import BLUE, GREY, ORANGE

_POWERS = np.linspace(-1, 3, 13)
_COLOURS = {"bound": BLUE, "margin": ORANGE, "uniform": GREY}


class Scaling(Player):
    """`curves` has, for each criterion and size: the noise's part of K, and held-out accuracy."""

    def __init__(self, corpus: Source = "comp"):
        fold = one_fold(load_corpus(corpus).sample(900), folds=2, weighting="tfidf")
        self.curves = {name: np.empty((len(_POWERS), 2)) for name in _COLOURS}
        for row, scale in enumerate(10**_POWERS):
            X, y, X_new, y_new, _ = with_noise(fold, scale)
            for name, curve in self.curves.items():
                model = linear_gmkl(name).fit(X, y)
                sizes = model.weights_ * (1, scale)
                curve[row] = np.mean(sizes[:, 1] / sizes.sum(axis=1)), model.score(X_new, y_new)
        super().__init__()

    def make_film(self) -> Film:
        plots, xlabel = [], "log₁₀ of the noise kernel's size"
        for column, title in enumerate(
            ["The noise's part of the mixed kernel", "Held-out accuracy"]
        ):
            curves = [np.c_[_POWERS, curve[:, column]] for curve in self.curves.values()]
            layers = [
                Layer("curve", xy, c, 2) for xy, c in zip(curves, _COLOURS.values(), strict=True)
            ]
            plots.append(Plot(title, layers, xlabel, ticks=True))
        bound, margin, uniform = (curve[:, 1] for curve in self.curves.values())
        captions = [
            f"Noise × {10**power:.4g}: the bound (blue) scores {bound[i]:.2f}, the margin alone "
            f"(orange) {margin[i]:.2f}, and equal weights (grey) {uniform[i]:.2f}."
            for i, power in enumerate(_POWERS)
        ]
        return Film(plots, captions, seconds=5)
