"""Every vector and bit trick, each beside a plain twin that says what it computes.

A reader may skip this folder, or read only the `plain_` functions; tests hold each trick to them.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from threadpoolctl import ThreadpoolController


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`, cached on disk wherever some folder can be written."""
    if function is None:
        return partial(compiled, **options)
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)
    except RuntimeError:
        return jit()


def raw_arrays(matrix: Any) -> tuple:
    """A CSR or CSC matrix for compiled code. Unsigned indices need no check for wrapping round."""
    return matrix.indptr, matrix.indices.view(f"u{matrix.indices.itemsize}"), matrix.data


def one_thread() -> Any:
    """A context in which BLAS is serial.

    Our products are too thin to gain from threads, parallel folds would fight over them, and their
    number would change the rounding.
    """
    return _thread_pools().limit(limits=1)


_thread_pools = cache(ThreadpoolController)
