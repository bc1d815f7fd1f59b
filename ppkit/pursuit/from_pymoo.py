"""Any of pymoo's algorithms as a search."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ppkit.pursuit.box import BoxSpace
from ppkit.pursuit.searches import TimedSwarm
from ppkit.swarms import Generation


@dataclass(eq=False)
class from_pymoo:
    """`search=from_pymoo(NSGA2(pop_size=21))`. It maximises the index if it has one objective."""

    algorithm: Any

    def __post_init__(self) -> None:
        if isinstance(self.algorithm, type):
            self.algorithm = self.algorithm()

    def __call__(self, swarm: TimedSwarm) -> Iterator[Generation]:
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        shape = swarm.n_directions, swarm.space.size
        single = ".soo." in type(self.algorithm).__module__

        def positions(variables: np.ndarray) -> np.ndarray:
            return swarm.space.confine(np.array(variables, float).reshape(-1, *shape))

        class Pursuit(Problem):  # pymoo minimises
            def _evaluate(self, variables: np.ndarray, out: dict, **_: object) -> None:
                x = positions(variables)
                out["F"] = -swarm.score(x) if single else swarm.objectives(x) * (-1, 1)

        low = 0 if isinstance(swarm.space, BoxSpace) else -1
        problem = Pursuit(n_var=int(np.prod(shape)), n_obj=1 if single else 2, xl=low, xu=1)
        algorithm = deepcopy(self.algorithm)
        algorithm.setup(problem, seed=int(swarm.rng.integers(2**31)), termination=NoTermination())
        while algorithm.has_next():
            algorithm.next()
            leaders = positions(algorithm.opt.get("X"))
            best = leaders[0] if single else None
            yield Generation(leaders, best)  # type: ignore[arg-type]
