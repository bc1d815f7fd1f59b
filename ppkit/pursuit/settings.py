"""What `ProjectionPursuit`'s settings ask for: checked, and with the paper's defaults filled in."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_scalar

from ppkit import chaos
from ppkit.pursuit import gradient
from ppkit.pursuit.indices import Index
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.searches import CHAOTIC, MULTI_OBJECTIVE, SEARCHES, SWARMS, Search, Swarm
from ppkit.pursuit.space import Space

# §3.3
PAPER: dict[str, Any] = {
    "n_particles": 21,
    "n_generations": 500,
    "inertia": 0.6,
    "c1": 1.7,
    "c2": 1.7,
}
ZASLAVSKII: dict[str, Any] = {"chaos_v": chaos.V, "chaos_a": chaos.A, "chaos_r": chaos.R}
_OF_A_SEARCH = (*PAPER, *ZASLAVSKII, "chaos", "search_size", "n_evaluations")
_CHOICES: dict[str, tuple] = {
    "search": ("auto", *SEARCHES),
    "space": ("ridge", "box"),
    "chaos": (None, "zaslavskii", *chaos.MAPS),
    "polish": ("auto", True, False),
    "refine": ("auto", True, False),
}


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
        _check(settings)
        self._given = {name for name in _OF_A_SEARCH if settings[name] is not None}
        self._given |= {"shuffle_chaos"} if settings["shuffle_chaos"] else set()
        self.settings = settings | {
            k: v for k, v in (PAPER | ZASLAVSKII).items() if k not in self._given
        }
        search, index = settings["search"], settings["index"]
        if search == "auto":
            free = not (self._given or watched or callable(index) or settings["space"] == "box")
            if free and index != "pairwise":
                search = "exact"
            elif not free or not settings["polish"]:
                search = "cpso"
        if idle := sorted(self._given & idle_settings(settings)):
            warnings.warn(
                f"beside the other settings, {', '.join(idle)} has no effect", stacklevel=3
            )
        self.by_gradient = search == "auto"
        self.polishes = self.by_gradient or settings["polish"] not in ("auto", False)
        self.search: Search = gradient.climb if self.by_gradient else SEARCHES.get(search, search)
        self.starts = settings["n_restarts"]
        if self.starts == "auto":
            self.starts = gradient.STARTS if self.by_gradient else 1
        self._chaotic = search in CHAOTIC or bool(self._given & {"chaos", *ZASLAVSKII})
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
        directions = 1 if settings["from_archive"] else min(settings["n_components"], space.rank)
        particles = self.starts if self.by_gradient else settings["n_particles"]
        generations = settings["n_generations"]  # the length of any schedule
        if "n_evaluations" in self._given and "n_generations" not in self._given:
            generations = settings["n_evaluations"] // particles
        first, last = np.broadcast_to(settings["inertia"], 2).tolist()
        return Swarm(
            *(space, index, rng, self._stream(for_numbers)),
            *(directions, particles, generations),
            *((first, last), settings["c1"], settings["c2"]),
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


def _check(settings: dict[str, Any]) -> None:
    for name in (
        "n_components",
        "n_particles",
        "n_generations",
        "n_evaluations",
        "search_size",
        "n_restarts",
    ):
        if settings[name] not in (None, "auto"):
            check_scalar(settings[name], name, Integral, min_val=1)
    for name in ("inertia", "c1", "c2", "ridge"):
        pair = name == "inertia" and np.shape(settings[name]) == (2,)
        for value in settings[name] if pair else [settings[name]]:
            if value is not None and not np.isfinite(check_scalar(value, name, Real, min_val=0)):
                raise ValueError(f"{name} must be finite")
    for name, allowed in _CHOICES.items():
        if settings[name] not in allowed and not (
            name in ("search", "chaos") and callable(settings[name])
        ):
            raise ValueError(f"{name} must be one of {allowed}, not {settings[name]!r}")
    search, from_archive = settings["search"], settings["from_archive"]
    if from_archive and not (search in MULTI_OBJECTIVE or callable(search)):
        raise ValueError("from_archive needs search='mopso' or 'mocpso', or a search of your own")
    if True in (settings["polish"], settings["refine"]) and (
        settings["space"] == "box" or from_archive
    ):
        raise ValueError("polish and refine work with neither space='box' nor from_archive")
