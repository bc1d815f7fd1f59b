"""What a search may ask of the space in which its particles live."""

from typing import Protocol

import numpy as np

from ppkit.pursuit.indices import Moments


class Space(Protocol):
    """Positions have the shape (particles, directions, coordinates)."""

    speed_limits: tuple[float, float]
    reach: float  # the range of one coordinate, which sizes random steps

    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        """Random positions."""

    def confine(self, positions: np.ndarray) -> np.ndarray:
        """Bring moved positions back into the space, perhaps in place."""

    def align(self, leaders: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Each leader in the form, of those that project alike, nearest to its particle."""

    def moments(self, positions: np.ndarray) -> Moments:
        """What an index needs."""

    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        """f₁ and f₂ of each particle, (particles, 2)."""

    def directions(self, position: np.ndarray) -> np.ndarray:
        """One particle's directions in term space, (directions, terms)."""
