"""Public names that load on first use, so that each costs only what it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def names_on_demand(
    package: str, homes: Mapping[str, list[str]]
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`, from {module below ppkit: its names}.

    A module that does not define its own name stands for itself.
    """
    home_of = {name: home for home, names in homes.items() for name in names}

    def find(name: str) -> Any:
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"ppkit.{home_of[name]}")
        is_module = module.__name__.endswith(f".{name}") and name not in vars(module)
        return module if is_module else getattr(module, name)

    return list(home_of), find, lambda: list(home_of)
