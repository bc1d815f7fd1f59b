"""How good a front is. Both measures scale the objectives to the range of a reference front."""

import numpy as np
from scipy.spatial.distance import cdist

from ppkit.swarms import non_dominated


def hypervolume_ratio(front: np.ndarray, exact: np.ndarray) -> float:
    """A front's hypervolume over the exact front's, from 10% beyond the latter's worst corner."""

    def volume(points: np.ndarray) -> float:
        f1, f2 = _scaled(points[non_dominated(points)], exact).T
        return -np.diff(np.append(1.1, np.minimum(f2, 1.1))) @ np.maximum(f1 + 0.1, 0)

    return float(volume(front) / volume(exact))


def igd(front: np.ndarray, exact: np.ndarray) -> float:
    """Inverted generational distance: how far it is, on average, from the exact front to this."""
    points = _scaled(exact[non_dominated(exact)], exact)
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    evenly_spaced = points[np.searchsorted(along, np.linspace(0, along[-1], 200))]
    return float(cdist(evenly_spaced, _scaled(front, exact)).min(axis=1).mean())


def _scaled(points: np.ndarray, exact: np.ndarray | None) -> np.ndarray:
    if exact is None:
        raise ValueError("an exact front is known only for one direction in the ridge space")
    span = np.ptp(exact, axis=0)
    return (points - exact.min(axis=0)) / np.where(span > 0, span, 1)
