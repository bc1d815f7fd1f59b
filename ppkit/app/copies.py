"""Groups of documents that must share a fold, or one would be tested on its own copy."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from ppkit.app.pieces import code_points, joined
from ppkit.corpus.cells import column_key
from ppkit.corpus.corpus import Corpus, listing
from ppkit.experiments.dataset import exact_copies
from ppkit.fast import hashing
from ppkit.text.words import fold

_REPLY = re.compile(r"\A(?:\s*(?:rt\b|(?:re|aw|fwd?|回复|答复|转发)[\d^\[\]()]* ?:))+\s*")
_ADDRESS = re.compile(r"@(?<!\w@)\w+|https?://\S+")
_BANDS = 10  # of two MinHashes: copies that share 70% of their pairs meet 999 times in 1,000
_HOLDERS = 32  # of a text's rarest pair, among which one that contains the text is sought
_ALIKE = 0.7  # the share of both documents' word pairs that near copies have in common
_INSIDE, _PART = 0.95, 0.33  # or the shares of the shorter one's and of the longer one's
_CHAIN = 0.2  # the share of the documents that links may chain into one group


def grouping(
    corpus: Corpus, groups: str | Sequence | None, near: bool, folds: int
) -> tuple[np.ndarray, int, list[str]]:
    """A group number for each document, how many are copies, and notes on both."""
    n, kind = len(corpus), "near copies" if near else "exact copies"
    links = {"exact copies": exact_copies(corpus.texts)}
    if near:
        links = {kind: near_copies(corpus.texts)} | links | _shared_parts(corpus)
    values = _named(corpus, groups) if isinstance(groups, str) else groups
    if values is not None and len(values) != n:
        raise ValueError(f"groups has {len(values):,} values for {n:,} documents")
    given = [""] * n if values is None else ["" if pd.isna(v) else str(v) for v in values]
    together, kept, given_up = _join(exact_copies(given), links)

    notes = [f"{name}, each kept in one fold with its original: {k:,}" for name, k in kept.items()]
    if given_up:
        notes.append(
            f"documents that would make too large a group if kept together: {len(given_up):,}, "
            f"such as {corpus.texts[min(given_up)][:40]!r}; so the scores may be too high"
        )
    if (count := len(set(together))) < folds or groups is not None:
        notes.append(f"groups, each kept in one fold: {count:,}")
    labels = pd.Series(corpus.labels).explode()
    lone = pd.Series(together[labels.index]).groupby(labels.to_numpy()).agg(["nunique", "size"])
    if len(whole := lone.query("nunique == 1 and size > 1").index):
        notes.append(
            "classes that are one group each, and so are never learnt when held out: "
            f"{listing(whole)}; their texts may be a template, or restate the label"
        )
    return together, n - len(set(links[kind])), notes


def _join(
    given: np.ndarray, links: dict[str, np.ndarray]
) -> tuple[np.ndarray, Counter[str], set[int]]:
    """Add each set of linked documents to the given groups, the largest first.

    A set is given up if it holds over half of the documents, or chains others into too large a
    group. Also returns the joins of each kind, and the documents of those sets.
    """
    n, sets = len(given), []
    for name, numbers in links.items():
        rows = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
        sets += [(name, rows[i]) for i in pd.Series(rows).groupby(numbers[rows]).indices.values()]
    forest, firsts = DisjointSet(range(n)), np.unique(given, return_index=True)[1]
    for row, first in enumerate(firsts[given].tolist()):
        forest.merge(first, row)
    kept, given_up = Counter[str](), set[int]()
    for name, rows in sorted(sets, key=lambda named: -len(named[1])):
        first, *others = roots = {forest[row] for row in rows.tolist()}
        limit = min(max(_CHAIN * n, len(rows)), n / 2)
        if others and sum(map(forest.subset_size, roots)) > limit:
            given_up.update(rows.tolist())
        elif others:
            kept[name] += sum(forest.merge(first, other) for other in others)
    return pd.factorize(np.array([forest[row] for row in range(n)]))[0], kept, given_up


def _shared_parts(corpus: Corpus) -> dict[str, np.ndarray]:
    """Links by a field or a first line: one that a reply names, or any if it gives the label."""
    parts, links = corpus.fields or {"first line": [t.partition("\n")[0] for t in corpus.texts]}, {}
    for name, cells in parts.items():
        written = pd.Series(map(column_key, cells), dtype=object)
        subjects = written.str.replace(_REPLY, "", regex=True)
        answered = subjects.isin(subjects[subjects != written])
        links[f"replies by {name}"] = exact_copies(subjects.where(answered, "").tolist())
        same = exact_copies(written.tolist())
        if corpus.fields and pd.Series(corpus.labels).map(str).groupby(same).nunique().max() == 1:
            links[f"repeats of one {name}"] = same
    return links


def _named(corpus: Corpus, name: str) -> list[str]:
    """A field's or a column's values. A reply has the subject of what it answers."""
    named = corpus.fields | dict([] if corpus.columns is None else corpus.columns.items())
    for own, cells in named.items():
        if column_key(own) == column_key(name):
            return [_REPLY.sub("", column_key(cell)) for cell in cells]
    choices = listing(named) or "none"
    raise ValueError(f"groups: {name!r} is no column or field; there are {choices}")


def near_copies(texts: Sequence[str]) -> np.ndarray:
    """Group texts with nearly the same word pairs, at a cost that grows linearly.

    Each text is compared only with a few that are as long or longer.
    """
    pairs = _word_pairs(texts)
    sizes = np.diff(pairs.indptr)
    pairs = pairs[:, pairs.getnnz(axis=0) > 1]  # the others are common to no two texts
    shared = np.diff(pairs.indptr)
    rows = np.flatnonzero(shared >= np.maximum(_PART * sizes, 1))
    rows = rows[np.argsort(sizes[rows], kind="stable")]
    ordered = pairs[rows]
    found = pd.unique(np.concatenate([*_by_minhash(ordered), *_by_rarest_pair(ordered)]))
    short, long = rows[found // len(rows)], rows[found % len(rows)]
    possible = _close(np.minimum(shared[short], shared[long]), sizes[short], sizes[long])
    short, long = short[possible], long[possible]
    close = _close(pairs[short].multiply(pairs[long]).getnnz(axis=1), sizes[short], sizes[long])
    exact, n = exact_copies(texts), len(texts)
    originals = np.unique(exact, return_index=True)[1][exact]
    links = np.r_[short[close], originals], np.r_[long[close], :n]
    graph = sparse.csr_matrix((np.ones(len(links[0]), bool), links), (n, n))
    return connected_components(graph, directed=False)[1]


def _close(common: np.ndarray, short: np.ndarray, long: np.ndarray) -> np.ndarray:
    """Are texts with so many word pairs, and so many in common, near copies?"""
    inside = (common >= _INSIDE * short) & (common >= _PART * long)
    return inside | (common >= _ALIKE * (short + long - common))


def _by_minhash(pairs: sparse.csr_matrix) -> Iterator[np.ndarray]:
    """Each of n rows and the next that agrees with it in a band, as row * n + next."""
    n, rng = pairs.shape[0], np.random.default_rng(0)
    for _ in range(_BANDS):
        hashes = rng.integers(2**32, size=(2, pairs.shape[1]), dtype=np.uint32)
        one, two = (np.minimum.reduceat(h.take(pairs.indices), pairs.indptr[:-1]) for h in hashes)
        signatures, order = np.divmod(np.sort((one ^ two).astype(np.int64) * n + np.arange(n)), n)
        alike = np.flatnonzero(np.diff(signatures) == 0)
        yield order[alike] * n + order[alike + 1]


def _by_rarest_pair(pairs: sparse.csr_matrix) -> Iterator[np.ndarray]:
    """Each row and the next few that hold its rarest pair, in the same form."""
    (n, width), holders = pairs.shape, pairs.tocsc()
    rarity = np.diff(holders.indptr).astype(np.int64) * width + np.arange(width)
    rarest = np.minimum.reduceat(rarity[pairs.indices], pairs.indptr[:-1]) % width
    columns = np.arange(width).repeat(np.diff(holders.indptr))
    places = np.flatnonzero(rarest[holders.indices] == columns)
    for step in range(1, _HOLDERS + 1):
        places = places[places + step < holders.indptr[columns[places] + 1]]
        yield holders.indices[places].astype(np.int64) * n + holders.indices[places + step]


def _word_pairs(texts: Sequence[str]) -> sparse.csr_matrix:
    """Which pairs of neighbouring words each text holds. A text of one word holds that word."""
    whole, ends = joined([_ADDRESS.sub(" ", _REPLY.sub("", fold(text))) for text in texts])
    codes, kinds = code_points(whole)
    kinds[np.strings.isdecimal(codes.view("U1"))] = hashing.SPACE
    keys, starts, _ = hashing.tokens(codes, kinds, False)
    is_word = hashing.is_telling(keys)
    keys, rows = keys[is_word], np.searchsorted(ends, starts[is_word])
    followed = np.diff(rows, append=-1) == 0
    pairs = pd.util.hash_array(keys) + np.where(followed, np.roll(keys, -1), 0)
    kept = followed | (np.bincount(rows)[rows] == 1)
    rows, (columns, distinct) = rows[kept], pd.factorize(pairs[kept])
    shape = len(texts), len(distinct)
    return sparse.csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape)
