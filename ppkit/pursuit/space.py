"""Where particles live. Positions have the shape (particles, directions, coordinates)."""

from abc import ABC, abstractmethod

import numpy as np

from ppkit.pursuit.indices import Index, Moments


class Space(ABC):
    """What a search may ask. The methods that are not abstract suit a flat space."""

    speed_limits: tuple[float, float]  # of each coordinate
    reach: float  # the range of one coordinate, which sizes random steps
    size: int  # coordinates in a direction
    rank: int  # the most directions that are worth searching
    centres: np.ndarray | None = None  # the classes' centres, (coordinates, g), if it is whitened

    @abstractmethod
    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        """Random positions."""

    @abstractmethod
    def confine(self, positions: np.ndarray) -> np.ndarray:
        """Bring moved positions back into the space, perhaps in place."""

    @abstractmethod
    def moments(self, positions: np.ndarray) -> Moments:
        """What an index needs."""

    @abstractmethod
    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        """f₁ and f₂ of each particle, (particles, 2)."""

    @abstractmethod
    def directions(self, position: np.ndarray) -> np.ndarray:
        """One particle's directions in term space, (directions, terms)."""

    def align(self, leaders: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Each leader in the form, of those that project alike, nearest to its particle."""
        return leaders

    def carry(self, velocities: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """The velocities with which particles go on from their new positions."""
        return velocities

    def exact(self, index: Index, directions: int) -> np.ndarray | None:
        """The best position, where it has a closed form."""
        return None

    def exact_front(self) -> np.ndarray | None:
        """(f₁, f₂) along the Pareto front of single directions, where it has a closed form."""
        return None

    def turn(self, position: np.ndarray, index: Index) -> np.ndarray:
        """The same view with its best axis first, if the index ignores rotation."""
        return position

    def complete(self, directions: np.ndarray, count: int, index: Index) -> np.ndarray:
        """The final components: `count` of them, with settled signs."""
        return directions
