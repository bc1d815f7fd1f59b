"""GMKL's input as named blocks of columns, each of which gets its own kernels."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_array, check_X_y, validate_data

from ppkit.base import Labels, Matrix

Input: TypeAlias = sparse.csr_matrix | np.ndarray | Mapping[str, Matrix]
Columns: TypeAlias = slice | Sequence[int] | Sequence[str] | str

_FORM = {"accept_sparse": "csr", "dtype": float}


def read_blocks(
    model: BaseEstimator, X: Any, y: Any = None, names: list[str] | None = None
) -> tuple[Input, dict[str, Matrix], Labels]:
    """X checked, its blocks, and y checked. After fitting, `names` are the blocks that it needs."""
    if _in_blocks(X):
        if model.blocks is not None and names is None:
            raise ValueError("X is already in blocks, so blocks must be None")
        if not X or set(X) != set(names or X):
            raise ValueError(f"X has the blocks {list(X)}, not {names or 'one or more'}")
        if names is None:
            y = [check_X_y(block, y, **_FORM)[1] for block in X.values()][0]
        blocks = {name: _tidy(check_array(block, **_FORM)) for name, block in X.items()}
        if names is None and not model.precomputed and all(map(_is_a_kernel, blocks.values())):
            raise ValueError(
                "these blocks are square and symmetric; for kernels, set precomputed=True"
            )
        return blocks, blocks, y
    if names is None:
        X, y = validate_data(model, X, y, ensure_min_samples=2, **_FORM)
    else:
        X = validate_data(model, X, reset=False, **_FORM)
    X = _tidy(X)
    blocks = {"": X} if model.blocks is None else _sliced(X, model)
    if names and list(blocks) != names:
        raise ValueError(f"X must be a dict of the blocks {names}")
    return X, blocks, y


def take_rows(X: Any, rows: np.ndarray) -> Any:
    return {name: block[rows] for name, block in X.items()} if _in_blocks(X) else X[rows]


def scale_of(X: Matrix) -> float:
    """1 for rows of unit length, as in the paper; else their r.m.s. distance from their centre."""
    squares = row_norms(X, squared=True)
    if np.allclose(squares[squares > 0], 1, atol=1e-4):
        return 1
    if sparse.issparse(X):
        return np.sqrt(max(squares.mean() - np.square(X.mean(axis=0)).sum(), 0)) or 1
    return np.sqrt(X.var(axis=0).sum()) or 1


def _in_blocks(X: Input) -> bool:
    return isinstance(X, Mapping) and not sparse.issparse(X)  # the DOK format is a dict too


def _is_a_kernel(X: Matrix) -> bool:
    return not sparse.issparse(X) and len(X) == X.shape[1] and np.allclose(X, X.T)


def _tidy(X: sparse.csr_matrix) -> Matrix:
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, copy=True)
        X.sum_duplicates()
    return X


def _sliced(X: Matrix, model: BaseEstimator) -> dict[str, Matrix]:
    blocks, every = model.blocks, np.arange(X.shape[1])
    if not isinstance(blocks, Mapping):
        blocks = {c if isinstance(c, str) else f"block {i}": c for i, c in enumerate(blocks)}
    numbers = {name: i for i, name in enumerate(getattr(model, "feature_names_in_", ()))}

    def places(columns: Columns) -> np.ndarray:
        if isinstance(columns, slice):
            return every[columns]
        return every[[numbers[c] if isinstance(c, str) else c for c in np.atleast_1d(columns)]]

    with suppress(LookupError, TypeError):
        parts = {name: places(columns) for name, columns in blocks.items()}
        if parts and all(map(len, parts.values())):
            return {name: X[:, part] for name, part in parts.items()}
    raise ValueError(
        f"each of blocks must name or number some of the {len(every)} columns: {blocks}"
    )
