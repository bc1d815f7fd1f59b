"""What the estimators share: their checks, their tags, and labels as numbers."""

from collections.abc import Collection, Iterable
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_X_y

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix  # a row for each document
Labels: TypeAlias = np.ndarray  # one for each document
Seed: TypeAlias = int | list[int] | np.random.RandomState | None
ClassWeight: TypeAlias = str | dict | None


class UnsuitableError(ValueError):
    """This method cannot take these documents, though another may. A comparison passes over it."""


class OnMatrices(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def check_choice(name: str, value: object, allowed: Collection) -> None:
    if value not in list(allowed):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def checked(X: Any, y: Any) -> tuple[Matrix, Any]:
    """A matrix of floats, and its labels, which may be None."""
    X = check_array(X, "csr", dtype=float, ensure_min_samples=2)
    return (X, y) if y is None else check_X_y(X, y, "csr")


def settings_of(model: BaseEstimator, kind: type) -> dict[str, Any]:
    """The settings that `kind` has. A subclass's `get_params` may name fewer, or others."""
    return {field.name: getattr(model, field.name) for field in fields(kind)}


def seed_of(random_state: Seed) -> int | list[int] | None:
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31)
    return random_state


def are_lists(y: Any) -> bool:
    """Has each document a list of labels, rather than one label or a row of a 0/1 matrix?"""
    if getattr(y, "ndim", 1) != 1 or not len(y):
        return False
    rows = [row for row in y if isinstance(row, list | tuple | set | frozenset | np.ndarray)]
    if len(rows) < len(y):
        return False
    is_matrix = len(set(map(len, rows))) == 1 and all(set(row) <= {0, 1} for row in rows)
    return not is_matrix or not len(rows[0])


def as_lists(rows: Iterable[list]) -> Labels:
    """An array that holds a list for each document, even if they are all as long."""
    return np.fromiter(rows, dtype=object)


def rarest_labels(marks: np.ndarray) -> np.ndarray:
    """The column of each row's rarest mark, or one past the last if it has none."""
    sizes = np.where(marks, marks.sum(axis=0), len(marks) + 1)
    return np.where(marks.any(axis=1), sizes.argmin(axis=1), marks.shape[1])


def class_codes(y: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each document's number among them."""
    if y.dtype == object and any(label is None or label != label for label in y):
        raise ValueError("some documents have no label; leave them out")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("at least two classes are needed; got one class")
    return classes, codes


def class_means(X: Matrix, codes: np.ndarray) -> Matrix:
    """The mean of each class's rows; sparse if X is."""
    return sparse.csr_matrix((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes))))) @ X
