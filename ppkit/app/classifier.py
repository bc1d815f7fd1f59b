"""Kernel learning over views of a text: the method `gmkl-views`."""

import os
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar

from ppkit.app import calibration, explanation, storage
from ppkit.app.encoder import Encoder, encode
from ppkit.app.views import MEANING, ViewVectorizer
from ppkit.base import ClassWeight, Labels, Seed, check_choice, class_codes, seed_of, settings_of
from ppkit.fast import batches, one_thread
from ppkit.fast.linear_svms import linear_svms
from ppkit.gmkl import TOLERANCE
from ppkit.mkl.criteria import LeaveOneOut
from ppkit.mkl.kernels import Linear
from ppkit.mkl.tree import one_against_rest, uneven_margins
from ppkit.mkl.weights import descent_from, sample_of, shrunk
from ppkit.pursuit.refine import term_freedom
from ppkit.text.documents import Documents
from ppkit.text.fields import Blocks, side_by_side
from ppkit.text.inputs import OnTexts, Texts, read

_SAMPLE, _STEPS = 1000, 8  # θ is learnt on so many documents, in so many steps
_SAMPLE_C = 10  # sets the least ridge
_PULL = 0.3  # of θ toward uniform, since it comes from a sample
_ROUGH, _FINE = 0.1, 0.04  # the solver's tolerance for held-out folds, and for the final fit
_BATCH = 10_000  # documents scored at a time


