"""What the notebooks use besides `ppkit` itself. Users' notebooks can rely on it too.

docs/notebooks.md describes each name.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython

from ppkit.display.style import use_style

__all__ = [
    *("setup", "about", "stored", "check", "published", "latex"),
    *("one_fold", "analyze", "f1_scores", "poles", "lyapunov", "hypervolume_ratio"),
    *("Generation", "Runner", "sharing_work", "sweep", "paper_scores", "table1", "describe_svms"),
    *("plot_map", "plot_maps", "plot_convergence", "plot_front", "plot_confusion", "plot_sizes"),
    *(
        "plot_table1",
        "plot_weights",
        "plot_descent",
        "plot_tree",
        "dimension_figure",
        "claim_figure",
    ),
    *("Attractor", "Direction", "Landscape", "KernelWeights", "Playground", "Explorer", "Uploads"),
]


def setup() -> None:
    """Inline figures in ppkit's style, and tables in which `$` is no mathematics."""
    if shell := get_ipython():
        shell.run_line_magic("matplotlib", "inline")
    use_style()
    pd.set_option("display.html.use_mathjax", False, "display.precision", 3)
    pd.set_option("display.max_colwidth", 90, "display.width", 200, "display.max_columns", 30)


def about(value: float) -> str:
    """A score whose last digits differ between machines, as a swarm's do."""
    return f"≈{value:.3f}"


def stored(path: str) -> pd.DataFrame:
    """A table under a checkout's data/results/, announced with the command that made it."""
    file = Path("../data/results", path)
    record = json.loads((file.parent / "run.json").read_text(encoding="utf-8"))
    print(f"Stored result of: {record['command'].partition(' --out')[0]}")
    return pd.read_csv(file)


def check(answer: Any, expected: Any, tolerance: float = 1e-6) -> None:
    """Tell a student whether an exercise's answer is right, without giving it away."""
    if answer is None or answer is ...:
        print("Not done yet.")
    elif np.shape(answer) != np.shape(expected):
        print(f"Not right yet: expected the shape {np.shape(expected)}, not {np.shape(answer)}.")
    elif np.asarray(expected).dtype.kind in "UO":
        print("Right." if np.array_equal(answer, expected) else "Not right yet.")
    else:
        print("Right." if np.allclose(answer, expected, 0, tolerance) else "Not right yet.")
