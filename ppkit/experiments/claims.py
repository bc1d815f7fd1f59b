"""The papers' claims as paired experiments over seeds and folds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ppkit.corpus import Corpus
from ppkit.experiments.dataset import Dataset
from ppkit.experiments.kernels import run_kernels
from ppkit.experiments.races import run_races
from ppkit.experiments.runner import Runner
from ppkit.experiments.scaling import score_scaling
from ppkit.experiments.scores import interval
from ppkit.experiments.table1 import ALL_MODELS, SPACES, pursuit_of, run_swarms
from ppkit.pursuit.estimator import ProjectionPursuit

CLAIMS = {
    1: "Chaos beats ordinary random numbers",
    2: "Two objectives beat one",
    3: "2-a is the best projection, and 1-D is best for PSO",
    4: "Projection beats an SVM on all terms",
    5: "MCPSO beats PSO, which beats GA, which beats SA",
    6: "Learnt kernel weights beat uniform ones",
    7: "Keeping the headers raises the vocabulary and the score",
    8: "A large kernel, or a poor start, misleads the margin alone and not the bound",
}
WIDE = 200  # dimensions, in which no search reaches the optimum, so that they can differ
_RACES = 20  # seeds in that space, for each repeat
# (claim, the side that it favours, the other side)
_OF_SEARCHES = [
    (1, "MOCPSO_2-a", "MOPSO_2-a"),
    (2, "MOPSO_1", "PSO_1"),
    (2, "MOPSO_2", "PSO_2"),
    (2, "MOPSO_2-a", "PSO_2"),
    (5, "MCPSO", "PSO_1"),
    (5, "PSO_1", "GA"),
    (5, "GA", "SA"),
]
_OF_CHAOS = [
    (1, "CPSO_1", "PSO_1"),
    (1, "CPSO_1", "shuffled_1"),
    (1, "MOCPSO_2-a", "shuffled_2-a"),
    (1, "CPSO_1", "dead map_1"),  # a control that must lose, or the test sees nothing
]
_OF_DECOMPOSITION = [  # two objectives again, with a swarm that covers the front
    (2, "DMOPSO_1", "PSO_1"),
    (2, "DMOPSO_2", "PSO_2"),
    (2, "DMOPSO_2-a", "PSO_2"),
]
_OF_DIMENSIONS = [
    *[(3, f"{s}_2-a", f"{s}_{k}") for s in ("MOPSO", "MOCPSO") for k in ("1", "2", "3", "3-a")],
    (3, "PSO_1", "PSO_2"),
    (3, "PSO_1", "PSO_3"),
]
_OF_SCALING = [
    ("bound, noise × 100", "margin, noise × 100"),
    ("bound, noise × 100", "uniform, noise × 100"),
    *[(f"{c}, noise × 1", f"{c}, noise × 100") for c in ("margin", "bound", "uniform")],
    *[(f"{c} from text", f"{c} from noise") for c in ("margin", "bound")],
]
_KERNEL_METHODS = ("paper", "uniform", "paper-tuned", "uniform-tuned")


class Pair(NamedTuple):
    claim: int
    space: str
    first: tuple[str, str]  # model and variant
    second: tuple[str, str]
    measure: str = "macro_f1"


def pairs() -> Iterator[Pair]:
    linear = ("linear-svm", "ppkit")
    for claim, first, second in _OF_SEARCHES + _OF_CHAOS + _OF_DECOMPOSITION:
        for measure in ("macro_f1", "share"):
            yield Pair(claim, "wide", (first, "wide"), (second, "wide"), measure)
    for claim, first, second in _OF_SEARCHES:
        yield Pair(claim, "box", (first, "printed"), (second, "printed"))
    for variant, space in SPACES.items():
        for claim, first, second in _OF_DIMENSIONS:
            yield Pair(claim, space, (first, variant), (second, variant))
        best = ("MOCPSO_2-a", variant)
        yield Pair(4, space, best, ("LIBSVM", "printed"))
        yield Pair(4, space, best, linear)
        yield Pair(7, space, ("MOCPSO_2-a+headers", variant), best)
    yield Pair(4, "ridge", ("pursuit", "ppkit"), linear)
    for tuned in ("", "-tuned"):
        yield Pair(6, "none", (f"paper{tuned}", "kernels"), (f"uniform{tuned}", "kernels"))
    for measure in ("macro_f1", "terms"):
        yield Pair(7, "none", ("linear-svm+headers", "ppkit"), linear, measure)
    for first, second in _OF_SCALING:
        yield Pair(8, "none", (first, "scaling"), (second, "scaling"))


def run_claims(
    corpus: Corpus,
    seeds: range,
    folds: int,
    runner: Runner,
    with_headers: Corpus | None = None,
    generations: int = 500,
) -> pd.DataFrame:
    """Every model's score on every split, numbered from 0 across the seeds."""
    data = Dataset.of(corpus)
    splits = [split for seed in seeds for split in data.folds(folds, seed)]
    splits = [split._replace(number=i) for i, split in enumerate(splits)]
    kernels = run_kernels(data, splits, runner, _KERNEL_METHODS).scores
    size = max(min(WIDE, len(corpus) // 4), len(set(data.labels)))
    races = range(seeds.start * _RACES, seeds.stop * _RACES)
    wide, _ = run_races(corpus, _contenders(size, generations), races, runner=runner)
    parts = [
        run_swarms(data, splits, runner, ALL_MODELS, generations),
        kernels.rename(columns={"method": "model"}).assign(variant="kernels"),
        wide.drop(columns="corpus")
        .rename(columns={"name": "model", "seed": "fold"})
        .assign(variant="wide"),
    ]
    parts += map(pd.DataFrame, runner.run(score_scaling, data, [(split,) for split in splits]))
    if with_headers:
        rows = run_swarms(Dataset.of(with_headers), splits, runner, ["MOCPSO_2-a"], generations)
        parts.append(rows.assign(model=rows["model"] + "+headers"))
    return pd.concat(parts, ignore_index=True)


def _contenders(size: int, generations: int) -> dict[str, ProjectionPursuit]:
    def model(name: str, **changes: object) -> ProjectionPursuit:
        return pursuit_of(name, search_size=size, n_generations=generations).set_params(**changes)

    return {name: model(name) for _, *names in _OF_SEARCHES for name in names} | {
        **{name: model(name[1:], search="dmopso") for _, name, _ in _OF_DECOMPOSITION},
        "CPSO_1": model("PSO_1", search="cpso"),
        "shuffled_1": model("PSO_1", search="cpso", shuffle_chaos=True),
        "dead map_1": model("PSO_1", search="cpso", chaos_a=0),
        "shuffled_2-a": model("MOCPSO_2-a", shuffle_chaos=True),
    }


def judge(scores: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Each comparison's effect, interval and verdict. A positive effect favours the claim."""
    by_model = {key: part.set_index("fold") for key, part in scores.groupby(["model", "variant"])}
    rows: list[dict] = []
    for claim, space, first, second, measure in sorted(pairs(), key=lambda pair: pair.claim):
        if first not in by_model or second not in by_model:
            continue
        differences = (by_model[first][measure] - by_model[second][measure]).dropna()
        # In the wide space the question is about the searches' own luck, on this one corpus.
        found = interval(differences, 0 if space == "wide" else 1 / (folds - 1))
        pair = {"comparison": f"{first[0]} vs {second[0]}", "pairs": len(differences)}
        about = {"claim": claim, "statement": CLAIMS[claim], "space": space, "measure": measure}
        rows.append(about | pair | found | {"verdict": _verdict(found["low"], found["high"])})
    return pd.DataFrame(rows)


def _verdict(low: float, high: float) -> str:
    if np.isnan(low):
        return "could not be run"
    return "supported" if low > 0 else "reversed" if high < 0 else "no clear difference"
