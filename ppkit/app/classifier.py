"""Kernel learning over views of a text: the method `gmkl-views`."""

import os
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils import _safe_indexing, check_consistent_length
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar

from ppkit.app import calibration, explanation, storage
from ppkit.app.encoder import Encoder, encode
from ppkit.app.familiarity import FLAGGED, familiarity, seen_shares
from ppkit.app.labels import Targets
from ppkit.app.training import Svms, learn_weights
from ppkit.app.views import MEANING, ViewVectorizer
from ppkit.base import (
    ClassWeight,
    Labels,
    Seed,
    are_lists,
    as_lists,
    check_choice,
    seed_of,
    settings_of,
)
from ppkit.fast import batches, one_thread
from ppkit.mkl.tree import one_against_rest, uneven_margins
from ppkit.mkl.weights import shrunk
from ppkit.text.documents import Documents
from ppkit.text.fields import Blocks
from ppkit.text.inputs import OnTexts, Texts, read

_PULL = 0.3  # of θ toward uniform, since it comes from a sample
_C, _CS_FOR_SEVERAL = 3.0, (0.5, 3.0, 10.0)
_BATCH = 10_000  # documents scored at a time


class Decisions(NamedTuple):
    scores: np.ndarray  # for each document and class
    known: np.ndarray  # whether anything in the document is
    unfamiliar: np.ndarray | None


