"""How good a front is."""

import numpy as np

from ppkit.swarms import non_dominated


def hypervolume_ratio(front: np.ndarray, exact: np.ndarray) -> float:
    """A front's hypervolume over the exact front's, from 10% beyond the latter's worst corner."""
    low, span = exact.min(axis=0), np.maximum(np.ptp(exact, axis=0), 1e-300)

    def volume(points: np.ndarray) -> float:
        f1, f2 = ((points[non_dominated(points)] - low) / span).T
        return -np.diff(np.append(1.1, np.minimum(f2, 1.1))) @ np.maximum(f1 + 0.1, 0)

    return float(volume(front) / volume(exact))
