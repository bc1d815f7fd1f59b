"""Chaotic maps other than the paper's, and the control for any of them."""

from collections.abc import Callable

import numpy as np

from ppkit.fast.streams import ORBITS, Stream, warmed_up

ChaoticMap = Callable[[np.ndarray], np.ndarray]  # from [0, 1] to [0, 1]

CHAOTIC_MAPS: dict[str, ChaoticMap] = {
    "logistic": lambda x: 4 * x * (1 - x),
    "tent": lambda x: 1 - np.abs(2 * x - 1),
    "chebyshev": lambda x: (np.cos(4 * np.arccos(2 * x - 1)) + 1) / 2,
}


def stream_of(step: ChaoticMap, rng: np.random.Generator) -> Stream:
    """Values from a chaotic map of one variable.

    Rounding ends the tent's orbits at 0 within 60 steps, and others' sooner or later. So each
    state is nudged, by far less than the numbers can show.
    """
    x = rng.random(ORBITS)
    try:
        step(x)
    except (TypeError, ValueError):  # it was written for one number
        step = np.vectorize(step, otypes=[float])

    def fill(out: np.ndarray) -> None:
        for start in range(0, out.shape[1], ORBITS):
            states = x[: out.shape[1] - start]
            for row in out:
                states[:] = step(states)
                if not (np.abs(states - 0.5) <= 0.5 + 1e-9).all():
                    raise ValueError("chaos must take numbers in [0, 1] to numbers in [0, 1]")
                states += 1e-11 * (rng.random(len(states)) - states)
                row[start : start + ORBITS] = states.clip(0, 1, out=states)

    return warmed_up(fill)


def shuffled(stream: Stream, rng: np.random.Generator) -> Stream:
    """The control for chaos: each draw's own numbers, in random order."""

    def draw(rows: int, columns: int) -> np.ndarray:
        numbers = stream(rows, columns)
        rng.shuffle(numbers.reshape(-1))
        return numbers

    return draw
