"""The papers' claims as paired experiments over seeds and folds."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.kernels import run_kernels
from ppkit.studies.runner import Runner
from ppkit.studies.swarms import ALL_MODELS, SPACES, run_swarms, score_models

CLAIMS = {
    1: "Chaos beats ordinary random numbers",
    2: "Two objectives beat one",
    3: "2-a is the best projection, and 1-D is best for PSO",
    4: "Projection beats an SVM on all terms",
    5: "MCPSO beats PSO, which beats GA, which beats SA",
    6: "Learnt kernel weights beat uniform ones",
    7: "Keeping the headers raises the vocabulary and the score",
}
_OTHER_SIZES = ("1", "2", "3", "3-a")
# (claim, the side that it favours, the other side), run in both spaces.
_SWARM_PAIRS = [
    (1, "MOCPSO_2-a", "MOPSO_2-a"),
    (1, "MOCPSO_2-a", "MOCPSO-shuffled_2-a"),
    (1, "CPSO_1", "PSO_1"),
    (2, "MOPSO_1", "PSO_1"),
    (2, "MOPSO_2", "PSO_2"),
    (2, "MOPSO_2-a", "PSO_2"),
    *[(3, f"{s}_2-a", f"{s}_{k}") for s in ("MOPSO", "MOCPSO") for k in _OTHER_SIZES],
    (3, "PSO_1", "PSO_2"),
    (3, "PSO_1", "PSO_3"),
    (5, "MCPSO", "PSO_1"),
    (5, "PSO_1", "GA"),
    (5, "GA", "SA"),
]
_KERNEL_METHODS = ("paper", "uniform", "paper-tuned", "uniform-tuned")


class Comparison(NamedTuple):
    claim: int
    space: str
    first: tuple[str, str]  # model and variant
    second: tuple[str, str]
    measure: str = "macro_f1"


def comparisons() -> Iterator[Comparison]:
    linear = ("linear-svm", "ppkit")
    for variant, space in SPACES.items():
        for claim, first, second in _SWARM_PAIRS:
            yield Comparison(claim, space, (first, variant), (second, variant))
        best = ("MOCPSO_2-a", variant)
        yield Comparison(4, space, best, ("LIBSVM", "printed"))
        yield Comparison(4, space, best, linear)
        yield Comparison(7, space, ("MOCPSO_2-a+headers", variant), best)
    yield Comparison(4, "ridge", ("pursuit", "ppkit"), linear)
    for tuned in ("", "-tuned"):
        yield Comparison(6, "none", (f"paper{tuned}", "kernels"), (f"uniform{tuned}", "kernels"))
    for measure in ("macro_f1", "terms"):
        yield Comparison(7, "none", ("linear-svm+headers", "ppkit"), linear, measure)


def interval(differences: np.ndarray, folds: int) -> tuple[float, float, float]:
    """The mean and its 95% interval, widened for overlapping training folds (Nadeau and Bengio)."""
    n, mean = len(differences), differences.mean()
    error = np.sqrt((1 / n + 1 / (folds - 1)) * differences.var(ddof=1))
    margin = stats.t.ppf(0.975, n - 1) * error
    return mean, mean - margin, mean + margin


def run_claims(
    data: Dataset,
    splits: Sequence[Split],
    runner: Runner,
    with_headers: Dataset | None = None,
    generations: int = 500,
) -> pd.DataFrame:
    """Every model's score on every split, numbered from 0 across the seeds."""
    splits = [split._replace(number=i) for i, split in enumerate(splits)]
    models = (*ALL_MODELS, "CPSO_1", "MOCPSO-shuffled_2-a")
    kernels = run_kernels(data, splits, runner, _KERNEL_METHODS).scores
    parts = [
        run_swarms(data, splits, runner, models, generations),
        kernels.rename(columns={"method": "model"}).assign(variant="kernels"),
    ]
    if with_headers:
        groups = {**dict.fromkeys(SPACES, ("MOCPSO_2-a",)), "ppkit": ("linear-svm",)}
        tasks = [(split, *group, generations) for group in groups.items() for split in splits]
        rows = pd.DataFrame(sum(runner.map(score_models, with_headers, tasks), []))
        parts.append(rows.assign(model=rows["model"] + "+headers"))
        for part, source in ((parts[0], data), (parts[2], with_headers)):
            sizes = {split.number: len(source.weighted(split).terms) for split in splits}
            part["terms"] = part["fold"].map(sizes)
    return pd.concat(parts, ignore_index=True)


def judge(scores: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Each comparison's effect, interval and verdict. A positive effect favours the claim."""
    by_model = {key: part.set_index("fold") for key, part in scores.groupby(["model", "variant"])}
    rows: list[dict[str, Any]] = []
    for claim, space, first, second, measure in sorted(comparisons(), key=lambda c: c.claim):
        if first not in by_model or second not in by_model:
            continue
        differences = (by_model[first][measure] - by_model[second][measure]).dropna()
        effect, low, high, verdict = np.nan, np.nan, np.nan, "could not be run"
        if len(differences) > 1:
            effect, low, high = interval(differences.to_numpy(), folds)
            verdict = "supported" if low > 0 else "reversed" if high < 0 else "no clear difference"
        names = {"claim": claim, "statement": CLAIMS[claim], "space": space, "measure": measure}
        rows.append(
            names
            | {"comparison": f"{first[0]} vs {second[0]}", "pairs": len(differences)}
            | {"effect": effect, "low": low, "high": high, "verdict": verdict}
        )
    return pd.DataFrame(rows)
