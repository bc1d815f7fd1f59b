"""Several classes as binary SVMs: the paper's decision tree (§2.2), or one against the rest.

Either is a table of sides with a row for each SVM: +1 and −1 for the classes on its two sides,
and 0 for those that never reach it.
"""

import numpy as np


def one_against_rest(g: int) -> np.ndarray:
    return np.array([[-1, 1]]) if g == 2 else 2 * np.eye(g, dtype=int) - 1


def decision_tree(K: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Split by the two class centres farthest apart in kernel space; parents come first."""
    g = codes.max() + 1
    means = np.array([K.sum(axis=0, dtype=float, where=(codes == c)[:, None]) for c in range(g)])
    shares = np.eye(g)[codes] / np.bincount(codes)
    products = means @ shares / np.bincount(codes)[:, None]
    apart = products.diagonal()[:, None] + products.diagonal() - 2 * products
    np.fill_diagonal(apart, -np.inf)
    rows, waiting = [], [np.arange(g)]
    while waiting:
        members = waiting.pop(0)
        among = apart[np.ix_(members, members)]
        first, second = sorted(divmod(among.argmax(), len(members)))
        right = among[second] < among[first]
        rows.append(np.zeros(g, int))
        rows[-1][members] = np.where(right, 1, -1)
        waiting += [side for side in (members[~right], members[right]) if len(side) > 1]
    return np.array(rows)


def tree_scores(margins: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Each class's least margin on the way to its leaf. Only the leaf reached is positive."""
    return np.column_stack([(margins * path)[:, path != 0].min(axis=1) for path in sides.T])
