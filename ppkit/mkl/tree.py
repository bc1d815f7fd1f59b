"""Several classes as binary SVMs: the paper's decision tree (§2.2), or one against the rest.

Either is a table of sides with a row for each SVM: +1 and −1 for the classes on its two sides,
and 0 for those that never reach it.
"""

import numpy as np

from ppkit.trees import along_paths, grow, squared_gaps


def one_against_rest(g: int) -> np.ndarray:
    return np.array([[-1, 1]]) if g == 2 else 2 * np.eye(g, dtype=int) - 1


def decision_tree(K: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Split by the two class centres farthest apart in kernel space; parents come first."""
    g = codes.max() + 1
    means = np.array([K.sum(axis=0, dtype=float, where=(codes == c)[:, None]) for c in range(g)])
    shares = np.eye(g)[codes] / np.bincount(codes)
    apart = squared_gaps(means @ shares / np.bincount(codes)[:, None])
    np.fill_diagonal(apart, -np.inf)

    def divide(members: np.ndarray) -> np.ndarray:
        among = apart[np.ix_(members, members)]
        first, second = sorted(divmod(among.argmax(), len(members)))
        return (among[second] < among[first]).astype(int)

    tree = grow(g, divide)
    return np.where(tree < 0, 0, 2 * tree - 1)


def tree_scores(margins: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Each class's least margin on the way to its leaf. Only the leaf reached is positive."""
    scores = [np.column_stack([-margin, margin]) for margin in margins.T]
    return along_paths(np.where(sides == 0, -1, sides > 0), scores, np.minimum, np.inf)


def uneven_margins(sides: np.ndarray, codes: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """The bias that gives each side a share of the margin by the fourth root of its weight."""
    sizes = np.bincount(codes)
    positive, negative = (
        (side @ (sizes * class_weights) / (side @ sizes)) ** 0.25 for side in (sides > 0, sides < 0)
    )
    return (positive - negative) / (positive + negative + 1e-300)
