"""Nothing that a user's search reports is taken on trust."""

import importlib
import sys
import traceback
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_digits, load_wine

import ppkit
from ppkit import ProjectionPursuit, compare_searches, lab
from ppkit.lab import Generation, Runner

WINE = load_wine(return_X_y=True)
PROBLEM = {"n_components": 1, "index": "distance"}


def race(search, **options):
    entrants = {"mine": ProjectionPursuit(search=search, **PROBLEM)}
    options = {"seeds": 1, "evaluations": 420, "runner": Runner(1)} | options
    return compare_searches(WINE, entrants, **options).runs.set_index("name").loc["mine"]


def clips(swarm):
    x = swarm.start()
    while True:
        scores = swarm.score(x)
        yield Generation(x, x[scores.argmax()], scores.max())
        x = np.clip(3 * x[scores.argmax()] + swarm.random(x) - 0.5, -1, 1)


def boasts(swarm):
    while True:
        x = swarm.start()
        yield Generation(x, x[0], 99 + swarm.score(x)[0])


@pytest.mark.parametrize(("search", "warning"), [(clips, "confine"), (boasts, "true one counts")])
def test_a_slip_cannot_pass_the_optimum(search, warning):
    with pytest.warns(match=warning):
        assert race(search)["share"] <= 1


def test_a_best_that_moves_after_it_is_yielded_counts_as_it_was():
    def spoils(swarm):
        x = swarm.start()
        best = x[0].copy()
        yield Generation(x, best, swarm.score(x)[0])
        best[:] = x[1]

    model = ProjectionPursuit(search=spoils, ridge=0, **PROBLEM).fit(*WINE)
    shadows = model.transform(WINE[0])
    assert lab.about(model.index_value_) == lab.about(ppkit.projection_index(shadows, WINE[1]))


def test_every_way_of_scoring_is_counted_and_stops_at_the_budget():
    seen = []

    def peeks(swarm):
        while True:
            for _ in range(3):
                x = swarm.start()
                swarm.space.objectives(x, swarm.space.moments(x))
                seen.append(len(x))
            yield Generation(x, None, None)

    assert race(peeks)["evaluations"] == 378 and sum(seen) == 420
    for search in ("pso", "random", boasts):
        with pytest.raises(ValueError, match="too few|over its budget"):
            race(search, evaluations=10)


def never_yields(swarm):
    while True:
        swarm.score(swarm.start())
    yield


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("search", "advice"),
    [
        (lambda swarm: Generation(*[swarm.start()] * 3), "not `return`"),
        (lambda swarm: iter([(swarm.start(), 0, 0)]), "not a tuple"),
        (lambda swarm: iter([swarm.score(swarm.start()[0])]), r"give x\[None\]"),
        (lambda swarm: iter([swarm.score(swarm.start() * np.nan)]), "NaN"),
        (lambda swarm: iter([Generation(*[swarm.start()] * 3)]), "best must be one candidate"),
        (lambda swarm: iter([]), "without yielding"),
        (never_yields, "before it yielded"),
    ],
)
def test_the_usual_slips_get_one_line(search, advice, jobs):
    with pytest.raises(ValueError, match=advice) as caught:
        race(search, runner=Runner(jobs))
    assert len("".join(traceback.format_exception(caught.value)).splitlines()) < 20


def test_the_default_is_raced_as_itself():
    entrants = {name: ProjectionPursuit(search=name) for name in ("auto", "gradient", "cpso")}
    runs = compare_searches(WINE, entrants, seeds=1, runner=Runner(1)).runs.set_index("name")
    assert runs["evaluations"]["auto"] == runs["evaluations"]["gradient"] < 10_500


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_edit_inside_a_partial_is_never_served_from_the_cache(jobs, tmp_path, monkeypatch):
    source = """
from ppkit.lab import Generation
def step(): return {}
def search(swarm, unused):
    x = swarm.start()
    while True:
        scores = swarm.score(x)
        yield Generation(x, x[scores.argmax()], scores.max())
        x = swarm.space.confine(x[scores.argmax()] + step() * (swarm.random(x) - 0.5))
"""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    shares, runner = [], Runner(jobs, cache=tmp_path / "cache")
    for step in (0, 0.3, 0.3):
        (tmp_path / "edited.py").write_text(source.format(step))
        module = importlib.reload(importlib.import_module("edited"))
        shares.append(race(partial(module.search, unused=1), runner=runner)["share"])
    del sys.modules["edited"]
    assert shares[0] < shares[1] == shares[2] and len(list(runner.cache.iterdir())) == 2


def test_two_directions_have_no_exact_front_and_are_judged_by_the_joint_one():
    entrants = {name: ProjectionPursuit(search=name) for name in ("mopso", "dmopso")}
    assert entrants["mopso"].begin(*WINE).swarm.space.exact_front() is None
    runs = compare_searches(WINE, entrants, seeds=1, evaluations=2100, runner=Runner(1)).runs
    assert runs["hypervolume"].between(0.2, 1).all() and runs["hypervolume"].idxmax() == 1


def test_a_race_over_tables_tests_and_ranks_them_as_blocks():
    from pymoo.algorithms.moo.nsga2 import NSGA2

    X, y = load_digits(return_X_y=True)
    tables = {f"part {i}": (X[i::4], y[i::4]) for i in range(4)}
    kinds = {"dmopso": "dmopso", "mopso": "mopso", "nsga": lab.from_pymoo(NSGA2(pop_size=21))}
    entrants = {name: ProjectionPursuit(search=kind, **PROBLEM) for name, kind in kinds.items()}
    result = compare_searches(tables, entrants, seeds=1, evaluations=2100, runner=Runner(1))
    volumes = result.runs.pivot(index="corpus", columns="name", values="hypervolume")
    assert result.measure == "hypervolume" and result.runs["evaluations"].max() == 2100
    assert list(result.ranking["name"][[0, 3]]) == ["dmopso", "random"]
    assert result.ranking.set_index("name")["igd"].idxmin() == "dmopso"
    assert result.tests["p"][0] == pytest.approx(stats.friedmanchisquare(*volumes.T.values).pvalue)
    assert (
        "2.35" in result.plot_ranks().get_title()
    )  # 2.569 · √(4 · 5 / (6 · 4)), from Demšar's table


def test_a_small_p_value_never_prints_as_zero():
    assert "3e-07" in lab.latex(pd.DataFrame({"p": [3e-7, 0.25]}))
