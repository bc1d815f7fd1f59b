"""Groups of documents that must share a fold, or one would be tested on its own copy."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ppkit.app.pieces import code_points, joined
from ppkit.corpus.cells import column_key
from ppkit.corpus.corpus import Corpus, listing
from ppkit.experiments.dataset import exact_copies
from ppkit.fast import hashing
from ppkit.text.words import fold

_FORWARDING = re.compile(r"\A(?:\s*(?:rt\b|fwd?:|re:))+|(?<!\w)@\w+|https?://\S+")
_BANDS, _ROWS = 16, 3  # of MinHash: copies that share 70% of their pairs meet 999 times in 1,000
_ALIKE = 0.7  # the share of both documents' word pairs that near copies have in common
_INSIDE = 0.95  # or the share of the shorter one's, if that is at least half of the longer


def grouping(
    corpus: Corpus, groups: str | Sequence | None, near: bool, folds: int
) -> tuple[np.ndarray, int, list[str]]:
    """A group number for each document, how many are copies, and notes on both."""
    together = (near_copies if near else exact_copies)(corpus.texts)
    repeats, notes = len(together) - len(set(together)), []
    kind = "near copies" if near else "exact copies"
    # Texts from a few templates chain into groups that would take whole classes out of training.
    cells = pd.DataFrame({"class": corpus.labels, "group": together})
    alike, of_class = (cells.groupby(by).transform("size") for by in (["class", "group"], "class"))
    if near and repeats and (len(set(together)) < folds or np.mean(2 * alike > of_class) > 0.5):
        together = exact_copies(corpus.texts)
        notes.append(f"{kind}: {repeats:,}, too many to keep together, so the scores are too high")
    elif repeats:
        notes.append(f"{kind}, each kept in one fold with its original: {repeats:,}")
    if groups is not None:
        values = _named(corpus, groups) if isinstance(groups, str) else groups
        if len(values) != len(corpus):
            raise ValueError(f"groups has {len(values):,} values for {len(corpus):,} documents")
        given = exact_copies(["" if pd.isna(value) else str(value) for value in values])
        together = merge_groups(together, given)
        notes.append(f"groups, each kept in one fold: {len(set(together)):,}")
    return together, repeats, notes


def _named(corpus: Corpus, name: str) -> list[str]:
    """A field's or a column's values. A reply has the subject of what it answers."""
    named = corpus.fields | dict([] if corpus.columns is None else corpus.columns.items())
    for own, cells in named.items():
        if column_key(own) == column_key(name):
            return [re.sub(r"^(re: ?)+", "", column_key(cell)) for cell in cells]
    choices = listing(named) or "none"
    raise ValueError(f"groups: {name!r} is no column or field; there are {choices}")


def merge_groups(*groupings: np.ndarray) -> np.ndarray:
    """Documents that are together in any of these stay together."""
    firsts = (np.unique(g, return_index=True, return_inverse=True)[1:] for g in groupings)
    n = len(groupings[0])
    return _components(np.hstack([[np.arange(n), first[of]] for first, of in firsts]), n)


def near_copies(texts: Sequence[str]) -> np.ndarray:
    """Group texts with nearly the same word pairs, at a cost that grows linearly.

    Each text is compared only with a few that MinHash puts beside it.
    """
    pairs, keys = _word_pairs(texts)
    sizes, rng = np.diff(pairs.indptr), np.random.default_rng(0)
    filled, candidates = np.flatnonzero(sizes), [np.empty((2, 0), int)]
    for _ in range(_BANDS):
        signatures = np.zeros(len(filled), np.uint64)
        for factor in 2 * rng.integers(2**63, size=_ROWS, dtype=np.uint64) + 1:
            least = np.minimum.reduceat((keys * factor)[pairs.indices], pairs.indptr[filled])
            signatures += least * factor
        order = np.lexsort((sizes[filled], signatures))
        alike = np.flatnonzero(np.diff(signatures[order]) == 0)
        candidates.append(filled[order[[alike, alike + 1]]])
    first, second = np.unique(np.hstack(candidates), axis=1)
    common = pairs[first].multiply(pairs[second]).getnnz(axis=1)
    overall = common / (sizes[first] + sizes[second] - common)
    inside = common / np.minimum(sizes[first], sizes[second])
    close = (overall >= _ALIKE) | ((inside >= _INSIDE) & (overall >= 0.5))
    found = _components(np.array([first[close], second[close]]), len(texts))
    return merge_groups(found, exact_copies(texts))


def _word_pairs(texts: Sequence[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Which pairs of neighbouring words each text holds. A text of one word holds that word."""
    whole, ends = joined([_FORWARDING.sub(" ", fold(text)) for text in texts])
    keys, starts, _ = hashing.tokens(*code_points(whole), False)
    is_word = hashing.is_telling(keys)
    keys, rows = keys[is_word], np.searchsorted(ends, starts[is_word])
    followed = np.diff(rows, append=-1) == 0
    pairs = pd.util.hash_array(keys) + np.where(followed, np.roll(keys, -1), 0)
    kept = followed | (np.bincount(rows)[rows] == 1)
    rows, (columns, distinct) = rows[kept], pd.factorize(pairs[kept])
    shape = len(texts), len(distinct)
    holds = sparse.csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape)
    return holds, pd.util.hash_array(distinct)


def _components(links: np.ndarray, n: int) -> np.ndarray:
    graph = sparse.csr_matrix((np.ones(links.shape[1], bool), tuple(links)), (n, n))
    return connected_components(graph, directed=False)[1]
