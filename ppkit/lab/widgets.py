"""The small widgets of notebooks 02, 03, 04 and 08."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.patches import Circle

from ppkit import chaos
from ppkit.gmkl import TOLERANCE, Mixture, Step
from ppkit.lab.panel import Ladder, Sketch, button, menu, paragraph, row, slider
from ppkit.lab.plots import plot_convergence, plot_map
from ppkit.lab.style import BLACK, BLUE, GREY, PINK, RED, SKY, class_names, class_style, ink
from ppkit.mkl.descent import hurried_descent
from ppkit.mkl.kernels import Gaussians
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.indices import INDICES, projection_index
from ppkit.pursuit.linear import signs
from ppkit.pursuit.searches import SWARMS

_NAMES = {"distance": "D"}  # as the paper and the notebook call it
_CURVES: dict[str, dict] = {
    "D": {"color": PINK},
    "lda": {"color": SKY, "lw": 5},  # or pda would hide it
    "pda": {"color": RED, "ls": "--"},
    "pairwise": {"color": GREY, "ls": "-."},
}


def chaos_sliders(prefix: str) -> dict:
    kicks = [0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 5, 8, 15]
    return {
        "v": slider(f"{prefix}v", chaos.V, 400, 401, 0.05),
        "a": Ladder(f"{prefix}a", chaos.A, kicks),
        "r": slider(f"{prefix}r", chaos.R, 0, 6, 0.1),
    }


def period(x: np.ndarray) -> int:
    """After how many steps the last numbers repeat; 0 if not within 100."""
    gaps = ((x[-200:] - x[-200 - steps : -steps] + 0.5) % 1 - 0.5 for steps in range(1, 101))
    return next((steps for steps, gap in enumerate(gaps, 1) if np.abs(gap).max() < 1e-7), 0)


def describe_chaos(v: float, a: float, r: float) -> str:
    """Chaotic means that the exponent, as it is shown, is positive."""
    exponent = round(chaos.lyapunov(v, a, r), 2) + 0.0  # never -0.00
    steps = period(chaos.zaslavskii(22_000, v=v, a=a, r=r)[0])
    habit = {0: "keep changing, but neighbouring orbits do not part", 1: "stand still"}
    numbers = "its numbers " + habit.get(steps, f"repeat every {steps} steps")
    if exponent <= 0:
        return f"Lyapunov exponent {exponent:.2f}: not chaotic; {numbers}."
    if steps:  # the exponent is that of the start, and not of the cycle in which the orbit ends
        return f"The orbit wanders at first, but is not chaotic in the end: {numbers}."
    return f"Lyapunov exponent {exponent:.2f}: chaotic."


class Attractor(Sketch):
    """The chaotic map's states, and the histogram of the x that a swarm is given."""

    def __init__(self) -> None:
        controls = chaos_sliders("")
        super().__init__(controls, (9.5, 3.3), 2)
        reset = button("Reset", lambda: self.assign(v=chaos.V, a=chaos.A, r=chaos.R))
        self.view.children = [row(*controls.values(), reset), *self.view.children[1:]]

    def draw(self, v: float, a: float, r: float) -> str:
        x, y = (states[2000:] for states in chaos.zaslavskii(22_000, v=v, a=a, r=r))
        (left, right), reach = self.axes, max(1.15, 1.05 * np.abs(y).max())
        left.plot(x[:6000], y[:6000], ".", ms=6 if period(x) else 1.5, color=BLUE)
        left.set(xlabel="x", ylabel="y", xlim=(-0.02, 1.02), ylim=(-reach, reach), title="States")
        right.stairs(*np.histogram(x, 50, (0, 1), density=True), fill=True, color=BLUE)
        right.axhline(1, color=ink(), ls="--", lw=1)
        right.set(xlabel="x", ylabel="density", title="Histogram (dashed: uniform)")
        return paragraph(describe_chaos(v, a, r))


