"""A tree over the classes, as GMKL's SVMs and the tree of maps both use one.

It is a table with a row for each node, parents first, and a column for each class: the branch that
the class takes there, or −1 if it never reaches that node.
"""

from collections.abc import Callable, Sequence

import numpy as np


def grow(classes: int, divide: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`divide` takes the classes at a node, and gives each a branch, numbered from 0."""
    rows, waiting = [], [np.arange(classes)]
    while waiting:
        members = waiting.pop(0)
        branches = divide(members)
        rows.append(np.full(classes, -1))
        rows[-1][members] = branches
        groups = (members[branches == branch] for branch in range(branches.max() + 1))
        waiting += [group for group in groups if len(group) > 1]
    return np.array(rows)


def along_paths(
    tree: np.ndarray, scores: Sequence[np.ndarray], combine: np.ufunc, start: float
) -> np.ndarray:
    """Combine the nodes' scores, (documents, branches), on the way to each class."""
    totals = np.full((len(scores[0]), tree.shape[1]), start, dtype=float)
    for branches, of_node in zip(tree, scores, strict=True):
        reached = branches >= 0
        totals[:, reached] = combine(totals[:, reached], of_node[:, branches[reached]])
    return totals


def squared_gaps(products: np.ndarray) -> np.ndarray:
    """Squared distances between the classes' centres, from their inner products."""
    return np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)


def double_centred(products: np.ndarray) -> np.ndarray:
    """The inner products of the same points about their mean."""
    return products - products.mean(axis=0) - products.mean(axis=1)[:, None] + products.mean()
