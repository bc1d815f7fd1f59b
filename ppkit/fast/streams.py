"""Streams of numbers for a swarm, made a thousand at a time.

The steps of one orbit must wait for each other. Those of a thousand orbits need not, so the
processor takes several at once.
"""

from collections.abc import Callable

import numpy as np

from ppkit.fast import compiled
from ppkit.fast.numbers import xoshiro

# stream(rows, columns) gives float32 numbers in [0, 1]. Down a column they follow one orbit.
Stream = Callable[[int, int], np.ndarray]

ORBITS = 1000  # their states stay in float64, since in float32 they fall into short cycles
_WARM_UP = 32  # steps to reach the attractor


@compiled(inline="always")
def side_by_side(
    step: Callable, out: np.ndarray, x: np.ndarray, y: np.ndarray, constants: tuple
) -> None:
    """Fill each column of `out` with the next x of one orbit; the columns take orbits in turn."""
    for start in range(0, out.shape[1], len(x)):
        for row in range(len(out)):
            target = out[row, start : start + len(x)]
            for i in range(len(target)):
                x[i], y[i] = step(x[i], y[i], constants)
                target[i] = x[i]


def warmed_up(fill: Callable[[np.ndarray], None]) -> Stream:
    """A stream from a function that fills an array, after the orbits' first steps."""

    def draw(rows: int, columns: int) -> np.ndarray:
        out = np.empty((rows, columns), np.float32)
        fill(out)
        return out

    draw(_WARM_UP, ORBITS)
    return draw


def uniform_stream(rng: np.random.Generator) -> Stream:
    """Ordinary random numbers, like `rng.random`, which would take half of a swarm's time."""
    state = rng.integers(1, 2**32, (4, ORBITS), np.uint32)

    def draw(rows: int, columns: int) -> np.ndarray:
        out = np.empty(rows * columns, np.float32)
        xoshiro(*state, out)
        return out.reshape(rows, columns)

    return draw
