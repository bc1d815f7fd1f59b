"""The notebooks' plumbing."""

import json
from pathlib import Path

import pandas as pd
from IPython import get_ipython

from ppkit.display.style import use_style


def setup() -> None:
    """Inline figures in ppkit's style, and tables in which `$` is no mathematics."""
    if shell := get_ipython():
        shell.run_line_magic("matplotlib", "inline")
    use_style()
    pd.set_option("display.html.use_mathjax", False, "display.precision", 3)
    pd.set_option("display.max_colwidth", 90, "display.width", 200, "display.max_columns", 30)


def about(value: float) -> str:
    """A swarm's score. Swarms magnify rounding, so its last digits differ between machines."""
    return f"≈{value:.3f}"


def stored(path: str) -> pd.DataFrame:
    """A table under data/results/, announced with the command that made it."""
    file = Path("../data/results", path)
    record = json.loads((file.parent / "run.json").read_text(encoding="utf-8"))
    print(f"Stored result of: {record['command']}")
    return pd.read_csv(file)
