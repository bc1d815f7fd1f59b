"""Sharing work between fits on the same data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import joblib

T = TypeVar("T")
_STORE: ContextVar[dict | None] = ContextVar("store", default=None)


@contextmanager
def sharing_work(store: dict | None = None) -> Iterator[None]:
    """Within this block, a search space, a search or an SVM is made only once.

    No result changes. Work is filed under a digest of the data and the settings, so it never
    serves other data.
    """
    token = _STORE.set({} if store is None else store)
    try:
        yield
    finally:
        _STORE.reset(token)


def shared(make: Callable[[], T], *depends_on: object) -> T:
    if (store := _STORE.get()) is None:
        return make()
    if (key := joblib.hash(depends_on)) not in store:
        store[key] = make()
    return store[key]
