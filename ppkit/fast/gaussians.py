"""Any mix of Gaussians as one table of short straight pieces, found by a float's leading bits.

The table is as exact as float32, and ten widths cost the time and memory of one.
"""

from collections.abc import Sequence

import numpy as np

from ppkit.fast import compiled

_SHIFT = np.int32(13)  # a float32 without its last 13 bits numbers 1,024 pieces per octave


def plain_gaussians(distances: np.ndarray, sigmas: Sequence[float]) -> np.ndarray:
    """exp(−d² / 2σ²) − 1 of squared distances, for each σ."""
    return np.array([np.expm1(-distances / (2 * sigma**2)) for sigma in sigmas])


class GaussianTable:
    """For each σ, the intercept and slope of each piece. The first piece reaches down to zero."""

    def __init__(self, sigmas: Sequence[float], farthest: float):
        ends = np.array([min(sigmas) ** 2 / 1024, farthest]).astype(np.float32)
        self.first, last = ends.view(np.int32) >> _SHIFT
        numbers = np.arange(self.first, max(self.first, last) + 3, dtype=np.int32)
        knots = (numbers << _SHIFT).view(np.float32).astype(float)
        knots[0] = 0
        values = plain_gaussians(knots, sigmas)
        slopes = np.diff(values) / np.diff(knots)
        self.lines = np.stack([values[:, :-1] - slopes * knots[:-1], slopes], axis=2)

    def add_to(self, K: np.ndarray, distances: np.ndarray, theta: np.ndarray) -> None:
        """K += Σ θₘKₘ."""
        lines = np.tensordot(theta, self.lines, 1).astype(np.float32)
        _add_lines(K.ravel(), distances.ravel(), self.first, lines)

    def forms(self, distances: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """uᵀKₘu and vᵀKₘv, as two rows."""
        sums = np.zeros((self.lines.shape[1], 2, 2))
        _sum_by_piece(sums, distances, self.first, u, v)
        return 2 * sums.reshape(-1, 2).T @ self.lines.reshape(len(self.lines), -1).T


@compiled
def _add_lines(K: np.ndarray, distances: np.ndarray, first: int, lines: np.ndarray) -> None:
    bits = distances.view(np.int32)
    for i in range(len(K)):
        piece = np.uint64(max((bits[i] >> _SHIFT) - first, 0))
        K[i] += lines[piece, 0] + lines[piece, 1] * distances[i]


@compiled
def _sum_by_piece(
    sums: np.ndarray, distances: np.ndarray, first: int, u: np.ndarray, v: np.ndarray
) -> None:
    """Over the pairs i > j in each piece: Σuᵢuⱼ, Σvᵢvⱼ, and the same times the distance."""
    for i in range(len(u)):
        ui, vi, row, row_bits = u[i], v[i], distances[i], distances[i].view(np.int32)
        if ui != 0 or vi != 0:
            for j in range(i):
                piece = np.uint64(max((row_bits[j] >> _SHIFT) - first, 0))
                of_u, of_v, distance = ui * u[j], vi * v[j], row[j]
                sums[piece, 0, 0] += of_u
                sums[piece, 0, 1] += of_v
                sums[piece, 1, 0] += of_u * distance
                sums[piece, 1, 1] += of_v * distance