@dataclass(repr=False, eq=False)
class TextClassifier(ClassifierMixin, OnTexts):
    """Texts or fields → labels, by SVMs on Σ θᵥKᵥ with a linear kernel for each view of the text.

    θ minimises the leave-one-out error. The cost grows linearly with the documents.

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
    view_weights_ : θ, as {view: weight}. `learnt_weights_` has it before its shrinking.
    coef_, intercept_ : the SVMs; `coef_` is {view: (pieces, SVMs)}.

    Examples
    --------
    >>> model = TextClassifier().fit(["so good", "good soup", "not good", "not nice"], list("++--"))
    >>> model.predict(["The soup is not good", "so very good"]).tolist()
    ['-', '+']
    """

    encoder: Encoder | None = None
    _: KW_ONLY
    views: list[str] | None = None
    weights: str = "learn"
    C: float = 3.0
    class_weight: ClassWeight = "balanced"
    random_state: Seed = 0

    def count(self, X: Texts) -> None:
        ViewVectorizer(self.views).count(X)
        if self.encoder is not None:
            encode(read(X)[0], self.encoder)

    def fit(self, X: Texts, y: Labels, sample_weight: np.ndarray | None = None) -> Self:
        check_scalar(self.C, "C", Real, min_val=0, max_val=1e9, include_boundaries="right")
        check_choice("weights", self.weights, ("learn", "uniform"))
        documents, y = self.read_training(X), column_or_1d(y)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        weights = check_array(weights, ensure_2d=False, ensure_non_negative=True, dtype=float)
        check_consistent_length(documents, y, weights)
        if not weights.all():
            documents, y, weights = documents[weights > 0], y[weights > 0], weights[weights > 0]
        self.classes_, codes = class_codes(y)
        self.prior_ = np.bincount(codes, weights) / weights.sum()
        self.vectorizer_ = ViewVectorizer(self.views)
        blocks = self.vectorizer_.fit_blocks(documents)
        if self.encoder is not None:
            self.centre_ = encode(documents, self.encoder).mean(axis=0)
            blocks[MEANING] = sparse.csr_matrix(self.meanings(documents))
        if not blocks:
            raise ValueError("there is no view: give views, or an encoder")
        rng = np.random.default_rng(seed_of(self.random_state))
        with one_thread():
            theta = self._learn_weights(blocks, codes, rng)
            self.learnt_weights_ = dict(zip(blocks, theta.tolist(), strict=True))
            self.view_weights_ = dict(zip(blocks, shrunk(theta, _PULL).tolist(), strict=True))
            self._train(blocks, codes, weights, calibration.held_out(documents, codes, rng))
        return self

    def decide(self, X: Texts) -> tuple[np.ndarray, np.ndarray]:
        """A margin for each document and class, and whether anything in the document is known."""
        check_is_fitted(self)
        documents = self.read_new(X)
        margins = np.tile(self.intercept_.astype(float), (len(documents), 1))
        known = np.zeros(len(documents), bool)
        for rows in batches(len(documents), _BATCH):
            batch = documents.part(rows)
            for name, block in self.vectorizer_.blocks(batch).items():
                margins[rows] += block @ self.coef_[name]
                known[rows] |= block @ self.vectorizer_.telling(name) > 0
            if self.encoder is not None:
                margins[rows] += self.meanings(batch) @ self.coef_[MEANING]
                known[rows] |= [bool(text.strip()) for text in batch]
        return calibration.for_each_class(margins), known

    def decision_function(self, X: Texts) -> np.ndarray:
        """A score for each class; with two classes, the second's margin."""
        scores = self.decide(X)[0]
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Texts) -> Labels:
        """The class with the best score. Balanced scores favour rare classes; chances do not."""
        best = self.decide(X)[0].argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Texts) -> np.ndarray:
        """Calibrated on held-out training documents. With nothing known, each class's share."""
        return self.probabilities(*self.decide(X))

    def probabilities(self, scores: np.ndarray, known: np.ndarray) -> np.ndarray:
        chances = softmax(self.sharpness_ * scores + self.offsets_, axis=1)
        return np.where(known[:, None], chances, self.prior_)

    def explain(
        self, text: str | dict | pd.Series | pd.DataFrame, label: object = None
    ) -> pd.DataFrame:
        """What pulled one document toward its label, or `label`, and away: `text` and `weight`.

        The weights, with the rows for the bias and the encoder, add up to the score: that class's
        lead over its best rival. `.attrs` holds the label, the rival and the score.
        """
        row = text.to_dict() if isinstance(text, pd.Series) else text
        documents = self.read_new(row if isinstance(row, pd.DataFrame) else [row])
        if len(documents) != 1:
            raise ValueError(f"explain takes one document, not {len(documents)}")
        return explanation.explain(self, documents, label)

    def save(self, path: str | os.PathLike) -> None:
        """Write a model file, which `load_model` opens. It holds data only.

        The file holds words of the training documents, so keep it as private as they are.
        """
        check_is_fitted(self)
        storage.save(self, settings_of(self, TextClassifier), path)

    def meanings(self, documents: Documents) -> np.ndarray:
        assert self.encoder is not None
        return normalize(encode(documents, self.encoder) - self.centre_)

    def _learn_weights(
        self, blocks: Blocks, codes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        theta, rows = np.full(len(blocks), 1 / len(blocks)), rng.permutation(len(codes))[:_SAMPLE]
        if self.weights == "uniform" or len(blocks) == 1 or len(set(codes[rows])) == 1:
            return theta
        kernels = [Linear().on(block[rows]) for block in blocks.values()]
        # The ridge is one more kernel, so that no view is chosen merely because it acts as one.
        ridge = Linear().on(sparse.identity(len(rows), np.float32, "csr"))
        start = LeaveOneOut(
            sample_of([*kernels, ridge], codes[rows], _SAMPLE_C), np.r_[theta, 1] / 2
        )
        learnt = descent_from(start, TOLERANCE, _STEPS)[1].theta[:-1]
        return learnt / learnt.sum() if learnt.any() else theta

    def _train(
        self, blocks: Blocks, codes: np.ndarray, weights: np.ndarray, folds: list[np.ndarray]
    ) -> None:
        """Fit without each fold, for calibration, and then on all; each starts from the last."""
        X, sides = side_by_side(blocks), one_against_rest(len(self.classes_))
        y, signs = self.classes_[codes], np.ascontiguousarray(sides[:, codes], float)
        class_weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        duals, shift = np.zeros_like(signs), uneven_margins(sides, codes, class_weights)

        def fit_without(rows: np.ndarray | list, tol: float) -> tuple[np.ndarray, np.ndarray]:
            seen = codes.copy()
            seen[rows] = -1
            scales = [self._scales(name, block, seen) for name, block in blocks.items()]
            C = np.where(seen >= 0, self.C * class_weights[codes] * weights, 0)
            return linear_svms(X, signs, C, np.concatenate(scales), duals, tol)

        margins = np.zeros((len(codes), len(sides)))
        for fold in folds:
            coef, biases = fit_without(fold, _ROUGH)
            margins[fold] = X[fold] @ coef + biases
        rows = np.concatenate([np.empty(0, int), *folds])
        shift = calibration.fit_shift(margins[rows], shift, codes[rows])
        scores = calibration.for_each_class(margins[rows] + shift)
        self.sharpness_, self.offsets_ = calibration.fit_chances(scores, codes[rows], self.prior_)
        coef, biases = fit_without([], _FINE)
        ends = np.cumsum([block.shape[1] for block in blocks.values()])
        self.coef_ = dict(zip(blocks, np.split(coef, ends[:-1]), strict=True))
        self.intercept_ = biases + shift

    def _scales(self, view: str, block: sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
        """Each piece's part in the kernel: the view's θ, and more if classes share it unevenly."""
        freedom = np.ones(block.shape[1]) if view == MEANING else term_freedom(block, codes)
        return self.view_weights_[view] * freedom

    def __sklearn_clone__(self) -> Self:
        """Folds share the encoder, and with it what it has encoded."""
        return type(self)(**self.get_params(deep=False))


def load_model(path: str | os.PathLike, encoder: Encoder | None = None) -> TextClassifier:
    """Open a saved `TextClassifier`. If its encoder was a function, give that again."""
    return storage.load(TextClassifier(encoder), path)
