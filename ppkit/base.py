"""What the estimators share: their checks, their tags, and labels as numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets


class UnsuitableError(ValueError):
    """This method cannot take these documents, though another may. A comparison passes over it."""


class OnMatrices(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


class OnTexts(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def check_choice(name: str, value: object, allowed: Collection) -> None:
    if value not in list(allowed):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def class_codes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each document's number among them."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("at least two classes are needed; got one class")
    return classes, codes


def class_sums(X: Any, codes: np.ndarray) -> np.ndarray:
    """The sum of each class's rows, as a dense (classes, columns)."""
    sums = sparse.csr_matrix((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ X
    return sums.toarray() if sparse.issparse(sums) else sums


def class_means(X: Any, codes: np.ndarray) -> Any:
    """The mean of each class's rows; sparse if X is."""
    return sparse.csr_matrix((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes))))) @ X
