"""The search space exactly as printed (§3.3): one coordinate per term, each in [0, 1]."""

import numpy as np
from scipy import sparse

from ppkit.pursuit.indices import Moments, between, within
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.space import Space


class BoxSpace(Space):
    """Nothing is repaired here: velocities too are clipped to [0, 1], and there is no ridge."""

    speed_limits = (0.0, 1.0)
    reach = 1.0

    def __init__(self, data: Centred, codes: np.ndarray):
        from ppkit.fast.projection import Projector

        rows = sparse.csr_matrix(data.X)
        if np.abs(rows.data).max(initial=0) > 1e30:
            raise ValueError("space='box' works in float32, which these values overflow")
        self._project, self._sizes = Projector(rows, codes), np.bincount(codes)
        self.size = self.rank = rows.shape[1]

    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((particles, directions, self.size), np.float32)

    def confine(self, positions: np.ndarray) -> np.ndarray:
        return np.clip(positions, 0, 1, out=positions)

    def moments(self, positions: np.ndarray) -> Moments:
        centres, scatter, points = self._project(positions)
        overall = centres @ self._sizes / self._sizes.sum()
        return Moments(centres - overall[:, :, None], scatter, self._sizes, points)

    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        return np.column_stack([between(moments), within(moments)])

    def directions(self, position: np.ndarray) -> np.ndarray:
        return position.astype(float)