class Direction(Sketch):
    """A direction turned by hand through labelled points in a plane."""

    def __init__(self, points: np.ndarray, labels: np.ndarray):
        self._points, self._labels = points - points.mean(axis=0), np.asarray(labels)
        self._angles = range(181)
        self._curves = {
            _NAMES.get(index, index): [
                projection_index(self._project(a), labels, index) for a in self._angles
            ]
            for index in INDICES
        }
        super().__init__({"angle": slider("angle, °", 20, 0, 180)}, (11, 3.4), 3)

    def _project(self, angle: float) -> np.ndarray:
        return self._points @ [np.cos(np.radians(angle)), np.sin(np.radians(angle))]

    def draw(self, angle: int) -> str:
        plane, line, curves = self.axes
        plot_map(self._points, self._labels, (), plane, title="The direction", legend=False)
        reach, turn = 1.1 * np.abs(self._points).max(), np.radians(angle)
        plane.axline((0, 0), (np.cos(turn), np.sin(turn)), color=ink())
        plane.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        z, classes = self._project(angle), np.unique(self._labels)
        for i, (label, name) in enumerate(zip(classes, class_names(classes), strict=True)):
            counts, edges = np.histogram(z[self._labels == label], 30, (-reach, reach))
            colour = class_style(i)["color"]
            line.stairs(counts, edges, fill=True, alpha=0.6, color=colour, label=name)
        line.set(xlabel="position along the direction", ylabel="documents", title="Projected")
        line.margins(y=0.4)
        line.legend(loc="upper left", fontsize=9)
        for index, values in self._curves.items():
            scaled = (values - np.min(values)) / np.ptp(values)
            curves.plot(self._angles, scaled, label=index, **_CURVES.get(index, {}))
        curves.plot([angle, angle], [0, 1.03], color=ink())  # it stops below the legend
        curves.set(xlabel="angle, °", ylabel="index, worst to best", title="Each index")
        curves.set_ylim(0, 1.35)
        curves.legend(loc="upper center", ncols=2, fontsize=9)
        now = {name: projection_index(z, self._labels, name) for name in ("f1", "f2", *INDICES)}
        return paragraph(",  ".join(f"{_NAMES.get(k, k)} = {v:.3f}" for k, v in now.items()))


