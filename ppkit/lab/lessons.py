"""Small helpers for the lessons: their look, stored results, and the exercises' checks."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from IPython import get_ipython
from numpy.typing import ArrayLike

from ppkit.lab.style import use_style

_PACKAGE = Path(__file__).resolve().parents[1]
# The notebooks, pages and data lie inside an installed ppkit, and beside it in a checkout.
MATERIAL = _PACKAGE / "material" if (_PACKAGE / "material").is_dir() else _PACKAGE.parent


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


def sample(name: str) -> Path:
    """Where a model-written sample lies: "support.csv", "questions.csv" or "pages"."""
    return MATERIAL / "data/samples" / name


def stored(path: str) -> pd.DataFrame:
    """A stored result, announced with the command that made it."""
    file = MATERIAL / "data/results" / path
    record = json.loads((file.parent / "run.json").read_text(encoding="utf-8"))
    print(f"Stored result of: {record['command'].partition(' --out')[0]}")
    return pd.read_csv(file)


def check(answer: ArrayLike | Callable, expected: ArrayLike, tolerance: float = 1e-6) -> None:
    """Tell a student whether an exercise's answer is right, without giving it away.

    Give the answer as a function of no arguments, and an error in it is a verdict too.
    """
    try:
        given = np.asarray(answer() if callable(answer) else answer)
        if any(part is None or part is ... for part in given.flat):
            print("Not done yet.")
        elif given.shape != np.shape(expected):
            print(f"Not right yet: expected the shape {np.shape(expected)}, not {given.shape}.")
        elif {given.dtype.kind, np.asarray(expected).dtype.kind} & set("UO"):
            print("Right." if np.array_equal(given, expected) else "Not right yet.")
        else:
            print("Right." if np.allclose(given, expected, 0, tolerance) else "Not right yet.")
    except Exception as error:
        print(f"Not right yet: {type(error).__name__}:", *str(error).split())
