"""What the notebooks use besides `ppkit` itself. Users' notebooks can rely on it too.

docs/notebooks.md describes each name.
"""

# ruff: noqa: F401
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython

from ppkit.chaos import lyapunov
from ppkit.display.explorer import Explorer
from ppkit.display.figures import claim_figure, dimension_figure, plot_table1
from ppkit.display.form import Uploads
from ppkit.display.playground import Playground
from ppkit.display.plots import plot_confusion, plot_convergence, plot_front, plot_map, plot_maps
from ppkit.display.races import plot_sizes
from ppkit.display.style import pdf, use_style
from ppkit.display.svms import plot_descent, plot_tree, plot_weights
from ppkit.display.widgets import Attractor, Direction, KernelWeights, Landscape
from ppkit.outputs import latex
from ppkit.pursuit import sharing_work
from ppkit.pursuit.archive import hypervolume_ratio
from ppkit.pursuit.searches import Generation
from ppkit.studies import published
from ppkit.studies.atlas import poles
from ppkit.studies.comparison import sweep
from ppkit.studies.dataset import one_fold
from ppkit.studies.kernels import describe_svms
from ppkit.studies.runner import Runner
from ppkit.studies.scores import f1_scores, interval
from ppkit.studies.swarms import paper_scores, table1
from ppkit.text import analyze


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
    elif {np.asarray(answer).dtype.kind, np.asarray(expected).dtype.kind} & set("UO"):
        print("Right." if np.array_equal(answer, expected) else "Not right yet.")
    else:
        print("Right." if np.allclose(answer, expected, 0, tolerance) else "Not right yet.")