class Landscape(Sketch):
    """Particles over the pairwise index. A direction in three dimensions is two angles."""

    def __init__(self, X: np.ndarray, labels: np.ndarray):
        self._data, self._settings = (X, labels), dict[str, object]()
        swarm = ProjectionPursuit(1).begin(X, labels).swarm
        if len(swarm.start()[0, 0]) != 3:
            raise ValueError("a landscape needs three features and at least four classes")
        turn, tilt = np.radians(np.meshgrid(np.linspace(-90, 90, 91), np.linspace(-90, 90, 91)))
        grid = np.dstack([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
        self._heights = swarm.score(grid.reshape(-1, 1, 3)).reshape(turn.shape)
        controls = {
            "search": menu("search", ["pso", "cpso", "mcpso", "ga", "sa"]),
            "shown": slider("generation", 4, 1, 60),
            "n_particles": slider("particles", 21, 4, 60),
            "inertia": slider("inertia", 0.6, 0, 1.2, 0.05),
            "random_state": slider("seed", 0, 0, 99),
        }
        super().__init__(controls, (10, 4), 2)

    def work(self, **values: Any) -> Iterator[float]:
        del values["shown"]
        self.controls["inertia"].disabled = values["search"] not in SWARMS
        if self.controls["inertia"].disabled:
            del values["inertia"]
        if values != self._settings:
            run = ProjectionPursuit(1, n_generations=60, **values).begin(*self._data)
            self._generations, self._settings = list(run), values
        yield 1

    def draw(self, shown: int, **_: Any) -> str:
        (ground, history), state = self.axes, self._generations[shown - 1]
        heights, top = self._heights, self._heights.max()
        dark = np.quantile(heights, 0.4)  # spend the colours on the hills
        ground.imshow(heights, extent=(-90, 90, -90, 90), origin="lower", aspect="auto", vmin=dark)
        ground.plot(*_angles(state.positions[:, 0]), "o", color="white", mec=BLACK, ms=6)
        ground.plot(*_angles(state.best), "*", color=RED, mec="white", ms=15)
        title = "Pairwise index, particles, their best ★"
        ground.set(xlabel="turn, °", ylabel="tilt, °", title=title, xlim=(-90, 90), ylim=(-90, 90))
        scores = [generation.score for generation in self._generations[:shown]]
        plot_convergence(scores, top, history, color=BLUE, marker=".")
        history.set(xlim=(0, 60), title="Best so far (dashed: the summit)")
        return paragraph(f"Generation {shown}: best {state.score:.4f} of {top:.4f}.")


def _angles(directions: np.ndarray) -> np.ndarray:
    x, y, z = (directions * np.where(directions[:, :1] < 0, -1, 1)).T
    return np.degrees([np.arctan2(y, x), np.arcsin(np.clip(z, -1, 1))])


class KernelWeights(Sketch):
    """Three Gaussians mixed by hand on points in a plane: the ball, the margin and the bound."""

    SIGMAS = (0.1, 0.5, 3)

    def __init__(self, points: np.ndarray, labels: np.ndarray):
        self._X, self._signs = points, 2.0 * np.unique(labels, return_inverse=True)[1] - 1
        self._family = Gaussians(self.SIGMAS).on(points)
        self._mixture = Mixture([self._family], C=10)
        start = Step(self._mixture, self._signs, self._mixture.uniform)
        *_, self.learnt = hurried_descent(start, TOLERANCE)
        sliders = [slider(f"σ = {sigma}", i / 2, 0, 1, 0.01) for i, sigma in enumerate(self.SIGMAS)]
        controls = {f"w{i}": control for i, control in enumerate(sliders)}
        super().__init__(controls, (11, 3.4), 3)

    def draw(self, **weights: float) -> str:
        theta, (plane, ball, bars) = np.array(list(weights.values())), self.axes
        if not theta.any():
            raise ValueError("give at least one kernel some weight")
        step = Step(self._mixture, self._signs, theta / theta.sum())
        xs, ys = np.meshgrid(*np.linspace(self._X.min(0) - 0.5, self._X.max(0) + 0.5, 60).T)
        grid, duals = np.column_stack([xs.ravel(), ys.ravel()]), step.margin.u[None]
        f = self._family.expand(grid, self._X, step.theta[None], duals) + step.margin.offset
        plane.contour(xs, ys, f.reshape(xs.shape), [-1, 0, 1], colors=[GREY, ink(), GREY])
        plot_map(self._X, self._signs, (), plane, title="Boundary and margins", legend=False)

        # In kernel space: each point's place along w, and along the widest direction across w.
        K, beta = self._mixture.matrix(step.theta).astype(float), step.ball.u
        radius, margin = np.sqrt(step.ball.value), 1 / np.sqrt(step.margin.value)
        along = (K @ step.margin.u + step.margin.offset) * margin
        shift, centred = np.eye(len(K)) - beta, along - beta @ along
        values, vectors = np.linalg.eigh(shift @ K @ shift.T - np.outer(centred, centred))
        across = vectors[:, -1:].T * np.sqrt(values[-1])
        seen = np.column_stack([along, (across * signs(across))[0]])
        plot_map(seen, self._signs, (), ball, title="Ball and margin, flattened", legend=False)
        ball.add_patch(Circle((beta @ along, 0), radius, fill=False, color=ink()))
        ball.axvspan(-margin, margin, color=GREY, alpha=0.3, lw=0)
        ball.set(xlabel="along w", ylabel="across w", aspect="equal")
        ball.set(xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))

        bars.bar([0, 1], [step.bound, self.learnt.bound], color=[BLUE, GREY])
        bars.set_xticks([0, 1], ["your weights", "learnt weights"])
        bars.set(xlabel="kernel mixture", ylabel="R² / γ²", title="The bound")
        return paragraph(
            f"θ = {step.theta.round(2)}: radius {radius:.3f}, margin {margin:.3f}, bound "
            f"{step.bound:.1f}. The descent finds θ = {self.learnt.theta.round(2)}, "
            f"bound {self.learnt.bound:.1f}."
        )
