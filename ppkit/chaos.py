"""Zaslavskii's chaotic map (paper 1, eq. 1 and 2), and the numbers that it gives a swarm.

    >>> zaslavskii(2)[0].round(4)
    array([0.4129, 0.1065])

Notebook 02 explains it.
"""

import math

import numpy as np

from ppkit.fast import compiled
from ppkit.fast.numbers import cos_2pi
from ppkit.fast.streams import ORBITS, Stream, side_by_side, warmed_up

V, A, R = 400, 12.6695, 3  # the paper's constants

Constants = tuple[float, float, float]  # v, a and exp(−r)


@compiled
def step(x: float, y: float, constants: Constants) -> tuple[float, float]:
    """The next state: x is a place on a circle of length 1, and y a speed."""
    v, a, damping = constants
    y = cos_2pi(x) + damping * y  # eq. 2
    x = x + v + a * y  # eq. 1,
    return x - np.floor(x), y  # modulo 1


def zaslavskii(
    n: int, x0: float = 0.1, y0: float = 0.1, *, v: float = V, a: float = A, r: float = R
) -> tuple[np.ndarray, np.ndarray]:
    """Arrays x, y of the n states after the start."""
    if n < 0 or not np.isfinite([x0, y0]).all():
        raise ValueError(f"n must not be negative, and the start finite; got {n}, ({x0}, {y0})")
    return _orbit(n, float(x0 % 1), float(y0), _constants(v, a, r))


def lyapunov(v: float = V, a: float = A, r: float = R) -> float:
    """The logarithm of how fast neighbouring orbits part in a step. Chaos makes it positive."""
    dx, dy, total = 0.6, 0.8, 0.0  # a small gap between two orbits, kept at unit length
    states = zaslavskii(2200, v=v, a=a, r=r)[0][200:]
    for slope in (-2 * np.pi * np.sin(2 * np.pi * states)).tolist():
        dy = slope * dx + math.exp(-r) * dy  # the derivative of eq. 2,
        dx = dx + a * dy  # and of eq. 1
        growth = math.hypot(dx, dy)
        dx, dy = dx / growth, dy / growth
        total += math.log(growth)
    return total / len(states)


def chaotic_stream(rng: np.random.Generator, v: float = V, a: float = A, r: float = R) -> Stream:
    """A function of (rows, columns) that gives fresh values of x: the CM₁ and CM₂ of eq. 3.

    For speed, a thousand orbits with random starts take each `step` side by side.
    """
    constants = _constants(v, a, r)
    x, y = rng.random(ORBITS), rng.random(ORBITS)
    return warmed_up(lambda out: _fill(out, x, y, constants))


def _constants(v: float, a: float, r: float) -> Constants:
    if not np.isfinite([v, a, r]).all() or r < 0:
        raise ValueError(f"the chaotic map needs finite v and a, and r ≥ 0; got {v=}, {a=}, {r=}")
    return float(v % 1), float(a), math.exp(-r)  # the whole part of v is lost modulo 1


@compiled
def _orbit(n: int, x: float, y: float, constants: Constants) -> tuple[np.ndarray, np.ndarray]:
    xs, ys = np.empty(n), np.empty(n)
    for i in range(n):
        x, y = step(x, y, constants)
        xs[i], ys[i] = x, y
    return xs, ys


@compiled
def _fill(out: np.ndarray, x: np.ndarray, y: np.ndarray, constants: Constants) -> None:
    side_by_side(step, out, x, y, constants)
