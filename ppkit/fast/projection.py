"""A whole swarm's class centres and scatter, in one pass over a sparse matrix.

Only the box space imports this, since it leans on Numba's internals.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.types import Array
from numba.extending import intrinsic
from scipy import sparse

from ppkit.fast import compiled

_LANES = 24  # particles scored in one pass: three 256-bit vectors

# Centres (particles, directions, classes), scatter, and a function for one particle's points.
Projected = tuple[np.ndarray, np.ndarray, Callable[[int], np.ndarray]]


def plain_project(X: sparse.csr_matrix, codes: np.ndarray, positions: np.ndarray) -> Projected:
    Z = np.array([X @ directions.T for directions in positions])
    centres = np.stack([Z[:, codes == c].mean(axis=1) for c in range(codes.max() + 1)], axis=1)
    residuals = Z - centres[:, codes]
    return centres.mT, residuals.mT @ residuals, Z.__getitem__


class Projector:
    """`plain_project` for one matrix, in float32, with the particles along the fast axis."""

    def __init__(self, X: sparse.csr_matrix, codes: np.ndarray):
        X = sparse.csr_matrix(X)
        if X.shape[0] != len(codes):
            raise ValueError(f"there are {X.shape[0]} documents, but {len(codes)} labels")
        if not np.abs(X.data).max(initial=0) <= 1e30:
            raise ValueError("space='box' works in float32, so it needs finite values under 1e30")
        self._rows = X.indptr.astype(np.int64), X.indices.astype(np.uint32), X.data.astype("f4")
        self._codes, self._sizes = codes, np.bincount(codes)
        self._table = _aligned_zeros(X.shape[1], _LANES)

    def __call__(self, positions: np.ndarray) -> Projected:
        p, k, _ = positions.shape
        passes = -(-p // _LANES)
        Z = np.empty((passes, k, len(self._codes), _LANES), np.float32)
        centres = np.zeros((passes, k, len(self._sizes), _LANES))
        scatter = np.zeros((passes, k, k, _LANES))
        for i in range(passes):
            _project(self._rows, self._table, positions[i * _LANES : (i + 1) * _LANES], Z[i])
            _accumulate(Z[i], self._codes, self._sizes, centres[i], scatter[i])
        centres, scatter = (
            a.transpose(0, 3, 1, 2).reshape(-1, *a.shape[1:3])[:p] for a in (centres, scatter)
        )
        return centres, scatter, lambda i: Z[i // _LANES, :, :, i % _LANES].T.astype(float)


def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Float32 zeros placed so that no vector straddles two cache lines."""
    memory = np.zeros(rows * columns + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@intrinsic
def _weighted_sum(_: object, out: Array, table: Array, rows: Array, factors: Array) -> tuple:
    """out = Σ factors[i] · table[rows[i]], in vector registers.

    Written as a plain loop, one so short would be unrolled to scalars and run three times slower.
    """

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: tuple) -> None:
        out, table, rows, factors = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, args, strict=True)
        )
        vector, whole = ir.VectorType(ir.FloatType(), 8), ir.IntType(64)

        def part(floats: ir.Value, number: int) -> ir.Value:
            return builder.gep(builder.bitcast(floats, vector.as_pointer()), [whole(number)])

        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_LANES // 8)]
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(rows.data, [loop.index])), whole)
            lanes = builder.gep(table.data, [builder.mul(row, whole(_LANES))])
            factor = builder.load(builder.gep(factors.data, [loop.index]))
            first = builder.insert_element(vector(None), factor, whole(0))
            spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 8)(None))
            for number, total in enumerate(totals):
                term = builder.fmul(spread, builder.load(part(lanes, number), align=4))
                builder.store(builder.fadd(builder.load(total), term), total)
        for number, total in enumerate(totals):
            builder.store(builder.load(total), part(out.data, number), align=4)

    return types.void(out, table, rows, factors), build


@compiled
def _project(matrix: tuple, table: np.ndarray, positions: np.ndarray, Z: np.ndarray) -> None:
    """Z[direction, document, particle], in one pass over the matrix for each direction."""
    starts, terms, values = matrix
    for axis in range(positions.shape[1]):
        for first in range(0, len(table), 128):  # put the particles along the fast axis
            block = table[first : first + 128]
            for particle in range(len(positions)):
                weights = positions[particle, axis, first : first + 128]
                for term in range(len(weights)):
                    block[term, particle] = weights[term]
        for i in range(len(starts) - 1):
            entries = slice(starts[i], starts[i + 1])
            _weighted_sum(Z[axis, i], table, terms[entries], values[entries])  # type: ignore[call-arg]


@compiled
def _accumulate(
    Z: np.ndarray, codes: np.ndarray, sizes: np.ndarray, centres: np.ndarray, scatter: np.ndarray
) -> None:
    """Each particle's class centres and within-class scatter, summed in float64."""
    k, n, lanes = Z.shape
    for a in range(k):
        for i in range(n):
            point, centre = Z[a, i], centres[a, codes[i]]
            for lane in range(lanes):
                centre[lane] += point[lane]
        for code in range(len(sizes)):
            for lane in range(lanes):
                centres[a, code, lane] /= sizes[code]
        for b in range(a + 1):
            total = scatter[a, b]
            for i in range(n):
                za, ma, zb, mb = Z[a, i], centres[a, codes[i]], Z[b, i], centres[b, codes[i]]
                for lane in range(lanes):
                    total[lane] += (za[lane] - ma[lane]) * (zb[lane] - mb[lane])
            for lane in range(lanes):
                scatter[b, a, lane] = total[lane]
