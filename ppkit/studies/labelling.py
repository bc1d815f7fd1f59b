"""Labels for new documents."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ppkit.corpus import Corpus
from ppkit.mkl import TooLargeError
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.methods import check_methods, predict


def classify(
    train: Corpus, new: Corpus, method: str | None = None, *, seed: int = 0
) -> pd.DataFrame:
    """One row for each new document, in order: id, label, score, method and a note.

    The default is "gmkl-fields", over the fields that both corpora have, or "linear-svm" if the
    training set is too large for it. The score is the best class's lead over the next.
    """
    check_methods([chosen := method or "gmkl-fields"])
    n = len(train)
    both = replace(
        train,
        texts=train.texts + new.texts,
        fields={k: part + new.fields[k] for k, part in train.fields.items() if k in new.fields},
    )
    data = Dataset.of(
        both, fields=chosen == "gmkl-fields"
    )  # labels are read for training rows only
    split = Split(0, seed, np.arange(n), np.arange(n, len(both)))
    try:
        labels, scores, _ = predict(chosen, data, split)
    except TooLargeError:
        if method:
            raise
        labels, scores, _ = predict(chosen := "linear-svm", data, split)
    known = np.diff(data.weighted(split).test.indptr) > 0
    why = np.where([bool(text) for text in new.texts], "no known term", "empty document")
    own = pd.DataFrame() if new.columns is None else new.columns.reset_index(drop=True)
    if len(own):
        why = np.where(own.map(str.strip).ne("").any(axis=1), why, "blank row")
    table = pd.DataFrame(
        {
            "id": new.ids,
            "label": np.where(known, labels, ""),
            "score": np.where(known, scores, np.nan),
            "method": chosen,
            "note": np.where(known, "", why),
        }
    )
    for name, cells in own.items():
        while str(name).strip().casefold() in table.columns.str.strip().str.casefold():
            name = f"new_{name}"
        table[name] = cells
    return table
