"""A guided tour: the cloud turns smoothly through the views that a search visits."""

from typing import Any

import numpy as np

from ppkit.base import Labels, Matrix
from ppkit.lab.player import Film, Layer, Player, Plot
from ppkit.lab.style import BLUE
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.poles import correlations, poles
from ppkit.pursuit.ridge import RidgeSpace

_FRAMES, _POINTS, _STARTS = 180, 1500, 5


def geodesic(start: np.ndarray, end: np.ndarray, steps: int) -> list[np.ndarray]:
    """Frames along the shortest way from one plane to another, with no spin inside the plane."""
    left, cosines, right = np.linalg.svd(start @ end.T)
    angles, near = np.arccos(cosines.clip(max=1))[:, None], left.T @ start
    across = (right @ end - np.cos(angles) * near) / np.maximum(np.sin(angles), 1e-9)
    shares = np.linspace(0, 1, steps + 1)[1:]
    return [left @ (np.cos(t * angles) * near + np.sin(t * angles) * across) for t in shares]


class Tour(Player):
    """Without labels the index is "holes". `settings` are `ProjectionPursuit`'s."""

    def __init__(self, X: Matrix, y: Labels | None = None, **settings: Any):
        usual: dict = {"index": "holes" if y is None else "pairwise", "random_state": 0}
        usual["n_generations"] = 150
        run = ProjectionPursuit(**usual | settings).begin(X, y)
        space = run.swarm.space
        if not isinstance(space, RidgeSpace) or space.size < 3:
            raise ValueError("a tour needs the ridge space, and at least three columns")
        run.swarm.n_directions = 2  # even for two classes
        tries = [list(run) for _ in range(_STARTS)]  # one swarm may stop on a low hill
        best = max(tries, key=lambda states: states[-1].score)
        self.frames = _path([run.swarm.start()[0], *(state.best for state in best)])
        self.index = run.swarm.score(self.frames)

        clouds = (self.frames @ space.points).mT
        self._arrows = list(poles(clouds[-1], X).arrows)
        names = [str(name) for name in getattr(X, "columns", range(X.shape[1]))]
        columns = (
            np.asarray(X)[:, list(map(names.index, self._arrows))] if self._arrows else clouds[-1]
        )
        self._tips = np.array([correlations(cloud, columns).T for cloud in clouds])
        rows = np.sort(np.random.default_rng(0).permutation(X.shape[0])[:_POINTS])
        self._clouds, self._labels = clouds[:, rows], () if y is None else np.asarray(y)[rows]
        super().__init__()

    def make_film(self) -> Film:
        reach = 1.1 * np.quantile(np.abs(self._clouds).max(axis=(0, 2)), 0.99)
        colour, edge = "" if len(self._labels) else BLUE, (-reach, reach)
        cloud = Layer("points", self._clouds, colour, 4, 0.75, self._labels)
        curve = Layer("curve", np.c_[np.arange(len(self.index)) + 1, self.index], BLUE, 2)
        plots = [
            Plot("The view", [cloud], xlim=edge, ylim=edge, square=True),
            Plot("The index", [curve], "frame", ticks=True),
        ]
        if self._arrows:
            axes, edge = [Layer("arrows", self._tips, labels=self._arrows)], (-1.6, 1.6)
            plots.insert(
                1, Plot("Each column's correlation", axes, "", "", edge, edge, square=True)
            )
        captions = [f"Frame {i}: index {value:.3f}." for i, value in enumerate(self.index, 1)]
        return Film(plots, captions, seconds=12)


def _path(views: list[np.ndarray]) -> np.ndarray:
    """Through the views that differ enough to be seen, at an even pace."""
    stops, angles = [views[0]], []
    for view in views[1:]:
        angle = np.arccos(min(np.linalg.svd(stops[-1] @ view.T)[1].min(), 1))
        if angle > 0.2 or view is views[-1]:
            stops.append(view)
            angles.append(angle + 1e-9)
    frames = [views[0]]
    for stop, angle in zip(stops[1:], angles, strict=True):
        frames += geodesic(frames[-1], stop, int(np.ceil(_FRAMES * angle / sum(angles))))
    return np.array(frames)
