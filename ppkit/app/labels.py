"""One label for each document, or several: in either form they become a matrix of marks."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import column_or_1d

from ppkit.base import Labels, are_lists, as_lists, class_codes, rarest_labels
from ppkit.text.inputs import Texts


class Targets(NamedTuple):
    form: str  # "one", "lists" or "matrix"
    classes: np.ndarray
    marks: np.ndarray  # (documents, classes), True where the document has the label
    codes: np.ndarray  # the number of each document's class, or of its rarest one

    @classmethod
    def of(cls, y: Any) -> "Targets":
        if are_lists(y):
            binariser = MultiLabelBinarizer()
            form, marks = "lists", binariser.fit_transform({*own} - {""} for own in y) > 0
            classes = np.array(binariser.classes_.tolist())
        elif isinstance(y, list) and len({isinstance(own, list) for own in y}) > 1:
            raise ValueError("give every document a list of labels; it may be empty")
        elif np.ndim(y) == 2 and np.shape(y)[1] > 1:
            matrix = sparse.csr_matrix(y).toarray()
            if not np.isin(matrix, (0, 1)).all():
                raise ValueError("a matrix of labels must hold only 0 and 1")
            form, marks = "matrix", matrix > 0
            classes = np.array(getattr(y, "columns", range(matrix.shape[1])))
        else:
            classes, codes = class_codes(column_or_1d(y))
            return cls("one", classes, codes[:, None] == np.arange(len(classes)), codes)
        if len(classes) < 2 or not marks.any():
            raise ValueError("at least two different labels are needed")
        return cls(form, classes, marks, rarest_labels(marks))


@dataclass(repr=False, eq=False)
class OnLists(BaseEstimator):
    """An estimator that takes a 0/1 matrix of labels, as one that takes and gives lists."""

    estimator: BaseEstimator

    def fit(self, X: Texts, y: Labels) -> Self:
        _, self.classes_, marks, _ = Targets.of(y)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Label .* is present in all training examples")
            self.estimator_ = clone(self.estimator).fit(X, marks.astype(int))
        return self

    def predict(self, X: Texts) -> Labels:
        marks = sparse.csr_matrix(self.estimator_.predict(X)).toarray()
        return as_lists(self.classes_[row > 0].tolist() for row in marks)
