"""How familiar is a text? One from no known class has a low best score, and many unseen pieces."""

import numpy as np
from scipy.stats import gmean

from ppkit.text.documents import Documents
from ppkit.text.fields import Blocks, BlockVectorizer

FLAGGED = 0.05  # of the held-out training documents


def seen_shares(vectorizer: BlockVectorizer, documents: Documents, blocks: Blocks) -> np.ndarray:
    """The share of each text's pieces that training held. Terms tell its subject, so count most.

    One seen and one unseen piece are added, since a few say little. "the" has no term, and gets 0.
    """
    shares, weights = [np.ones(len(documents))], [1e-9]  # there may be only an encoder
    for name, view in vectorizer.views_.items():
        if view.field == "text":
            pieces = documents.counts(*view).matrix.getnnz(axis=1)
            shares.append((blocks[name].getnnz(axis=1) + pieces.clip(0.001, 1)) / (pieces + 2))
            weights.append(4 if name == "terms" else 1)
    return gmean(shares, weights=np.array(weights)[:, None])


def familiarity(seen: np.ndarray, scores: np.ndarray, several: bool) -> np.ndarray:
    """With several labels a text may rightly have none, so its scores say nothing."""
    return seen if several else seen**2 * (scores.max(axis=1) + 1).clip(0.01)
