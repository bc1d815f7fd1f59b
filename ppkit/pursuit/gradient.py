"""Gradient ascent on an index, over the frames of the ridge space."""

from collections.abc import Iterator

import numpy as np

from ppkit.pursuit.indices import pairwise, pairwise_slope
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.swarms import Generation, Swarm

STARTS = 32  # the pairwise index has a local optimum for each arrangement of the classes
_MOST_STEPS = 100
_NUDGE = 1e-6


def ascend(swarm: Swarm, frames: np.ndarray) -> Iterator[Generation]:
    """Climb from all the frames at once, and yield the best after each step."""
    space = swarm.space
    assert isinstance(space, RidgeSpace)
    scores = swarm.score(frames)
    yield Generation(frames, frames[scores.argmax()].copy(), float(scores.max()))
    slopes = _slopes(swarm, space, frames)
    rates = 0.1 / np.sqrt(_dot(slopes, slopes) + 1e-300)
    for _ in range(_MOST_STEPS - 1):
        moves = rates * slopes
        if _dot(moves, moves).max() < 1e-10:
            return
        trials = space.confine(frames + moves)
        trial_scores, trial_slopes = swarm.score(trials), _slopes(swarm, space, trials)
        better = trial_scores > scores
        # Barzilai and Borwein's step, at most a radian long.
        bend = np.abs(_dot(moves, slopes - trial_slopes)) + 1e-300
        longest = 1 / np.sqrt(_dot(trial_slopes, trial_slopes) + 1e-300)
        secant = np.minimum(_dot(moves, moves) / bend, longest)
        rates = np.where(better[:, None, None], secant, rates / 4)
        frames[better], slopes[better] = trials[better], trial_slopes[better]
        scores[better] = trial_scores[better]
        yield Generation(frames, frames[scores.argmax()].copy(), float(scores.max()))


def _slopes(swarm: Swarm, space: RidgeSpace, frames: np.ndarray) -> np.ndarray:
    if swarm.index is pairwise:
        raw = pairwise_slope(space.moments(frames)) @ space.centres.T
        return raw - raw @ frames.mT @ frames
    nudges = _NUDGE * np.eye(frames[0].size).reshape(-1, *frames.shape[1:])
    with np.errstate(invalid="ignore"):
        rises = [
            swarm.score(space.confine(frame + nudges)) - swarm.score(space.confine(frame - nudges))
            for frame in frames
        ]
    return np.nan_to_num(rises, posinf=0, neginf=0).reshape(frames.shape) / (2 * _NUDGE)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("pkm,pkm->p", a, b)[:, None, None]