@dataclass(repr=False, eq=False)
class TextClassifier(ClassifierMixin, OnTexts):
    """Texts or fields → labels, by SVMs on Σ θᵥKᵥ with a linear kernel for each view of the text.

    θ minimises the leave-one-out error. The cost grows linearly with the documents. `y` has a
    label for each, or a list of labels, or a row of a 0/1 matrix.

    Parameters
    ----------
    encoder : None (the default), a pretrained model's name, or a function from texts to rows.
    views : the names of the views to use (see `ViewVectorizer`); by default all.
    weights : "learn" (the default), or "uniform", the control.
    C : the squared hinge's penalty, as in `GMKLClassifier`. "auto" is 3, but for several labels
        it is chosen on held-out documents.
    class_weight : "balanced" (the default), None or {class: weight}; for one label each.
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
    C: float | str = "auto"
    class_weight: ClassWeight = "balanced"
    random_state: Seed = 0

    def count(self, X: Texts) -> None:
        ViewVectorizer(self.views).count(X)
        if self.encoder is not None:
            encode(read(X)[0], self.encoder)

    def fit(self, X: Texts, y: Labels, sample_weight: np.ndarray | None = None) -> Self:
        if self.C != "auto":
            check_scalar(self.C, "C", Real, min_val=0, max_val=1e9, include_boundaries="right")
        check_choice("weights", self.weights, ("learn", "uniform"))
        documents, targets = self.read_training(X), Targets.of(y)
        weights = np.ones(len(targets.codes)) if sample_weight is None else sample_weight
        weights = check_array(weights, ensure_2d=False, ensure_non_negative=True, dtype=float)
        check_consistent_length(documents, targets.codes, weights)
        if len(kept := np.flatnonzero(weights)) < len(weights):
            return self.fit(documents[kept], _safe_indexing(y, kept), weights[kept])
        self.form_, self.classes_, marks, codes = targets
        self.prior_ = weights @ marks / weights.sum()
        self.vectorizer_ = ViewVectorizer(self.views)
        blocks = self.vectorizer_.fit_blocks(documents)
        if self.encoder is not None:
            self.centre_ = encode(documents, self.encoder).mean(axis=0)
            blocks[MEANING] = sparse.csr_matrix(self.meanings(documents))
        if not blocks:
            raise ValueError("there is no view: give views, or an encoder")
        rng = np.random.default_rng(seed_of(self.random_state))
        with one_thread():
            self._weigh_views(blocks, marks, rng)
            folds = calibration.held_out(documents, codes, rng, self.several_)
            self._train(Svms(blocks, self.view_weights_, targets, weights), folds, documents)
        return self

    @property
    def several_(self) -> bool:
        return self.form_ != "one"

    def decide(self, X: Texts) -> Decisions:
        check_is_fitted(self, "coef_")
        documents = self.read_new(X)
        margins = np.tile(self.intercept_.astype(float), (len(documents), 1))
        known, seen = np.zeros(len(documents), bool), np.zeros(len(documents))
        for rows in batches(len(documents), _BATCH):
            batch = documents.part(rows)
            blocks = self.vectorizer_.blocks(batch)
            for name, block in blocks.items():
                known[rows] |= block @ self.vectorizer_.telling(name) > 0
            if self.encoder is not None:
                blocks[MEANING] = self.meanings(batch)
                known[rows] |= [bool(text.strip()) for text in batch]
            margins[rows] += sum(block @ self.coef_[name] for name, block in blocks.items())
            seen[rows] = seen_shares(self.vectorizer_, batch, blocks)
        scores = calibration.for_each_class(margins)
        if self.least_familiar_ is None:
            return Decisions(scores, known, None)
        strange = familiarity(seen, scores, self.several_) < self.least_familiar_
        return Decisions(scores, known, strange | ~known)

    def decision_function(self, X: Texts) -> np.ndarray:
        """A score for each class or label; with one of two classes, the second's margin."""
        scores = self.decide(X).scores
        return scores[:, 1] if len(self.classes_) == 2 and not self.several_ else scores

    def predict(self, X: Texts) -> Labels:
        """The class with the best score. Balanced scores favour rare classes; chances do not.

        After several labels, those with a positive score: as lists, or as a 0/1 matrix.
        """
        scores = self.decide(X).scores
        return (scores > 0).astype(int) if self.form_ == "matrix" else self.labels_of(scores)

    def labels_of(self, scores: np.ndarray) -> Labels:
        if self.several_:
            return as_lists(self.classes_[row > 0].tolist() for row in scores)
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Texts) -> np.ndarray:
        """Calibrated on held-out training documents. With nothing known, each class's share."""
        return self.probabilities(*self.decide(X)[:2])

    def probabilities(self, scores: np.ndarray, known: np.ndarray) -> np.ndarray:
        chances = calibration.chances(scores, self.sharpness_, self.offsets_, self.several_)
        return np.where(known[:, None], chances, self.prior_)

    def unfamiliar(self, X: Texts) -> np.ndarray:
        """True where a text is unlike the training ones, as about one in twenty of those is."""
        if (flags := self.decide(X).unfamiliar) is None:
            raise ValueError("this model file is too old to tell unfamiliar texts; train it again")
        return flags

    def score(self, X: Texts, y: Labels, sample_weight: np.ndarray | None = None) -> float:
        """Accuracy. Of several labels, all must be right."""
        if self.form_ != "lists":
            return super().score(X, y, sample_weight)
        if not are_lists(y):
            raise ValueError("this model was fitted on lists of labels, so give it lists")
        right = [{*own} - {""} == {*found} for own, found in zip(y, self.predict(X), strict=True)]
        return float(np.average(right, weights=sample_weight))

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

    def _weigh_views(self, blocks: Blocks, marks: np.ndarray, rng: np.random.Generator) -> None:
        """Long texts' words are a third of the work, so that view goes if it earns no weight."""
        theta = np.full(len(blocks), 1 / len(blocks))
        if self.weights == "learn":
            theta = learn_weights(blocks, marks, rng)
        self.learnt_weights_ = learnt = dict(zip(blocks, theta.tolist(), strict=True))
        if self.views is None and "opening" in blocks and learnt.get("words") == 0:
            for by_view in (blocks, self.vectorizer_.views_, self.vectorizer_.vocabularies_):
                del by_view["words"]
        theta = shrunk(np.array([learnt[name] for name in blocks]), _PULL)
        self.view_weights_ = dict(zip(blocks, theta.tolist(), strict=True))

    def _train(self, svms: Svms, folds: list[np.ndarray], documents: Documents) -> None:
        y, rows = svms.y, np.concatenate([np.empty(0, int), *folds])
        if self.several_:
            C, margins, shift = self._choose_cuts(svms, folds, y.marks[rows])
        else:
            C, labels = _C if self.C == "auto" else float(self.C), y.classes[y.codes]
            class_weights = compute_class_weight(self.class_weight, classes=y.classes, y=labels)
            svms.weights = svms.weights * class_weights[y.codes]
            margins = svms.held_out(folds, C)
            shift = uneven_margins(one_against_rest(len(y.classes)), y.codes, class_weights)
            shift = calibration.fit_shift(margins, shift, y.codes[rows])
        scores = calibration.for_each_class(margins + shift)
        chances = calibration.fit_chances(scores, y.marks[rows], self.prior_, self.several_)
        self.sharpness_, self.offsets_ = chances
        seen = [seen_shares(self.vectorizer_, documents[f], svms.as_new(f)) for f in folds]
        held_out = familiarity(np.concatenate([[], *seen]), scores, self.several_)
        self.least_familiar_: float | None = float(np.quantile(held_out, FLAGGED)) if folds else 0
        coef, biases = svms.fit(C)
        ends = np.cumsum([block.shape[1] for block in svms.blocks.values()])
        self.coef_ = dict(zip(svms.blocks, np.split(storage.rounded(coef), ends[:-1]), strict=True))
        self.intercept_ = biases + shift

    def _choose_cuts(
        self, svms: Svms, folds: list[np.ndarray], marks: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """C is raised for as long as that helps the held-out documents."""
        best_f1 = -np.inf
        for C in _CS_FOR_SEVERAL if self.C == "auto" else [float(self.C)]:
            margins = svms.held_out(folds, C)
            cuts, f1 = calibration.fit_cuts(margins, marks)
            if f1 < best_f1:
                break
            best_f1, best = f1, (C, margins, -cuts)
        return best

    def __sklearn_clone__(self) -> Self:
        """Folds share the encoder, and with it what it has encoded."""
        return type(self)(**self.get_params(deep=False))


def load_model(path: str | os.PathLike, encoder: Encoder | None = None) -> TextClassifier:
    """Open a saved `TextClassifier`. If its encoder was a function, give that again."""
    return storage.load(TextClassifier(encoder), path)
