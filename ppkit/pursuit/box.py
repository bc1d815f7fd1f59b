"""The paper's box, with what the rival searches and the estimator ask of any space."""

import numpy as np

from ppkit.swarms import Box


class BoxSpace(Box):
    reach = 1.0  # the range of one coordinate, which sizes random steps

    @property
    def rank(self) -> int:
        """The most directions that are worth searching."""
        return self.size

    def align(self, leaders: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """In the box no two positions stand for one view, so no leader needs turning."""
        return leaders

    def directions(self, position: np.ndarray) -> np.ndarray:
        return position.astype(float)

    def exact_front(self) -> None:
        """None is known."""
