"""What `ProjectionPursuit`'s settings ask for: checked, and with the paper's defaults filled in."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_scalar

from ppkit import chaos
from ppkit.base import check_choice
from ppkit.pursuit import gradient
from ppkit.pursuit.indices import Index
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.searches import CHAOTIC, MULTI_OBJECTIVE, SEARCHES, SWARMS, Search, Swarm
from ppkit.pursuit.space import Space

PAPER: Any = {"n_particles": 21, "n_generations": 500, "inertia": 0.6, "c1": 1.7, "c2": 1.7}  # §3.3
ZASLAVSKII = {"chaos_v": chaos.V, "chaos_a": chaos.A, "chaos_r": chaos.R}
_COUNTS = ("n_particles", "n_generations", "n_evaluations", "search_size")
_OF_A_SEARCH = {*PAPER, *ZASLAVSKII, *_COUNTS, "chaos"}


def idle_settings(settings: dict[str, Any]) -> set[str]:
    """Those that can have no effect beside the others."""
    search, idle = settings["search"], set()
    if search in SEARCHES and search not in SWARMS:
        idle |= {"inertia", "c1", "c2"}
    if search in ("random", "exact"):
        idle |= {"chaos", "shuffle_chaos", *ZASLAVSKII}
    if search == "exact":
        idle |= {"n_particles", "n_generations", "n_evaluations"}
    if settings["chaos"] not in (None, "zaslavskii"):
        idle |= set(ZASLAVSKII)
    if settings["space"] == "box":
        idle.add("search_size")
    return idle


class Plan:
    """Which search runs, and which stages follow it. A search that is watched has a swarm."""

    def __init__(self, settings: dict[str, Any], watched: bool = False):
        given = {name for name in _OF_A_SEARCH if settings[name] is not None}
        if settings["shuffle_chaos"]:
            given.add("shuffle_chaos")
        _check(settings, given)
        defaults = {k: v for k, v in (PAPER | ZASLAVSKII).items() if k not in given}
        self.settings, self._given = settings | defaults, given
        self.n_components, self.from_archive = settings["n_components"], settings["from_archive"]
        self.n_evaluations = settings["n_evaluations"]  # if given, it ends the search

        search = _chosen_search(settings, wants_swarm=bool(given) or watched)
        self.by_gradient = search is gradient.climb
        self.search: Search = SEARCHES.get(search, search)
        self.polishes = self.by_gradient or settings["polish"] not in ("auto", False)
        self.starts = settings["n_restarts"]
        if self.starts == "auto":
            self.starts = gradient.STARTS if self.by_gradient else 1
        self._chaotic = search in CHAOTIC or bool(given & {"chaos", *ZASLAVSKII})
        if settings["shuffle_chaos"] and not self._chaotic:
            raise ValueError("shuffle_chaos needs chaos, or search='cpso' or 'mocpso'")

    def refines(self, data: Centred) -> bool:
        terms = data.is_sparse and data.X.data.min(initial=0) >= 0
        if self.settings["refine"] == "auto":
            return self.by_gradient and terms
        if self.settings["refine"] and not terms:
            raise ValueError("refine needs term weights: none negative, and three quarters zero")
        return self.settings["refine"]

    def size(self, classes: int) -> int | None:
        size = classes - 1 if self.by_gradient else self.settings["search_size"]
        if size is not None and size < classes - 1:
            raise ValueError(f"search_size must be at least {classes - 1}, the classes less one")
        return size

    def swarm(self, space: Space, index: Index) -> Swarm:
        settings, seed = self.settings, self.settings["random_state"]
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        rng, for_numbers = np.random.default_rng(seed).spawn(2)
        directions = 1 if self.from_archive else min(self.n_components, space.rank)
        particles = self.starts if self.by_gradient else settings["n_particles"]
        generations = settings["n_generations"]  # the length of any schedule
        if self.n_evaluations and "n_generations" not in self._given:
            generations = self.n_evaluations // particles
        inertias = tuple(np.broadcast_to(settings["inertia"], 2).tolist())
        stream, c1, c2 = self._stream(for_numbers), settings["c1"], settings["c2"]
        return Swarm(
            space, index, rng, stream, directions, particles, generations, inertias, c1, c2
        )

    def identity(self, swarm: Swarm) -> tuple | None:
        """All that the search depends on; None if it is not repeatable, or cannot be told."""
        settings = dict(self.settings)
        seeded = isinstance(settings["random_state"], Integral | list)
        if not seeded or self.polishes or any(map(callable, settings.values())):
            return None
        del settings["n_components"], settings["from_archive"]
        # A shared space lives as long as the shared work, so its id is its own.
        return id(swarm.space), swarm.n_directions, self.search.__name__, self._chaotic, settings

    def _stream(self, rng: np.random.Generator) -> chaos.Stream:
        settings, name = self.settings, self.settings["chaos"]
        if not self._chaotic:
            return chaos.uniform_stream(rng)
        if name in (None, "zaslavskii"):
            stream = chaos.chaotic_stream(rng, *(settings[name] for name in ZASLAVSKII))
        else:
            stream = chaos.map_stream(rng, chaos.MAPS.get(name, name))
        return chaos.shuffled(stream, rng) if settings["shuffle_chaos"] else stream


def _chosen_search(settings: dict[str, Any], wants_swarm: bool) -> Any:
    if settings["search"] != "auto":
        return settings["search"]
    if wants_swarm or callable(settings["index"]) or settings["space"] == "box":
        return "cpso"
    if settings["index"] != "pairwise":
        return "exact"
    return gradient.climb if settings["polish"] else "cpso"


def _check(settings: dict[str, Any], given: set[str]) -> None:
    search, from_archive = settings["search"], settings["from_archive"]
    for name in ("n_components", "n_restarts", *given.intersection(_COUNTS)):
        if (name, settings[name]) != ("n_restarts", "auto"):
            check_scalar(settings[name], name, Integral, min_val=1)
    for name in ("ridge", *given & {"inertia", "c1", "c2"}):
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
        check_choice("chaos", settings["chaos"], (None, "zaslavskii", *chaos.MAPS))
    if not callable(search):
        check_choice("search", search, ("auto", *SEARCHES))
        if from_archive and search not in MULTI_OBJECTIVE:
            raise ValueError("from_archive needs search='mopso' or 'mocpso', or your own search")
    if idle := ", ".join(sorted(given & idle_settings(settings))):
        warnings.warn(f"beside the other settings, {idle} has no effect", stacklevel=4)
