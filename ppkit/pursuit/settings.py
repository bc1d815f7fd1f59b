"""`ProjectionPursuit`'s settings: checked, with "auto" decided and the paper's defaults put in."""

import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_scalar

from ppkit import chaos, swarms
from ppkit.base import check_choice
from ppkit.pursuit import gradient
from ppkit.pursuit.chaotic_maps import CHAOTIC_MAPS
from ppkit.pursuit.indices import INDICES
from ppkit.pursuit.searches import CHAOTIC, MULTI_OBJECTIVE, SEARCHES, SWARMS

_PULLS = {"inertia": swarms.INERTIA, "c1": swarms.C1, "c2": swarms.C2}
_BUDGET = {"n_particles": swarms.PARTICLES, "n_generations": swarms.GENERATIONS}
_DMOPSO_INERTIA = 0.3  # its kicks keep it moving
ZASLAVSKII = {"chaos_v": chaos.V, "chaos_a": chaos.A, "chaos_r": chaos.R}
_COUNTS = (*_BUDGET, "n_evaluations", "search_size")
_OF_A_SEARCH = {*_PULLS, *ZASLAVSKII, *_COUNTS, "chaos"}

Settings = Mapping[str, Any]


def resolve(settings: Settings, watched: bool = False) -> SimpleNamespace:
    """The settings as they will be used. Under "auto", a search that is watched is a swarm.

    `chaos` stays None unless it was asked for. `given` names the search's settings that were.
    """
    given = {name for name in _OF_A_SEARCH if settings[name] is not None}
    if settings["shuffle_chaos"]:
        given.add("shuffle_chaos")
    _check(settings, given)
    defaults = {k: v for k, v in (_PULLS | _BUDGET | ZASLAVSKII).items() if k not in given}
    used = SimpleNamespace(**{**settings, **defaults}, given=given)

    used.left_to_us = used.search == used.n_restarts == "auto" and not (given or watched)
    if used.search == "auto":
        used.search = _default_search(settings, wants_swarm=bool(given) or watched)
    if used.search == "dmopso" and "inertia" not in given:
        used.inertia = _DMOPSO_INERTIA
    by_gradient = used.search == "gradient"
    used.polish = not by_gradient and used.polish not in ("auto", False)
    if used.n_restarts == "auto":
        used.n_restarts = gradient.STARTS if by_gradient else 1
    if by_gradient:  # its starts all climb at once
        used.n_particles, used.n_restarts = used.n_restarts, 1
    if used.n_evaluations and "n_generations" not in given:
        used.n_generations = used.n_evaluations // used.n_particles  # the length of any schedule
    if used.chaos is None and given & set(ZASLAVSKII):
        used.chaos = "zaslavskii"
    if used.shuffle_chaos and used.chaos is None and used.search not in CHAOTIC:
        raise ValueError("shuffle_chaos needs chaos, or search='cpso' or 'mocpso'")
    return used


def idle_settings(settings: Settings) -> set[str]:
    """Those that can have no effect beside the others."""
    search, idle = settings["search"], set()
    if search in SEARCHES and search not in SWARMS:
        idle |= set(_PULLS)
    if search in ("random", "gradient", "exact"):
        idle |= {"chaos", "shuffle_chaos", *ZASLAVSKII}
    if search in ("gradient", "exact"):
        idle.add("n_particles")
    if search == "exact":
        idle |= {"n_generations", "n_evaluations"}
    if settings["chaos"] not in (None, "zaslavskii"):
        idle |= set(ZASLAVSKII)
    if settings["space"] == "box":
        idle.add("search_size")
    return idle


def _default_search(settings: Settings, wants_swarm: bool) -> str:
    if settings["objectives"]:
        return "dmopso"
    if wants_swarm or settings["index"] not in INDICES or settings["space"] == "box":
        return "cpso"
    if settings["index"] != "pairwise":
        return "exact"
    return "gradient" if settings["polish"] else "cpso"


def _check(settings: Settings, given: set[str]) -> None:
    search, from_archive = settings["search"], settings["from_archive"]
    for name in ("n_components", "n_restarts", *given.intersection(_COUNTS)):
        if (name, settings[name]) != ("n_restarts", "auto"):
            check_scalar(settings[name], name, Integral, min_val=1)
    for name in given.intersection(_PULLS) | ({"ridge"} if settings["ridge"] != "auto" else set()):
        pair = name == "inertia" and np.shape(settings[name]) == (2,)
        for value in settings[name] if pair else [settings[name]]:
            if not np.isfinite(check_scalar(value, name, Real, min_val=0)):
                raise ValueError(f"{name} must be finite")
    check_choice("space", settings["space"], ("ridge", "box"))
    for name in ("polish", "refine"):
        check_choice(name, settings[name], ("auto", True, False))
        if settings[name] not in ("auto", False) and (settings["space"] == "box" or from_archive):
            raise ValueError(f"{name} works with neither space='box' nor from_archive")
    if not callable(settings["chaos"]):
        check_choice("chaos", settings["chaos"], (None, "zaslavskii", *CHAOTIC_MAPS))
    if type(search).__module__.startswith("pymoo"):
        raise ValueError("give a pymoo algorithm as search=lab.from_pymoo(algorithm)")
    if not callable(search):
        check_choice("search", search, ("auto", *SEARCHES))
        if from_archive and search not in MULTI_OBJECTIVE:
            raise ValueError("from_archive needs search='mopso', 'mocpso' or 'dmopso', or your own")
        if settings["objectives"] and search not in ("auto", *MULTI_OBJECTIVE):
            raise ValueError("objectives needs search='mopso', 'mocpso' or 'dmopso', or your own")
    if not (settings["objectives"] is None or callable(settings["objectives"])):
        raise ValueError("objectives must be a function f(Z, y) → (to maximise, to minimise)")
    if (search, settings["space"]) == ("gradient", "box"):
        raise ValueError("search='gradient' needs space='ridge'")
    if idle := ", ".join(sorted(given & idle_settings(settings))):
        warnings.warn(f"beside the other settings, {idle} has no effect", stacklevel=4)
