"""The archive of non-dominated positions (§3.2). f₁ is maximised, and f₂ minimised."""

from typing import NamedTuple

import numpy as np

from ppkit.base import UnsuitableError
from ppkit.fast import compiled

CAPACITY = 100


class Archive(NamedTuple):
    """Members in order of falling f₁."""

    positions: tuple[np.ndarray, ...] = ()
    objectives: np.ndarray = np.empty((0, 2))
    scores: np.ndarray = np.empty(0)

    def admit(
        self,
        positions: np.ndarray,
        objectives: np.ndarray,
        scores: np.ndarray,
        capacity: int = CAPACITY,
    ) -> "Archive":
        """The archive after these candidates. Of equal points, the earliest stays."""
        old = len(self.positions)
        objectives = np.vstack([self.objectives, objectives])
        scores = np.append(self.scores, scores)
        kept = non_dominated(objectives)
        if len(kept) > capacity:
            kept = kept[_least_crowded(objectives[kept], capacity)]
        members = [self.positions[i] if i < old else positions[i - old].copy() for i in kept]
        return Archive(tuple(members), objectives[kept], scores[kept])

    def best(self, count: int) -> np.ndarray:
        """The directions of the members with the best scores: the paper's "K-a" (§3.1.4)."""
        if len(self.positions) < count:
            raise UnsuitableError(
                f"from_archive needs {count} members, but the archive holds "
                f"{len(self.positions)}; lower n_components or raise n_generations"
            )
        ranked = np.argsort(-self.scores, kind="stable")[:count]
        return np.vstack([self.positions[i] for i in ranked])


def dominates(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    gains = (first - second) * (1, -1)
    return (gains >= 0).all(axis=-1) & (gains > 0).any(axis=-1)


def non_dominated(objectives: np.ndarray) -> np.ndarray:
    order = np.lexsort((objectives[:, 1], -objectives[:, 0]))
    f2 = objectives[order, 1]
    return order[f2 < np.append(np.inf, np.minimum.accumulate(f2)[:-1])]


@compiled
def _least_crowded(front: np.ndarray, capacity: int) -> np.ndarray:
    """Drop the member with the least crowding distance, one at a time; the two ends stay."""
    kept = np.arange(len(front))
    range1, range2 = front[0, 0] - front[-1, 0], front[0, 1] - front[-1, 1]
    for size in range(len(front), capacity, -1):
        least, crowded = np.inf, 1
        for i in range(1, size - 1):
            before, after = kept[i - 1], kept[i + 1]
            room = (front[before, 0] - front[after, 0]) / range1
            room += (front[before, 1] - front[after, 1]) / range2
            if room < least:
                least, crowded = room, i
        for i in range(crowded, size - 1):
            kept[i] = kept[i + 1]
    return kept[:capacity]


def hypervolume_ratio(front: np.ndarray, exact: np.ndarray) -> float:
    """A front's hypervolume over the exact front's, from 10% beyond the latter's worst corner."""
    low, span = exact.min(axis=0), np.maximum(np.ptp(exact, axis=0), 1e-300)

    def volume(points: np.ndarray) -> float:
        f1, f2 = ((points[non_dominated(points)] - low) / span).T
        return -np.diff(np.append(1.1, np.minimum(f2, 1.1))) @ np.maximum(f1 + 0.1, 0)

    return float(volume(front) / volume(exact))
