"""GMKL over views of a text: the method `gmkl-views`."""

import os
import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, check_consistent_length, column_or_1d, gen_batches
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, check_scalar

from ppkit.fast import one_thread
from ppkit.mkl import GMKLClassifier
from ppkit.mkl.primal import linear_svms
from ppkit.mkl.tree import one_against_rest, uneven_margins
from ppkit.models import explanation, storage
from ppkit.models.calibration import fit_sharpness, macro_f1
from ppkit.models.encoder import Encoder, encode
from ppkit.pursuit.indices import class_codes
from ppkit.pursuit.refine import term_freedom
from ppkit.text import Documents, ViewVectorizer

MEANING = "meaning"  # the encoder's view
_SAMPLE, _LARGEST = 500, 8  # θ is learnt on so many documents, of so many classes
_PULL = 1 / 3  # of θ toward uniform, since it comes from a sample
_FOLDS, _HELD_OUT = 5, 1200  # calibration takes folds until it has so many documents
_ROUGH, _FINE = 0.1, 0.04  # the solver's tolerance for those folds, and for the final fit
_SHIFTS, _LOYALTY = (
    (0.5, 1, 1.5),
    0.01,
)  # of `uneven_margins`: the first, unless another gains so much
_BATCH = 10_000  # documents scored at a time


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Texts or fields → labels, by SVMs on Σ θᵥKᵥ with a linear kernel for each view of the text.

    θ minimises the radius–margin bound. The cost grows linearly with the documents. A document in
    which nothing is known gets no label: "", or None if the labels are not text.

    Parameters
    ----------
    encoder : None (the default), a pretrained model's name, or a function from texts to rows.
    views : the names of the views to use (see `ViewVectorizer`); by default all.
    weights : "learn" (the default), or "uniform", the control.
    C : the squared hinge's penalty, as in `GMKLClassifier`; 3.
    class_weight : "balanced" (the default), None or {class: weight}.
    random_state : for the sample and the held-out documents; 0.

    Attributes
    ----------
    view_weights_ : θ, as {view: weight}.
    coef_, intercept_ : the SVMs; `coef_` is {view: (pieces, SVMs)}.

    Examples
    --------
    >>> model = TextClassifier().fit(["so good", "good soup", "not good", "not nice"], list("++--"))
    >>> model.predict(["The soup is not good", "雨"]).tolist()
    ['-', '']
    """

    def __init__(
        self,
        encoder: Encoder | None = None,
        *,
        views: list[str] | None = None,
        weights: str = "learn",
        C: float = 3.0,
        class_weight: Any = "balanced",
        random_state: int | None = 0,
    ):
        self.encoder = encoder
        self.views = views
        self.weights = weights
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    def count(self, X: Any) -> None:
        """The step that learns nothing. `Documents` keep its result."""
        ViewVectorizer(self.views).count(X)
        if self.encoder is not None:
            encode(Documents.of(X), self.encoder)

    def fit(self, X: Any, y: Any) -> Self:
        check_scalar(self.C, "C", Real, min_val=0, max_val=1e9, include_boundaries="right")
        if self.weights not in ("learn", "uniform"):
            raise ValueError(f"weights must be 'learn' or 'uniform', not {self.weights!r}")
        documents, y = Documents.of(X), column_or_1d(y)
        check_consistent_length(documents, y)
        self.classes_, codes = class_codes(y)
        self.text_columns_: list[str] = getattr(X, "text_columns", [])
        self.vectorizer_ = ViewVectorizer(self.views)
        blocks = self.vectorizer_.fit_blocks(documents)
        if self.encoder is not None:
            self.centre_ = encode(documents, self.encoder).mean(axis=0)
            blocks[MEANING] = sparse.csr_matrix(self.meanings(documents))
        if not blocks:
            raise ValueError("there is no view: give views, or an encoder")
        rng = np.random.default_rng(self.random_state)
        with one_thread():
            self.view_weights_ = self._learn_weights(blocks, codes, rng)
            self._train(blocks, codes, _folds(documents, codes, rng))
        return self

    def decide(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """A margin for each document and class, and whether anything in the document is known."""
        check_is_fitted(self)
        documents = Documents.of(X)
        margins = np.tile(self.intercept_.astype(float), (len(documents), 1))
        known = np.zeros(len(documents), bool)
        for rows in gen_batches(len(documents), _BATCH) if documents else ():
            batch = documents.part(rows)
            for name, block in self.vectorizer_.blocks(batch).items():
                margins[rows] += block @ self.coef_[name]
                known[rows] |= block @ self.vectorizer_.telling(name) > 0
            if self.encoder is not None:
                margins[rows] += self.meanings(batch) @ self.coef_[MEANING]
                known[rows] |= [bool(text.strip()) for text in batch]
        return _for_each_class(margins), known

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class; with two classes, the second's margin."""
        scores = self.decide(X)[0]
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores, known = self.decide(X)
        labels = self.classes_[scores.argmax(axis=1)]
        if known.all():
            return labels
        nothing: Any = "" if isinstance(self.classes_[0], str) else None
        return np.where(known, labels, nothing)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated on held-out training documents. With nothing known, all classes are alike."""
        return self.probabilities(*self.decide(X))

    def probabilities(self, scores: np.ndarray, known: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness_ * scores * known[:, None], axis=1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy; a document with no label counts as wrong."""
        return float(np.average(self.predict(X) == np.asarray(y), weights=sample_weight))

    def explain(self, text: Any, label: Any = None) -> pd.DataFrame:
        """What pulled one document toward its label, or `label`, and away: `text` and `weight`.

        The weights, with the rows for the bias and the encoder, add up to the score: that class's
        lead over its best rival. `.attrs` holds the label, the rival and the score.
        """
        return explanation.explain(self, Documents.of([text]), label)

    def save(self, path: str | os.PathLike) -> None:
        """Write a model file, which `load_model` opens. It holds data only."""
        check_is_fitted(self)
        storage.save(self, path)

    def meanings(self, documents: Documents) -> np.ndarray:
        assert self.encoder is not None
        return normalize(encode(documents, self.encoder) - self.centre_)

    def _learn_weights(
        self, blocks: dict[str, Any], codes: np.ndarray, rng: np.random.Generator
    ) -> dict[str, float]:
        theta = uniform = np.full(len(blocks), 1 / len(blocks))
        largest = np.argsort(-np.bincount(codes), kind="stable")[:_LARGEST]
        rows = rng.permutation(np.flatnonzero(np.isin(codes, largest)))[:_SAMPLE]
        if self.weights == "learn" and len(set(codes[rows])) > 1:
            gmkl = GMKLClassifier(sigmas=(), linear=True, C=self.C, tol=0.002, max_iter=20)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                gmkl.fit({name: block[rows] for name, block in blocks.items()}, codes[rows])
            theta = (1 - _PULL) * gmkl.weights_.mean(axis=0) + _PULL * uniform
        return dict(zip(blocks, theta.tolist(), strict=True))

    def _train(self, blocks: dict[str, Any], codes: np.ndarray, folds: list[np.ndarray]) -> None:
        """Fit without each fold, for calibration, and then on all; each starts from the last."""
        X, ends = (
            sparse.hstack(list(blocks.values()), "csr"),
            np.cumsum([b.shape[1] for b in blocks.values()]),
        )
        sides = one_against_rest(len(self.classes_))
        class_weights = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[codes]
        )
        signs = np.ascontiguousarray(sides[:, codes], float)
        duals, shift = np.zeros_like(signs), uneven_margins(sides, codes, class_weights)

        def fit_without(held_out: np.ndarray, tol: float) -> tuple[np.ndarray, np.ndarray]:
            seen = codes.copy()
            seen[held_out] = -1
            scales = [
                theta * (np.ones(block.shape[1]) if name == MEANING else term_freedom(block, seen))
                for (name, block), theta in zip(
                    blocks.items(), self.view_weights_.values(), strict=True
                )
            ]
            C = np.where(seen >= 0, self.C * class_weights[codes], 0)
            return linear_svms(X, signs, C, np.concatenate(scales), duals, tol)

        margins, self.sharpness_, strength = [], 1.0, _SHIFTS[0]
        for fold in folds:
            weights, biases = fit_without(fold, _ROUGH)
            margins.append(X[fold] @ weights + biases)
            del weights  # with many classes they are large
        if folds:
            truth = codes[np.concatenate(folds)]
            scores = {s: _for_each_class(np.vstack(margins) + s * shift) for s in _SHIFTS}
            strength = max(
                scores,
                key=lambda s: (
                    macro_f1(truth, scores[s].argmax(axis=1)) - _LOYALTY * (s != _SHIFTS[0])
                ),
            )
            self.sharpness_ = fit_sharpness(scores[strength], truth)
        weights, biases = fit_without(np.empty(0, int), _FINE)
        self.intercept_ = biases + strength * shift
        self.coef_ = dict(zip(blocks, np.split(weights, ends[:-1]), strict=True))

    def __sklearn_clone__(self) -> Self:
        """Folds share the encoder, and with it what it has encoded."""
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load_model(path: str | os.PathLike, encoder: Encoder | None = None) -> TextClassifier:
    """Open a saved `TextClassifier`. If its encoder was a function, give that again."""
    return storage.load(TextClassifier(encoder), path)


def _for_each_class(margins: np.ndarray) -> np.ndarray:
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins


def _folds(documents: Documents, codes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Documents to hold out in turn. Copies go together, and no class goes whole."""
    copies = pd.factorize(np.array(documents, dtype=object))[0]
    firsts = rng.permutation(np.unique(copies, return_index=True)[1])
    firsts = firsts[np.argsort(codes[firsts], kind="stable")]
    count = max(_FOLDS, len(firsts) // (2 * _HELD_OUT))
    fold_of = np.empty(len(firsts), int)
    fold_of[copies[firsts]] = np.arange(len(firsts)) % count
    spared = np.bincount(codes[firsts], minlength=codes.max() + 1)[codes] < 2
    folds: list[np.ndarray] = []
    for number in range(count):
        fold = np.flatnonzero((fold_of[copies] == number) & ~spared)
        if len(fold) and sum(map(len, folds)) < _HELD_OUT:
            folds.append(fold)
    return folds
