"""Chaotic maps, and the streams of numbers that feed the swarms."""

import math
from collections.abc import Callable

import numpy as np

from ppkit.fast import compiled
from ppkit.fast.numbers import cos_2pi, xoshiro

V, A, R = 400, 12.6695, 3  # the paper's constants

# stream(rows, columns) gives float32 numbers in [0, 1]. Down a column they follow one orbit.
Stream = Callable[[int, int], np.ndarray]
Map = Callable[[np.ndarray], np.ndarray]  # from [0, 1] to [0, 1]

MAPS: dict[str, Map] = {
    "logistic": lambda x: 4 * x * (1 - x),
    "tent": lambda x: 1 - np.abs(2 * x - 1),
    "chebyshev": lambda x: (np.cos(4 * np.arccos(2 * x - 1)) + 1) / 2,
}
_ORBITS = 1000  # run side by side, since one orbit's steps must wait for each other
_WARM_UP = 32  # steps to reach the attractor


@compiled
def _step(x: float, y: float, v: float, a: float, damping: float) -> tuple[float, float]:
    y = cos_2pi(x) + damping * y  # eq. 2
    x = x + v + a * y  # eq. 1,
    return x - np.floor(x), y  # modulo 1


def zaslavskii(
    n: int, x0: float = 0.1, y0: float = 0.1, *, v: float = V, a: float = A, r: float = R
) -> tuple[np.ndarray, np.ndarray]:
    """Arrays x, y of the n states after the start (eq. 1, 2)."""
    if n < 0 or not np.isfinite([x0, y0]).all():
        raise ValueError(f"n must not be negative, and the start finite; got {n}, ({x0}, {y0})")
    return _orbit(n, float(x0 % 1), float(y0), _constants(v, a, r))


def _constants(v: float, a: float, r: float) -> tuple[float, float, float]:
    if not np.isfinite([v, a, r]).all() or r < 0:
        raise ValueError(f"the map needs finite v and a, and r ≥ 0; got v={v}, a={a}, r={r}")
    return float(v % 1), float(a), math.exp(-r)


@compiled
def _orbit(n: int, x: float, y: float, constants: tuple) -> tuple[np.ndarray, np.ndarray]:
    xs, ys = np.empty(n), np.empty(n)
    for i in range(n):
        xs[i], ys[i] = x, y = _step(x, y, *constants)
    return xs, ys


def lyapunov(v: float = V, a: float = A, r: float = R) -> float:
    """How fast neighbouring orbits part, per step. The map is chaotic where this is positive."""
    dx, dy, total = 0.6, 0.8, 0.0
    states = zaslavskii(2200, v=v, a=a, r=r)[0][200:]
    for slope in (-2 * np.pi * np.sin(2 * np.pi * states)).tolist():
        dy = slope * dx + math.exp(-r) * dy
        dx = dx + a * dy
        size = math.hypot(dx, dy)
        dx, dy, total = dx / size, dy / size, total + math.log(size)
    return total / len(states)


@compiled
def _fill(out: np.ndarray, x: np.ndarray, y: np.ndarray, constants: tuple) -> None:
    for start in range(0, out.shape[1], len(x)):
        for row in range(len(out)):
            target = out[row, start : start + len(x)]
            for i in range(len(target)):
                x[i], y[i] = _step(x[i], y[i], *constants)
                target[i] = x[i]


def chaotic_stream(rng: np.random.Generator, v: float = V, a: float = A, r: float = R) -> Stream:
    """Values of x from the Zaslavskii map."""
    constants = _constants(v, a, r)
    x, y = rng.random(_ORBITS), rng.random(_ORBITS)  # in float32, orbits fall into short cycles

    def draw(rows: int, columns: int) -> np.ndarray:
        out = np.empty((rows, columns), np.float32)
        _fill(out, x, y, constants)
        return out

    draw(_WARM_UP, _ORBITS)
    return draw


def map_stream(rng: np.random.Generator, step: Map) -> Stream:
    """Values from a map of one variable.

    Rounding ends the tent map's orbits at 0 within 60 steps, and others' sooner or later. So
    each state is nudged, by far less than the numbers can show.
    """
    x = rng.random(_ORBITS)
    try:
        step(x)
    except (TypeError, ValueError):  # it was written for one number
        step = np.vectorize(step, otypes=[float])

    def draw(rows: int, columns: int) -> np.ndarray:
        out = np.empty((rows, columns), np.float32)
        for start in range(0, columns, _ORBITS):
            states = x[: columns - start]
            for row in out:
                states[:] = step(states)
                if not (np.abs(states - 0.5) <= 0.5 + 1e-9).all():
                    raise ValueError("chaos must map numbers in [0, 1] to numbers in [0, 1]")
                states += 1e-11 * (rng.random(len(states)) - states)
                row[start : start + _ORBITS] = states.clip(0, 1, out=states)
        return out

    draw(_WARM_UP, _ORBITS)
    return draw


def uniform_stream(rng: np.random.Generator) -> Stream:
    """Ordinary random numbers. NumPy's own would take half of a swarm's time."""
    state = rng.integers(1, 2**32, (4, _ORBITS), np.uint32)

    def draw(rows: int, columns: int) -> np.ndarray:
        out = np.empty(rows * columns, np.float32)
        xoshiro(*state, out)
        return out.reshape(rows, columns)

    return draw


def shuffled(stream: Stream, rng: np.random.Generator) -> Stream:
    """The control for chaos: each draw's own numbers, in random order."""

    def draw(rows: int, columns: int) -> np.ndarray:
        numbers = stream(rows, columns)
        rng.shuffle(numbers.reshape(-1))
        return numbers

    return draw
