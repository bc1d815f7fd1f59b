"""The Zaslavskii map, and the streams of numbers that feed the swarms."""

import math
from collections.abc import Callable

import numpy as np

from ppkit.compiled import compiled

V, A, R = 400, 12.6695, 3  # the paper's constants

# stream(rows, columns) gives float32 numbers in [0, 1].
Stream = Callable[[int, int], np.ndarray]

_ORBITS = 1000
# The odd coefficients of Chebyshev's approximation to sin(2πs), exact to rounding for |s| ≤ 1/4.
# Unlike a library cosine it vectorises, and gives the same bits on every machine.
_SINE = (
    6.28318530717958,
    -41.34170224039508,
    81.60524927502529,
    -76.70585964739314,
    42.05868830240238,
    -15.094471554054136,
    3.8169967608105932,
    -0.6909330342703184,
)


@compiled
def _advance(
    x: np.ndarray, y: np.ndarray, v: float, a: float, damping: float, out: np.ndarray
) -> None:
    """Step the orbits side by side. Each column of `out` takes successive x of one orbit."""
    for start in range(0, out.shape[1], len(x)):
        for row in range(out.shape[0]):
            target = out[row, start : start + len(x)]
            for i in range(len(target)):
                s = abs(x[i] - 0.5) - 0.25  # cos(2πx) = sin(2πs)
                c, s2 = _SINE, s * s
                s4 = s2 * s2  # Estrin's scheme, whose parts do not wait for each other
                low = c[0] + c[1] * s2 + (c[2] + c[3] * s2) * s4
                high = c[4] + c[5] * s2 + (c[6] + c[7] * s2) * s4
                y[i] = s * (low + high * (s4 * s4)) + damping * y[i]  # eq. 2
            for i in range(len(target)):
                moved = x[i] + v + a * y[i]
                x[i] = target[i] = moved - np.floor(moved)  # eq. 1


def _constants(v: float, a: float, r: float) -> tuple[float, float, float]:
    if not np.isfinite([v, a, r]).all() or r < 0:
        raise ValueError(f"the map needs finite v and a, and r ≥ 0; got v={v}, a={a}, r={r}")
    return float(v % 1), float(a), math.exp(-r)


def zaslavskii(
    n: int, x0: float = 0.1, y0: float = 0.1, *, v: float = V, a: float = A, r: float = R
) -> tuple[np.ndarray, np.ndarray]:
    """Arrays x, y of the n states after the start (eq. 1, 2)."""
    if n < 0 or not np.isfinite([x0, y0]).all():
        raise ValueError(f"n must not be negative, and the start finite; got {n}, ({x0}, {y0})")
    return _orbit(n, float(x0 % 1), float(y0), *_constants(v, a, r))


@compiled
def _orbit(
    n: int, x0: float, y0: float, v: float, a: float, damping: float
) -> tuple[np.ndarray, np.ndarray]:
    x, y, unused = np.full(1, x0), np.full(1, y0), np.empty((1, 1), np.float32)
    xs, ys = np.empty(n), np.empty(n)
    for i in range(n):
        _advance(x, y, v, a, damping, unused)
        xs[i], ys[i] = x[0], y[0]
    return xs, ys


def lyapunov(v: float = V, a: float = A, r: float = R) -> float:
    """How fast neighbouring orbits part, per step. The map is chaotic where this is positive."""
    dx, dy, total = 0.6, 0.8, 0.0
    states = zaslavskii(2200, v=v, a=a, r=r)[0][200:]
    for slope in (-2 * np.pi * np.sin(2 * np.pi * states)).tolist():
        dy = slope * dx + math.exp(-r) * dy
        size = math.hypot(dx := dx + a * dy, dy)
        dx, dy, total = dx / size, dy / size, total + math.log(size)
    return total / len(states)


def chaotic_stream(rng: np.random.Generator, v: float = V, a: float = A, r: float = R) -> Stream:
    """Values of x from a thousand orbits; down each column they are successive states."""
    constants = _constants(v, a, r)
    x, y = rng.random(_ORBITS), rng.random(_ORBITS)  # in float32, orbits fall into short cycles

    def draw(rows: int, columns: int) -> np.ndarray:
        out = np.empty((rows, columns), np.float32)
        _advance(x, y, *constants, out)
        return out

    draw(32, _ORBITS)  # reach the attractor
    return draw


@compiled
def _xoshiro(
    s0: np.ndarray, s1: np.ndarray, s2: np.ndarray, s3: np.ndarray, out: np.ndarray
) -> None:
    """Blackman and Vigna's xoshiro128+, many generators side by side."""
    for start in range(0, len(out), len(s0)):
        target = out[start : start + len(s0)]
        for i in range(len(target)):
            a, b, c, d = s0[i], s1[i], s2[i] ^ s0[i], s3[i] ^ s1[i]
            target[i] = np.float32(np.int32(np.uint32(a + s3[i]) >> 8)) * np.float32(2.0**-24)
            s0[i], s1[i], s2[i], s3[i] = a ^ d, b ^ c, c ^ (b << 9), (d << 11) | (d >> 21)


def uniform_stream(rng: np.random.Generator) -> Stream:
    """Ordinary random numbers. NumPy's own would take half of a swarm's time."""
    state = rng.integers(1, 2**32, (4, _ORBITS), np.uint32)

    def draw(rows: int, columns: int) -> np.ndarray:
        _xoshiro(*state, out := np.empty(rows * columns, np.float32))
        return out.reshape(rows, columns)

    return draw


def shuffled(stream: Stream, rng: np.random.Generator) -> Stream:
    """The control for chaos: each draw's own numbers, in random order."""

    def draw(rows: int, columns: int) -> np.ndarray:
        numbers = stream(rows, columns)
        rng.shuffle(numbers.reshape(-1))
        return numbers

    return draw
