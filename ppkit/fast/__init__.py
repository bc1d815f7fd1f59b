"""Every vector and bit trick, each beside a plain twin that says what it computes.

A reader may skip this folder, or read only the `plain_` functions; tests hold each trick to them.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController


def compiled(function: Callable | None = None, **options: object) -> Any:
    """`numba.njit`, cached on disk wherever some folder can be written."""
    if function is None:
        return partial(compiled, **options)  # type: ignore[arg-type]
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)
    except RuntimeError:
        return jit()


def raw_arrays(matrix: sparse.spmatrix) -> tuple:
    """A CSR or CSC matrix for compiled code. Unsigned indices need no check for wrapping round."""
    return matrix.indptr, matrix.indices.view(f"u{matrix.indices.itemsize}"), matrix.data


def copy_rows(target: np.ndarray, source: np.ndarray, chosen: np.ndarray) -> None:
    """`target[chosen] = source[chosen]`, which would copy each row twice."""
    for row in np.flatnonzero(chosen).tolist():
        target[row] = source[row]


def batches(rows: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(start, start + size) for start in range(0, rows, size))


@contextmanager
def one_thread() -> Iterator[None]:
    """A context in which BLAS is serial.

    Our products are too thin to gain from threads, parallel folds would fight over them, and their
    number would change the rounding. The limit holds for the whole process, so the first to enter
    sets it, and the last to leave puts back the user's own.
    """
    global _inside
    with _DOOR:
        if not _inside:
            _LIMIT.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _inside += 1
    try:
        yield
    finally:
        with _DOOR:
            _inside -= 1
            if not _inside:
                _LIMIT.close()


_inside, _DOOR, _LIMIT = 0, threading.Lock(), ExitStack()
_thread_pools = cache(ThreadpoolController)
